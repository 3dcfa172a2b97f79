"""A study's fingerprint covers the code that ran it."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import ROOT

import dacs
from dacs.studies import study as module


def test_it_follows_every_source_file(tmp_path, monkeypatch):
    for package in ("cosim", "dacs"):
        shutil.copytree(
            ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__")
        )
    study = dacs.Study("stove-study")
    before = study.fingerprint
    monkeypatch.setattr(module, "__file__", str(tmp_path / "dacs/studies/study.py"))
    monkeypatch.setattr(module, "_code_digest", module._code_digest.__wrapped__)
    assert study.fingerprint == before
    (changed := tmp_path / "cosim/ik/limb.py").write_text(changed.read_text() + "\n")
    assert study.fingerprint != before


@pytest.mark.slow
def test_a_study_that_other_code_began_goes_on_and_says_so(command, monkeypatch):
    def stop(done, total):
        if done:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(module, "_code_digest", lambda: b"other code")
        begun = dacs.Study("stove-study", {"trials": 40})
        earlier = begun.fingerprint
        with pytest.raises(KeyboardInterrupt):
            dacs.sweep(begun, "out", workers=0, progress=stop)
    ended = command("sweep", "stove-study", "--set", "trials=40", "--workers", 0, "-o", "out")
    assert "32 of them from before" in ended.out
    assert "another version of dacs" in ended.err
    assert json.loads(Path("out/summary.json").read_text())["earlier_fingerprints"] == [earlier]
