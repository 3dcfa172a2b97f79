"""The manual's examples run, and its links lead somewhere."""

import re
import runpy

import pytest
from manual.pages import PAGES, blocks, documents

import dacs


@pytest.mark.parametrize("code", blocks("python"))
def test_a_python_example_runs(code, tmp_path):
    (tmp_path / "example.py").write_text(code)
    runpy.run_path(str(tmp_path / "example.py"))


@pytest.mark.parametrize("text", documents(studies=False))
def test_a_scenario_runs_without_errors(text, tmp_path):
    (tmp_path / "example.yaml").write_text(text)
    result = dacs.run(tmp_path / "example.yaml")
    assert result.events
    assert not result.errors


@pytest.mark.parametrize("text", documents(studies=True))
def test_a_study_runs_without_failures(text, tmp_path):
    (tmp_path / "example.yaml").write_text(text)
    study = dacs.Study(tmp_path / "example.yaml", {"trials": 2})
    rows = dacs.sweep(study, tmp_path / "out", workers=0).rows
    assert {row["status"] for row in rows} == {"ok"}
    assert any(row["reacted"] for row in rows)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert heading in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles]
