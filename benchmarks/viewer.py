"""The lab's frame time from 1 to 180 walking characters, in Python and in headless Chromium.

All times are CPU times, so that other work on the machine matters little. Python's are set beside
a mink step. The browser draws without a GPU, and its time is set beside that of a bare viser scene
with 19 capsules a character.
"""

import shutil
import sys
import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import psutil
from peer import mink_step
from playwright.sync_api import Browser, sync_playwright

from dacs.lab.lab import PICTURES, open_lab
from dacs.viewer.meshes import rounded
from dacs.viewer.server import serving

SIZES = (1, 10, 45, 90, 180)
SENT, DRAWN, WARM_UP = 80, 10, 100
"""The fewest pictures that are sent and drawn for a figure, and the frames simulated before."""
MOST_GROWTH = 1.25
"""Of a character's cost from 90 to 180. The whole then grows about linearly, or less."""
FLAGS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
COUNTER = """
window.drawn = 0;
let drew = false;
const proto = WebGL2RenderingContext.prototype, draw = proto.drawElementsInstanced;
const plain = proto.drawElements;
proto.drawElementsInstanced = function (...own) { drew = true; draw.apply(this, own); };
proto.drawElements = function (...own) { drew = true; plain.apply(this, own); };
(function count() { window.drawn += drew; drew = false; requestAnimationFrame(count); })();
"""


def browser_time() -> float:
    """Return the CPU time of all the browser's processes so far [s]."""
    total = 0.0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(child.cpu_times()[:2]) if "chrom" in child.name() else 0.0
    return total


def watch(browser: Browser, port: int, send: Callable[[], object]) -> tuple[float, float]:
    """Return Python's time for a picture that is sent, and the browser's for one drawn [s]."""
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.add_init_script(COUNTER)
    page.goto(f"http://127.0.0.1:{port}?fixedDpr=1", timeout=300_000)

    def play(least: int) -> tuple[float, float]:
        """Send pictures in bursts, each after the browser has drawn."""
        sent, python, began = 0, 0.0, browser_time()
        first = drawn = page.evaluate("drawn")
        while sent < SENT * least // DRAWN or drawn < first + least:
            python -= time.process_time()
            for _ in range(SENT // DRAWN):
                send()
                time.sleep(1 / PICTURES)
            python, sent = python + time.process_time(), sent + SENT // DRAWN
            page.wait_for_function(f"drawn > {drawn}", timeout=300_000)
            drawn = page.evaluate("drawn")
        return python / sent, (browser_time() - began) / (drawn - first)

    play(5)  # shaders compile
    found = play(DRAWN)
    page.close()
    return found


def lab_times(browser: Browser, count: int) -> tuple[float, float, float]:
    """Return the times to simulate a frame, to send its picture, and to draw that [s]."""
    walking = {"avatars.person.count": count, "stimuli": None}
    with open_lab("crowd", overrides=walking) as lab:
        steps = []

        def send() -> None:
            began = time.thread_time()
            lab.transport.step()
            steps.append(time.thread_time() - began)
            lab.transport.playing = True
            lab.draw()

        for _ in range(WARM_UP):
            lab.transport.step()
        python, drawing = watch(browser, lab.server.get_port(), send)
    simulating = float(np.mean(steps[-SENT:]))
    return simulating, python - simulating, drawing


def bare_time(browser: Browser, count: int) -> float:
    """Return the browser's time for viser's default scene with 19 capsules a character [s]."""
    random = np.random.default_rng(0)
    places = random.uniform(-0.3, 0.3, (19 * count, 3)) * (1, 1, 3)
    places[:, :2] += np.repeat(random.uniform(-1, 1, (count, 2)) * np.sqrt(count - 1), 19, axis=0)
    with serving() as server:
        server.scene.add_grid("/floor", 100, 100, position=(0, 0, -1))
        server.initial_camera.position = (2 + 1.5 * np.sqrt(count - 1)) * np.array([1, 1, 0.6])
        capsule = rounded([(-0.1, 0.05, 0.05, 0), (0.1, 0.05, 0.05, 0)])
        turns = np.tile((1.0, 0, 0, 0), (len(places), 1))
        crowd = server.scene.add_batched_meshes_simple("/crowd", *capsule, turns, places)

        def send() -> None:
            crowd.batched_positions = places + random.normal(0, 0.01, places.shape)

        return watch(browser, server.get_port(), send)[1]


def step_time(step: Callable[[], object]) -> float:
    """Return the mean CPU time of a mink step [s]."""
    began = time.thread_time()
    for _ in range(500):
        step()
    return (time.thread_time() - began) / 500


def main() -> int:
    """Print the table, and return 1 if the cost grows too fast."""
    if (chromium := shutil.which("chromium")) is None:
        sys.exit("this needs chromium")
    peer, each = mink_step(), {}
    print("characters  simulate, ms  send, ms  mink step, ms  steps  draw, ms  bare, ms  ratio")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        for size in SIZES:
            simulating, sending, drawing = 1000 * np.array(lab_times(browser, size))
            step, bare = 1000 * step_time(peer), 1000 * bare_time(browser, size)
            steps = (simulating + sending) / step
            each[size] = np.array([steps, drawing]) / size
            python = f"{simulating:12.2f}  {sending:8.2f}  {step:13.2f}  {steps:5.1f}"
            print(
                f"{size:10}  {python}  {drawing:8.0f}  {bare:8.0f}  {drawing / bare:5.2f}",
                flush=True,
            )
        browser.close()
    return int(np.any(each[180] > MOST_GROWTH * each[90]))


if __name__ == "__main__":
    sys.exit(main())
