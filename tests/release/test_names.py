"""Whatever could be called or typed in the release still can."""

import json
from pkgutil import resolve_name

import pytest
from release import api
from release.playing import read


def breaks(old, new):
    """Say how a call that fitted the old parameters may not fit the new ones."""

    def positional(given):
        names = [own.partition("=")[0] for own in given]
        return names[: next((k for k, own in enumerate(names) if own[0] == "*"), len(names))]

    if old is None:
        return []
    if new is None:
        return ["it cannot be called"]
    found = ["its order changed"] * (positional(new)[: len(positional(old))] != positional(old))
    names = {own.partition("=")[0] for own in new}
    found += [
        f"{own} is gone or has another default"
        for own in old
        if own != "*" and own not in (new if "=" in own else names)
    ]
    return found + [f"{own} is required" for own in {*new} - {*old} if not {"=", "*"} & {*own}]


@pytest.mark.parametrize(
    ("new", "broken"),
    [
        (["a", "b=1", "d=0", "*", "c=2"], False),
        (["a=None", "b=1", "c=2"], False),
        (["b=1", "a=0", "*", "c=2"], True),
        (["a", "*", "b=1", "c=2"], True),
        (["a", "b=3", "*", "c=2"], True),
        (["a", "b=1"], True),
        (["a", "b=1", "*", "c=2", "d"], True),
    ],
)
def test_a_change_of_parameters_is_told_from_an_addition(new, broken):
    assert bool(breaks(["a", "b=1", "*", "c=2"], new)) == broken


def test_every_public_name_takes_its_old_arguments():
    old, new = read("names.json"), api.public_names()
    assert not old.keys() - new.keys()
    assert not {name: why for name in old if (why := breaks(old[name], new[name]))}


@pytest.mark.parametrize(
    "name",
    [
        "cosim.core.constraints:SLIGHT",
        "cosim.core.constraints:QUIET",
        "dacs.signals:tell",
        "dacs.signals:set_gain",
    ],
)
def test_the_names_that_the_manual_gave_by_their_modules_are_there(name):
    assert resolve_name(name)


def test_every_command_takes_its_old_flags_and_scenarios_their_old_keys(command):
    words = api.schema_words(json.loads(command("schema").out))
    new = api.flags() | {"schema": words}
    for name, old in read("commands.json").items():
        assert not {*old} - {*new[name]}, name
