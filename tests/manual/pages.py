"""The manual's pages, and the blocks of code in them."""

import re
import textwrap

import pytest
from helpers import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks_of(page, *languages):
    found = re.findall(r"^ *```(\w*)\n(.*?)^ *```", page.read_text(encoding="utf-8"), re.S | re.M)
    return [textwrap.dedent(text) for language, text in found if language in languages]


def blocks(language):
    return [
        pytest.param(text, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, text in enumerate(blocks_of(page, language))
    ]


def documents(studies):
    """Return whole YAML files. A study is told by the scenario that it names."""
    return [
        block
        for block in blocks("yaml")
        if bool(re.search(r"^scenario:", block.values[0], re.M)) == studies
    ]
