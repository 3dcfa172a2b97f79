"""Runs a line as a shell would, but in this process, which saves seconds of imports each time."""

import io
import re
import runpy
import shlex
import signal
import socket
import sys
import warnings
from contextlib import redirect_stdout
from pathlib import Path

import pytest

from dacs.cli.main import main


class Terminal(io.StringIO):
    """When a server says where it listens, it calls there once, and presses Ctrl-C."""

    called = False

    def flush(self):
        address = re.search(r"://127\.0\.0\.1:(\d+)", self.getvalue())
        if address and not self.called:
            socket.create_connection(("127.0.0.1", int(address[1])), timeout=60).close()
            self.called = True
            raise KeyboardInterrupt


def run(line):
    """Run `dacs` or a Python script, which must succeed, and return what it printed."""
    command, _, file = line.partition(" > ")
    program, *arguments = (
        name
        for word in shlex.split(command)
        for name in ("*" in word and sorted(map(str, Path().glob(word)))) or [word]
    )
    assert program in ("dacs", "python"), f"this is neither run nor accounted for: {line}"
    with (
        pytest.MonkeyPatch.context() as patch,
        warnings.catch_warnings(),
        redirect_stdout(terminal := Terminal()),
    ):
        patch.setattr(signal, "signal", lambda *_: None)
        patch.setattr(warnings, "formatwarning", warnings.formatwarning)
        patch.setattr(terminal, "reconfigure", lambda **_: None, raising=False)
        patch.setattr(sys, "argv", ["dacs", *arguments] if program == "dacs" else arguments)
        try:
            main() if program == "dacs" else runpy.run_path(arguments[0], run_name="__main__")
        except SystemExit as ended:
            assert not ended.code or terminal.called, f"{line} ended with {ended.code}"  # noqa: PT017
    if file:
        Path(file).write_text(terminal.getvalue(), encoding="utf-8")
    return terminal.getvalue()
