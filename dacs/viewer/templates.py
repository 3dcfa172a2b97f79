"""Renders the HTML templates, which escape all that they are given."""

from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

_WEB = Path(__file__).with_name("web")


def render(template: str, folder: Path = _WEB, /, **values: object) -> str:
    """Render a template of a folder. It can extend the viewer's, and inline files by `source`."""
    return _environment(folder).get_template(template).render(values)


@cache
def _environment(folder: Path) -> jinja2.Environment:
    loader = jinja2.FileSystemLoader([folder, _WEB])
    own = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    own.globals["source"] = lambda name: Markup(loader.get_source(own, name)[0])
    return own
