"""The package works where a user installs it. These tests need a package index."""

import sys

from helpers import ROOT, program, require, sealed, shell


def succeed(command, **options):
    outcome = shell(command, timeout=1200, **options)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    return outcome


def test_a_wheel_and_a_git_install_both_run_the_stove(tmp_path):
    program("git")
    require((ROOT / ".git").exists(), "a git checkout")
    succeed([sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT])
    succeed([sys.executable, "-m", "venv", tmp_path / "env"])
    pip, dacs = (tmp_path / "env" / "bin" / name for name in ("pip", "dacs"))
    sources = {"wheel": next(tmp_path.glob("*.whl")), "git": f"git+{ROOT.as_uri()}"}
    for name, source in sources.items():
        succeed([pip, "install", "--no-compile", "-c", ROOT / "constraints.txt", source])
        outcome = succeed(sealed([dacs, "run", "stove", "--out", name]), cwd=tmp_path)
        assert "Compiling kernels" in outcome.stderr
        assert "9 Ray actors" in outcome.stdout
        assert (tmp_path / name / "index.html").exists()
        succeed([pip, "uninstall", "--yes", "dacs"])
