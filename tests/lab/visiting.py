"""A lab in headless Chromium. Its time passes only when a test lets it."""

import time
from contextlib import contextmanager

import numpy as np
from browser import PATIENCE, browsing

from cosim.body import rotations as rot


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
        way = point - self.lab.scene_view.centre - camera.position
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
    with browsing(f"{lab.url}?fixedDpr={sharpness}", width, height) as page:
        page.locator("#readout").wait_for()
        yield Visit(lab, page)
