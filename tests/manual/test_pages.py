"""The manual's blocks of code run, and its links lead somewhere."""

import re
import runpy
from pathlib import Path

import pytest
from helpers import ROOT, scenario
from manual.pages import PAGES, SHELLS, blocks, blocks_of, documents, text_of
from ruamel.yaml import YAML

import cosim
import dacs

LINK = r"\]\((?!https?:)([^)#]*)#?([^)]*)\)"


@pytest.mark.parametrize("code", blocks("python"))
def test_a_python_example_runs(code, desk):
    (desk / "example.py").write_text(code, encoding="utf-8")
    runpy.run_path("example.py", run_name="__main__")


@pytest.mark.parametrize("text", documents(studies=False))
def test_a_scenario_runs_without_errors(text, desk):
    (desk / "example.yaml").write_text(text, encoding="utf-8")
    result = dacs.run("example.yaml")
    assert result.events
    assert not result.errors


@pytest.mark.parametrize("text", documents(studies=True))
def test_a_study_runs_without_failures(text, desk):
    (desk / "example.yaml").write_text(text, encoding="utf-8")
    rows = dacs.sweep(dacs.Study("example.yaml", {"trials": 2}), "out", workers=0).rows
    assert {row["status"] for row in rows} == {"ok"}
    assert any(row["reacted"] for row in rows)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_part_of_a_yaml_file_fits_the_one_that_was_linked_last(page, desk):
    for language, part in blocks_of(page):
        if language == "yaml" and "version" not in (values := YAML(typ="safe").load(part)):
            before = text_of(page).partition(part)[0]
            *_, file = re.findall(r"(scenarios/[\w-]+\.yaml)\)", before)
            (dacs.Study if file.endswith("-study.yaml") else dacs.load_scenario)(file, values)


@pytest.mark.parametrize("text", blocks("toml"))
def test_a_rig_file_is_read(text, tmp_path):
    (tmp_path / "walk.rig.toml").write_text(text, encoding="utf-8")
    assert cosim.RigHints.read(tmp_path / "walk.rig.toml").roles


@pytest.mark.parametrize("text", blocks("xml"))
def test_a_script_sets_a_stage(text, desk):
    staged = dacs.load_scenario(scenario(desk, "duration: 1\nplayerml: own.xml", own=text))
    assert staged.avatars
    assert not dacs.run(staged).errors


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_no_block_is_in_a_language_that_no_test_reads(page):
    known = {"", "text", "csv", "python", "yaml", "toml", "xml", *SHELLS}
    assert {language for language, _ in blocks_of(page)} <= known


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, heading in re.findall(LINK, text_of(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        if heading:
            titles = re.findall(r"^#+ (.*)", text_of(target).lower(), re.M)
            assert heading in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles]


def test_the_readme_links_every_page():
    linked = {ROOT / Path(file) for file, _ in re.findall(LINK, text_of(PAGES[0]))}
    assert set(PAGES[1:]) <= linked


def test_the_api_reference_is_current(capsys):
    runpy.run_path(str(ROOT / "docs" / "write_api.py"), run_name="__main__")
    current = capsys.readouterr().out == text_of(ROOT / "docs" / "api.md")
    assert current, "run: python docs/write_api.py > docs/api.md"
