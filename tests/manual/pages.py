"""The manual's pages, and the blocks of code and the commands in them."""

import re
import textwrap

import pytest
from helpers import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
SHELLS = ("sh", "bash", "shell", "console")
_BLOCK = r"^ *```(?P<language>\w*)\n(?P<text>.*?)^ *```"


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks_of(page):
    """Return each block's language and text."""
    found = re.findall(_BLOCK, text_of(page), re.S | re.M)
    return [(language, textwrap.dedent(text)) for language, text in found]


def blocks(language):
    return [
        pytest.param(text, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, (own, text) in enumerate(blocks_of(page))
        if own == language
    ]


def documents(studies):
    """Return whole YAML files. A study is told by the scenario that it names."""
    return [
        block
        for block in blocks("yaml")
        if re.search(r"^version:", block.values[0], re.M)
        and bool(re.search(r"^scenario:", block.values[0], re.M)) == studies
    ]


def commands_of(page):
    """Return the commands of a page, or those in the comments of a YAML file, once and in order.

    They are each line of a shell block, and what begins with a program's name elsewhere.
    """
    if page.suffix == ".yaml":
        return re.findall(r"^#.*Try: (.*)", text_of(page), re.M)
    found = []
    for part in re.finditer(rf"{_BLOCK}|`(?P<inline>[^`\n]+)`", text_of(page), re.S | re.M):
        if part["language"] in SHELLS:
            found += part["text"].replace("\\\n", " ").splitlines()
        elif part["inline"] or part["language"] in ("", "text"):
            text = re.sub(r"\n +(?=\[)", " ", part["inline"] or textwrap.dedent(part["text"]))
            found += re.findall(r"^(?:dacs|make|pip|python) .*", text, re.M)
    lines = (" ".join(re.sub(r"(^|\s)#.*", "", line).split()) for line in found)
    return list(dict.fromkeys(filter(None, lines)))
