import io

import numpy as np
from helpers import program
from PIL import Image
from playwright.sync_api import sync_playwright

import dacs

FLAGS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


def test_the_page_plays_offline(tmp_path):
    chromium = program("chromium")
    dacs.run("stove", tmp_path, overrides={"placement": "inline"})
    requests, errors = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        page = browser.new_page(viewport={"width": 1200, "height": 800}, offline=True)
        page.set_default_timeout(120_000)
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", errors.append)
        page.goto((tmp_path / "index.html").as_uri())
        clock = page.locator("#root input[type=text]").first
        clock.wait_for()
        page.locator("#root button:has(.tabler-icon-player-pause-filled)").click()

        def pixels_at(time):
            clock.fill(time)
            clock.press("Enter")
            page.wait_for_timeout(3000)
            shot = page.screenshot(clip={"x": 0, "y": 160, "width": 640, "height": 560})
            red, green, blue = np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"), int).T
            return {
                "blue": (blue > red + 40).sum(),
                "red": (red > green + 90).sum(),
                "green": ((green > red + 40) & (green > blue + 15)).sum(),
            }

        before, burnt = pixels_at("0.2"), pixels_at("0.6")
        assert "100 °C on the left hand" in page.locator("aside").inner_text()
        assert "elbow flexor" in page.locator("aside svg").text_content()
        browser.close()
    assert before["blue"] > 3000, "a solid figure"
    assert before["red"] == 0 < burnt["red"], "the burner and the hand's band turn red"
    assert before["green"] > burnt["green"] > 0
    assert errors == []
    assert [url for url in requests if not url.startswith(("file:", "blob:", "data:"))] == []
