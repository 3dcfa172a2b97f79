"""The package works where a user installs it. These tests need a package index."""

import json
import os
import shutil
import sys
import venv
from pathlib import Path

import pytest
from helpers import ROOT, program, require, sealed, shell

PACKAGES = ("cosim", "dacs")
IDENTITY = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=no"]


def succeed(command, **options):
    outcome = shell(command, timeout=1800, **options)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    return outcome


def contents(folder, *parts):
    files = (path for part in parts for path in (folder / part).rglob("*") if path.is_file())
    return {p.relative_to(folder): p.read_bytes() for p in files if "__pycache__" not in p.parts}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as it would be committed."""
    git, folder = program("git"), tmp_path_factory.mktemp("repository")
    require((ROOT / ".git").exists(), "a git checkout")
    listed = succeed(
        [git, "ls-files", "-z", "--cached", "--others", "--exclude-standard"], cwd=ROOT
    )
    for name in (name for name in listed.stdout.split("\0") if (ROOT / name).is_file()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / name, folder / name)
    for step in (["init"], ["add", "."], ["commit", "--message", "All"]):
        succeed([git, *IDENTITY, *step], cwd=folder)
    return folder


@pytest.fixture(scope="module")
def installed(repository, tmp_path_factory):
    """A new environment with the wheel, and only what that asks for."""
    folder = tmp_path_factory.mktemp("installed")
    succeed([sys.executable, "-m", "build", "--wheel", "--outdir", folder, repository])
    venv.create(folder, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin" / "python", "install"]
    succeed([*pip, "--no-compile", "-c", ROOT / "constraints.txt", *folder.glob("*.whl")])
    return folder


def site_of(environment):
    return next(environment.glob("lib/python*/site-packages"))


def lend_kernels(site):
    """Offer what other tests have compiled."""
    for path in (path for name in PACKAGES for path in (ROOT / name).rglob("*.nbc")):
        (copy := site / path.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, copy)


@pytest.fixture(scope="module")
def from_git(repository, tmp_path_factory):
    """A folder with the packages from a git URL, to use with the wheel's dependencies."""
    folder = tmp_path_factory.mktemp("from-git")
    pip = [sys.executable, "-m", "pip", "install", "--no-compile", "--no-deps"]
    succeed([*pip, "--target", folder, f"git+{repository.as_uri()}"])
    return folder


def test_the_wheel_and_a_git_url_both_install_every_file(repository, installed, from_git):
    shipped = contents(repository / "scenarios", ".")
    wanted = contents(repository, *PACKAGES)
    wanted |= {"dacs/scenario/shipped" / file: own for file, own in shipped.items()}
    sites = (site_of(installed), from_git)
    for site in sites:
        found = contents(site, *PACKAGES)
        assert [file for file in {*found, *wanted} if found.get(file) != wanted.get(file)] == []
    for name in ("METADATA", "entry_points.txt"):
        wheel, git = (
            next(site.glob(f"dacs-*.dist-info/{name}")).read_text("utf-8") for site in sites
        )
        assert wheel == git


def test_the_install_runs_every_shipped_scenario_and_study(repository, installed, tmp_path):
    first = succeed(sealed([installed / "bin" / "dacs", "run", "stove"]), cwd=tmp_path)
    assert "Compiling kernels" in first.stderr
    assert "9 Ray actors" in first.stdout
    assert (tmp_path / "runs" / "stove-001" / "index.html").exists()

    lend_kernels(site_of(installed))
    names = sorted(path.stem for path in repository.glob("scenarios/*.yaml"))
    script = Path(__file__).with_name("all_shipped.py")
    rest = succeed(sealed([installed / "bin" / "python", "-I", script, *names]), cwd=tmp_path)
    assert rest.stdout.startswith(str(site_of(installed)))
    for name in names:
        summary = json.loads((tmp_path / name / "summary.json").read_text("utf-8"))
        if name.endswith("-study"):
            assert (summary["trials"] > 0, summary["failed"]) == (True, []), name
            assert (tmp_path / name / "report.html").exists()
        else:
            assert (summary["frames"] > 100, summary["errors"]) == (True, []), name
            assert (tmp_path / name / "index.html").exists()


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_each_install_runs_a_fall(installed, from_git, tmp_path, source):
    lend_kernels(site := from_git if source == "git" else site_of(installed))
    code = "import dacs.cli.main as cli; print(cli.__file__); cli.main()"
    command = [installed / "bin" / "python", "-c", code, "run", "knockdown", "--out", "fall"]
    outcome = succeed(sealed(command), cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)})
    assert outcome.stdout.startswith(str(site))
    lines = (tmp_path / "fall" / "events.jsonl").read_text("utf-8").splitlines()
    assert {"balance_lost", "fallen", "got_up"} <= {json.loads(line)["type"] for line in lines}
