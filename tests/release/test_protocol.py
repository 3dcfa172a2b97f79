"""The requests of the release's client get answers that it can use, read here without cosim."""

import json

import msgpack
import numpy as np
import pytest
import zmq
from release.playing import read

import dacs


def decode(data):
    def array(code, body):
        if code != 1:
            return None
        kind, shape, content = msgpack.unpackb(body)
        return np.frombuffer(content, json.loads(kind)).reshape(shape)

    return msgpack.unpackb(data, ext_hook=array, strict_map_key=False)


def replay(server, requests):
    with zmq.Context() as context, context.socket(zmq.REQ) as socket:
        socket.linger, socket.rcvtimeo = 0, 300_000  # the first may wait for the compiler
        socket.connect(f"tcp://{server.address}")
        for request in requests:
            socket.send(request)
            yield decode(socket.recv())


@pytest.fixture(scope="module")
def server():
    with dacs.serve() as server:
        yield server


@pytest.mark.parametrize("family", ["withdrawal", "balance"])
def test_a_served_reflex_answers_an_old_client_with_pose_and_claims(server, family):
    requests, replies = msgpack.unpackb(read(f"{family}.messages.gz"))
    posed, events = 0, ([], [])
    for old, new in zip(map(decode, replies), list(replay(server, requests)), strict=True):
        assert (new.get("error"), new["version"], new["id"]) == (None, 1, old["id"])
        old, new = old["result"], new["result"]
        assert not old.keys() - new.keys() - {"events"}
        # An old client sends only what it knows.
        assert {*new.get("reads", ())} <= {
            "initial",
            "recent",
            "constrained",
            "constraints",
            "boundary",
        }
        for own, result in zip(events, (old, new), strict=True):
            own += [event["type"] for event in result.get("events", ())]
        if "pose" in old:
            posed += 1
            assert (new["pose"].shape, new["claims"].shape) == (
                old["pose"].shape,
                old["claims"].shape,
            )
            # The client keeps the change of a claimed joint out of its next frame.
            assert (new["claims"] > 0.5)[old["claims"] > 0.5].all()
            if "step" in events[0]:
                continue  # recovery steps are fitted to people, who step later than the release did
            alike = np.abs((new["pose"][..., :4] * old["pose"][..., :4]).sum(axis=-1))
            assert np.degrees(2 * np.arccos(alike.clip(max=1))).max() < 15
            assert np.abs(new["pose"][..., 4:] - old["pose"][..., 4:]).max() < 0.05
    assert posed > 5
    assert {"stimulus", "reflex"} <= {*events[0]} & {*events[1]}
    assert ("step" in events[0]) == ("step" in events[1])
