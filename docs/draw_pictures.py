"""Draws the README's films and the manual's screenshots. It needs Chromium and the tests."""

import sys
import tempfile
from pathlib import Path

import dacs
from dacs.lab.lab import open_lab
from dacs.viewer.film import Shot, write_film

DOCS = Path(__file__).parent


def draw_lab() -> None:
    """Burn the hand with the mouse, and take a screenshot while the hand is looked at."""
    from lab.visiting import place, skin, visiting

    with open_lab() as lab, visiting(lab, 1400, 860) as visit:
        visit.play(250)
        visit.check("Ghost")
        visit.mouse.move(*visit.pixel(place(lab, "hot")))
        visit.mouse.down()
        visit.mouse.move(*visit.pixel(skin(lab, "left_hand")), steps=2)
        visit.mouse.up()
        visit.play(95)
        visit.page.evaluate("shows.notice(['', ''])")
        visit.page.screenshot(path=DOCS / "lab.png")


def draw_workplace() -> None:
    """Take a screenshot of the maps in the report on the cobot cell as built."""
    from browser import browsing

    with tempfile.TemporaryDirectory() as folder:
        study = dacs.Study("cobot-cell-study", {"variants": {"as_built": None}})
        dacs.sweep(study, folder, workers=0)
        with browsing(Path(folder, "report.html").as_uri(), 1280, 720) as page:
            maps = page.locator("figure > svg", has_text="From above")
            maps.screenshot(path=DOCS / "workplace.png")


if __name__ == "__main__":
    sys.path.append(str(DOCS.parent / "tests"))
    stove = dacs.run("stove", overrides={"placement": "inline"})
    write_film(stove, DOCS / "stove.gif")
    write_film(dacs.run("knockdown"), DOCS / "knockdown.gif", Shot((1.0, 12.0)))
    draw_lab()
    draw_workplace()
