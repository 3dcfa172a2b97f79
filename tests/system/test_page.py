import io
from contextlib import contextmanager
from html import escape

import numpy as np
from browser import browsing
from helpers import scenario
from PIL import Image
from playwright.sync_api import expect

import dacs


@contextmanager
def opened(folder):
    """Yield a run's paused page and what sets its clock."""
    with browsing((folder / "index.html").as_uri(), 1200, 800) as page:
        clock = page.locator("#root input[type=text]").first
        clock.wait_for()
        page.locator("#root button:has(.tabler-icon-player-pause-filled)").click()

        def seek(time):
            clock.fill(time)
            clock.press("Enter")

        yield page, seek


def test_the_page_plays_offline(tmp_path):
    dacs.run("stove", tmp_path, overrides={"placement": "inline"})
    with opened(tmp_path) as (page, seek):

        def pixels_at(time):
            seek(time)
            page.wait_for_timeout(3000)
            shot = page.screenshot(clip={"x": 0, "y": 160, "width": 640, "height": 560})
            red, green, blue = np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"), int).T
            return {
                "blue": (blue > red + 40).sum(),
                "red": (red > green + 90).sum(),
                "green": ((green > red + 40) & (green > blue + 15)).sum(),
            }

        before, burnt = pixels_at("0.2"), pixels_at("0.6")
        assert "left hand, heat 100 °C" in page.locator("aside").inner_text()
        assert "elbow flexor" in page.locator("aside svg").text_content()
    assert before["blue"] > 3000, "a solid figure"
    assert before["red"] == 0 < burnt["red"], "the burner and the hand's band turn red"
    assert before["green"] > burnt["green"] > 0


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
