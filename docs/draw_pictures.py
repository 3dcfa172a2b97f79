"""Draws the films of the README and the lab's screenshot. It needs Chromium and the tests."""

import sys
from pathlib import Path

import dacs
from dacs.lab.lab import open_lab
from dacs.viewer.film import Shot, write_film

DOCS = Path(__file__).parent


def draw_lab() -> None:
    """Burn the hand with the mouse, and take a screenshot while the hand is looked at."""
    sys.path.append(str(DOCS.parent / "tests"))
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


if __name__ == "__main__":
    stove = dacs.run("stove", overrides={"placement": "inline"})
    write_film(stove, DOCS / "stove.gif")
    write_film(dacs.run("knockdown"), DOCS / "knockdown.gif", Shot((1.0, 12.0)))
    draw_lab()
