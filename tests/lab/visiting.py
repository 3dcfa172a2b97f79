"""A lab in headless Chromium. Its time passes only when a test lets it."""

import json
import time
from contextlib import contextmanager

import numpy as np
from browser import PATIENCE, browsing

from cosim.body.rig import SITES


def play(lab, frames):
    for _ in range(frames):
        lab.transport.step()


def motion(lab, id="person"):
    frame_buffer = lab.transport.frame_buffer
    return frame_buffer.span(f"{id}.motion", 0, frame_buffer.last, 0).copy()


def events(lab, type, avatar="person"):
    return [own for _, own in lab.transport.frame_buffer.events[avatar] if own["type"] == type]


def skin(lab, site, share=0.5, avatar=0):
    """Return a point of a site's axis in the frame that is shown."""
    start, end = lab.transport.frame_buffer.capsules(lab.transport.frame).ends[
        avatar, SITES.index(site)
    ]
    return start + share * (end - start)


def place(lab, name):
    frame_buffer = lab.transport.frame_buffer
    return frame_buffer.at("poses", lab.transport.frame)[list(frame_buffer.props).index(name), 4:]


class Visit:
    def __init__(self, lab, page):
        self.lab, self.page, self.mouse = lab, page, page.mouse

    def until(self, done):
        """Serve the browser, without letting the lab's time pass, until something is so."""
        deadline = time.monotonic() + PATIENCE
        while not done():
            assert time.monotonic() < deadline, "the lab never got there"
            self.page.wait_for_timeout(10)
            self.lab.tick(0.0)

    def settle(self):
        """Let the lab take all that the browser has sent, and the browser show the result."""
        factor = self.lab.transport.speed = 1.0
        self.page.evaluate("send('speed', {factor: 0.5})")
        self.until(lambda: self.lab.transport.speed != factor)
        self.lab.transport.speed, self.lab.transport.playing = factor, False
        experiment = self.lab.transport.experiment
        while experiment and experiment.is_behind:
            experiment.step()
        for _ in range(2):
            self.until(lambda: self.lab.server.is_awaited)
            self.lab.tick(0.0)

    def play(self, frames):
        self.settle()
        play(self.lab, frames)
        self.settle()

    def pixel(self, point):
        """Return where a point of the simulation is on the page."""
        box = self.page.locator("canvas").bounding_box()
        x, y, _ = self.page.evaluate(f"view.project({json.dumps(np.asarray(point).tolist())})")
        return np.array([box["x"] + x, box["y"] + y])

    def press(self, label):
        self.page.get_by_role("button", name=label, exact=True).click()
        self.settle()

    def type(self, label, text):
        self.page.get_by_label(label, exact=True).fill(str(text))
        self.page.keyboard.press("Enter")
        self.settle()

    def check(self, label, on=True):
        self.page.get_by_label(label, exact=True).set_checked(on)
        self.settle()

    def says(self, text):
        return text in self.page.locator("body").inner_text()


@contextmanager
def visiting(lab, width=1280, height=800):
    with browsing(lab.url, width, height) as page:
        visit = Visit(lab, page)
        visit.until(lambda: page.locator("#readout h2").count())
        yield visit
