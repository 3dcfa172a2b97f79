"""A lab in headless Chromium. Its time passes only when a test lets it."""

import time
from contextlib import contextmanager

import numpy as np
from helpers import program
from playwright.sync_api import sync_playwright

from cosim.body import rotations as rot

FLAGS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PATIENCE = 120  # [s]


class Visit:
    def __init__(self, lab, page):
        self.lab, self.page = lab, page

    def until(self, done):
        """Serve the browser, without letting the lab's time pass, until something is so."""
        deadline = time.monotonic() + PATIENCE
        while not done():
            assert time.monotonic() < deadline, "the lab never got there"
            self.page.wait_for_timeout(50)
            self.lab.tick(0.0)

    def pixel(self, point):
        """Return where a point of the simulation is on the page."""
        (client,) = self.lab.server.get_clients().values()
        camera, box = client.camera, self.page.locator("canvas[data-engine]").bounding_box()
        way = point - self.lab.scenery.centre - camera.position
        x, y, depth = rot.rotate(rot.inverse(np.array(camera.wxyz)), way)
        scale = box["height"] / 2 / np.tan(camera.fov / 2) / depth
        return box["x"] + box["width"] / 2 + x * scale, box["y"] + box["height"] / 2 + y * scale

    def press(self, label):
        box = self.page.get_by_role("button", name=label, exact=True).bounding_box()
        self.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def is_drawn(self):
        """Whether the camera is in place, and the browser has drawn all that it was sent."""
        (client,) = self.lab.server.get_clients().values()
        placed = np.allclose(client.camera.position, self.lab.server.initial_camera.position)
        return placed and client.get_render(8, 8).size

    def says(self, text):
        return text in self.page.locator("body").inner_text()


@contextmanager
def visiting(lab, width=1280, height=800, sharpness=1.0):
    """Open a lab's page. It must ask nothing of another address, and raise nothing."""
    chromium, requests, errors = program("chromium"), [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        size = {"width": width, "height": height}
        page = browser.new_page(viewport=size)
        page.set_default_timeout(1000 * PATIENCE)
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", errors.append)
        page.goto(f"{lab.url}?fixedDpr={sharpness}")
        page.locator("#readout").wait_for()
        # The notice about drawing without a GPU would cover part of the view.
        page.add_style_tag(content=".mantine-Notification-root { display: none }")
        yield Visit(lab, page)
        browser.close()
    assert errors == []
    assert [url for url in requests if not url.startswith((lab.url, "blob:", "data:"))] == []
