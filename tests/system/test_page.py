import io
from contextlib import contextmanager
from html import escape

import numpy as np
import pytest
from browser import browsing
from helpers import scenario
from PIL import Image
from playwright.sync_api import expect

import dacs


@contextmanager
def opened(folder, width=1200):
    """Yield a run's page, and what pauses it at a time."""
    with browsing((folder / "index.html").as_uri(), width, 800) as page:
        page.wait_for_function("player.view")

        def seek(time):
            page.get_by_label("Time in seconds").fill(time)
            page.keyboard.press("Enter")
            page.wait_for_function("!player.view.pending")

        yield page, seek


def colours(page):
    shot = page.locator("canvas").screenshot()
    red, green, blue = np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"), int).T
    return {
        "blue": (blue > red + 50).sum(),
        "red": (red > green + 90).sum(),
        "green": ((green > red + 40) & (green > blue + 10)).sum(),
    }


def test_the_page_plays_offline(tmp_path):
    dacs.run("stove", tmp_path, overrides={"placement": "inline"})
    with opened(tmp_path) as (page, seek):
        seek("0.2")
        before = colours(page)
        seek("0.6")
        burnt = colours(page)
        assert "Heat of 100 °C at the left hand" in page.locator("aside").inner_text()
        assert "elbow flexor" in page.locator("aside").inner_text()
    assert before["blue"] > 3000, "a solid figure"
    assert before["red"] == before["green"] == 0, "no sensor shows until it fires"
    assert burnt["red"] > 300, "the burner and the hand turn red"


@pytest.mark.parametrize("width", [800, 1400])
def test_the_largest_events_lead_and_everything_is_on_one_clock(tmp_path, width):
    result = dacs.run("thrown-ball", tmp_path)
    hardest = max(
        (e for e in result.events if e.type == "contact"), key=lambda e: e.details["force"]
    )
    with opened(tmp_path, width) as (page, _):
        findings, clock = page.locator(".findings li"), page.get_by_label("Time in seconds")
        assert f"{hardest.details['force']:.0f} N" in findings.first.inner_text()
        assert {"Ducks", "Blocks with the arms"} <= set(findings.locator("b").all_inner_texts())
        plotted = {own.get_attribute("aria-label") for own in page.locator(".plot svg").all()}
        assert {"Sight", "Force", "Sway"} <= plotted
        assert page.evaluate("document.documentElement.scrollWidth") == width

        findings.first.click()
        assert clock.input_value() == f"{hardest.time:.2f} s"
        plot = page.locator(".plot").first
        plot.click(position={"x": plot.bounding_box()["width"] / 2, "y": 20})
        assert page.evaluate("player.time") == pytest.approx(5.5, abs=0.05)
        cursor, box = plot.locator(".cursor").bounding_box(), plot.bounding_box()
        assert cursor["x"] == pytest.approx(box["x"] + box["width"] / 2, abs=3)
        row = page.locator("#events tr", has_text="Ducks")
        row.click()
        assert clock.input_value() == row.locator("button").inner_text()


def test_avatars_have_names_and_colours_and_all_events_are_behind_a_filter(tmp_path):
    result = dacs.run("story", tmp_path)
    with opened(tmp_path) as (page, seek):
        seek("1")
        assert set(page.locator(".names span:visible").all_inner_texts()) == set(result.takes)
        assert min(colours(page)["blue"], colours(page)["green"]) > 1500
        rows = page.locator("#events tr")
        assert 0 < rows.count() < len(result.events) / 2
        page.get_by_label("All events").check()
        assert rows.count() == len(result.events)
        page.get_by_label("Filter the events").fill("apprentice withdrawal:reflex")
        assert rows.count() == 1


def test_speech_is_a_subtitle_and_stays_text(tmp_path):
    words = "</script><img src=x onerror=alert(1)> & 你好"
    speech = f'<speech id="s" start="1" end="3"><text>{escape(words)}</text></speech>'
    talk = f'<bml id="&lt;i&gt;">{speech}</bml>'
    text = "duration: 4\navatars: {w: {}}\nplan: {talk: {do: bml, file: talk.xml}}"
    dacs.run(scenario(tmp_path, text, talk=talk), tmp_path / "out")
    with opened(tmp_path / "out") as (page, seek):
        subtitle = page.locator("#subtitles p")
        seek("2")
        expect(subtitle).to_be_visible(timeout=60_000)
        assert subtitle.inner_text() == words
        seek("3.5")
        expect(subtitle).to_be_hidden(timeout=60_000)
        assert words in page.locator("aside").inner_text()
        assert page.locator("aside img, #subtitles img, aside td i").count() == 0
