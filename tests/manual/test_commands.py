"""Every command of the manual runs, page by page and in order, or is accounted for below."""

import re
import shlex
import tomllib
from importlib.util import find_spec

import pytest
import typer
from helpers import ROOT, program, require, shell
from manual.pages import PAGES, commands_of, text_of
from manual.terminal import run

from dacs.cli.main import app

# Flags that are added to the commands that match. Of two values for a flag, the last holds.
SCALED = {
    r"dacs run crowd": "--set avatars.person.count=6",
    # Ray takes seconds to start. tests/scale and tests/system show that it changes no result.
    r"dacs run ": "--placement inline --shards 1",
    r"dacs sweep (?!.*--trial )": "--workers 0 --set trials=2",
    r"dacs sweep examples/onset(?!.*--trial )": "--set trials=12",
    # Tests listen only on loopback, and on a port that is free.
    r"dacs (serve|view)\b": "--host 127.0.0.1 --port 0",
}
NOT_RUN = {
    r"make ": "It installs packages, and runs this suite or the clock. The target must exist.",
    r"pip install ": "It needs an index, as tests/system/test_install.py does. Extras must exist.",
    r"ray (up|get-auth-token) |ssh |.*\bray job submit ": "It needs hosts that are reached by SSH.",
    r".* --address ": "It needs a cluster. tests/system/test_cluster.py runs its like on one.",
}
SOURCES = [*PAGES, *sorted(ROOT.glob("scenarios/*.yaml")), *sorted(ROOT.glob("examples/*.yaml"))]
COMMANDS = {source: lines for source in SOURCES if (lines := commands_of(source))}
EVERY = list(dict.fromkeys(line for lines in COMMANDS.values() for line in lines))


def command_in(line):
    """Return the command of dacs that a line names, and the words that follow it."""
    command, words = typer.main.get_command(app), line.partition("dacs ")[2].split()
    while words and words[0] in getattr(command, "commands", ()):
        command = command.commands[words.pop(0)]
    return command, words


def is_example(line):
    """Tell a command that can be typed from a synopsis, and from a mere mention."""
    if not line.startswith("dacs "):
        return True
    command, words = command_in(line)
    if any(re.fullmatch(r"\[.*|[A-Z]{2,}(\.\.\.)?", word) for word in words):
        return False
    needs_more = hasattr(command, "commands") or any(own.required for own in command.params)
    return not needs_more or "--help" in words or any(word[0] != "-" for word in words)


def is_run(line):
    return is_example(line) and not any(re.match(pattern, line) for pattern in NOT_RUN)


@pytest.mark.parametrize(
    "source",
    [source for source, lines in COMMANDS.items() if any(map(is_run, lines))],
    ids=lambda source: source.name,
)
def test_the_commands_run(source, desk):
    for line in filter(is_run, COMMANDS[source]):
        if "mujoco" in line:
            require(find_spec("mujoco"), "MuJoCo")
        flags = [own for pattern, own in SCALED.items() if re.match(pattern, line)]
        printed = run(" ".join([line, *flags]))
        assert printed or " > " in line, line
        for written in re.findall(r"^.*(?:Wrote|Open) ([\w/-]+\.\w+)", printed, re.M):
            assert (desk / written).stat().st_size, line
        if line == "python docs/plot_models.py":
            assert re.search(r"(^\|.*\n)+", printed, re.M)[0] in text_of(source)


@pytest.mark.parametrize("line", [line for line in EVERY if re.search(r"(^| )dacs ", line)])
def test_a_synopsis_or_any_other_line_names_only_what_exists(line):
    command, words = command_in(line)
    known = {"--help", *(name for own in command.params for name in own.opts)}
    assert set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", " ".join(words))) <= known
    assert not (hasattr(command, "commands") and words and words[0] != "--help")


def test_what_is_not_run_names_targets_and_extras_that_exist():
    extras = tomllib.loads(text_of(ROOT / "pyproject.toml"))["project"]["optional-dependencies"]
    for line in EVERY:
        if line.startswith("make "):
            dry = shell([program("make"), "--dry-run", *shlex.split(line)[1:]], cwd=ROOT)
            assert dry.returncode == 0, line
        elif line.startswith("pip "):
            assert set(",".join(re.findall(r"\[(.*?)\]", line)).split(",")) <= {"", *extras}, line


def test_the_tables_have_no_stale_row():
    for pattern in (*SCALED, *NOT_RUN):
        assert any(re.match(pattern, line) for line in EVERY), pattern
    for file in re.findall(r"tests/[\w/]+\.py", " ".join(NOT_RUN.values())):
        assert (ROOT / file).is_file()


def test_every_example_is_run_by_some_page():
    scripts = {line.split()[1] for line in EVERY if line.startswith("python ") and is_run(line)}
    scripts |= {
        own for line in filter(is_run, EVERY) for own in re.findall(r"--plugin (\S+)", line)
    }
    assert {f"examples/{path.name}" for path in ROOT.glob("examples/*.py")} <= scripts
