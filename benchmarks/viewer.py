"""The lab's cost in Python: one physical avatar who falls, and crowds that walk.

A second of the lab is its frames at the scenario's rate, and 60 pictures that are sent to a client
over loopback. Times are CPU times, and are set beside a mink step.
"""

import sys
import time
from collections.abc import Callable

import numpy as np
from peer import mink_step
from websockets.sync.client import connect

from cosim.body.rig import SITES
from dacs.lab.lab import PICTURES, Lab, open_lab

SIZES = (10, 45, 180)
MOST_GROWTH = 1.25
"""Of a character's cost from 45 to 180. The whole then grows about linearly, or less."""


def seconds(lab: Lab, count: int) -> list[float]:
    """Return the CPU time of each of some seconds of the lab [s]."""
    found, transport = [], lab.transport
    with connect(lab.url.replace("http", "ws"), max_size=None, proxy=None) as client:
        for _ in range(count):
            began, first = time.process_time(), transport.frame
            for picture in range(1, PICTURES + 1):
                while transport.frame < first + transport.frame_buffer.rate * picture / PICTURES:
                    transport.step()
                while not lab.server.is_awaited:
                    time.sleep(1e-4)
                transport.playing = True
                lab.server.publish(*lab.picture())
                for _ in range(2):
                    client.recv()
                client.send("drawn")
            found.append(time.process_time() - began)
    return found


def fall() -> list[float]:
    """Return the CPU time of each second in which an avatar is shoved over and gets up [s]."""
    with open_lab() as lab:
        seconds(lab, 1)
        lab.controls.shove(0, SITES.index("chest"), (0, 0, -1), 1200)
        times = seconds(lab, 14)
        types = {event["type"] for _, event in lab.transport.frame_buffer.events["person"]}
    assert {"fallen", "got_up"} <= types
    return times


def step_time(step: Callable[[], object]) -> float:
    """Return the mean CPU time of a mink step [s]."""
    began = time.thread_time()
    for _ in range(500):
        step()
    return (time.thread_time() - began) / 500


def main() -> int:
    """Print the table, and return 1 if a fall is slower than real time, or crowds scale badly."""
    peer, each = mink_step(), {}

    def report(name: str, times: list[float]) -> None:
        steps = np.mean(times) / 100 / step_time(peer)
        print(f"{name:12}  {np.mean(times):11.2f}  {max(times):14.2f}  {steps:18.1f}", flush=True)

    print("              mean second  slowest second  mink steps a frame")
    fall()  # compiles its kernels
    report("1, falling", falling := fall())
    for size in SIZES:
        with open_lab("crowd", overrides={"avatars.person.count": size, "stimuli": None}) as lab:
            report(f"{size}, walking", times := seconds(lab, 4)[1:])
            each[size] = np.mean(times) / size
    return int(max(falling) > 1 or each[180] > MOST_GROWTH * each[45])


if __name__ == "__main__":
    sys.exit(main())
