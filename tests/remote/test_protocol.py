"""The server's side of docs/protocol.md."""

import copy
import stat
from contextlib import suppress

import numpy as np
import pytest
import zmq
from hypothesis import given, settings
from hypothesis import strategies as st

import cosim
from cosim import InputError, wire
from cosim.remote import Connection, RemoteError, Server, make_keys
from cosim.remote.catalogue import Catalogue
from cosim.remote.messages import MAX_BYTES
from cosim.remote.session import Session

CODES = {"malformed", "version", "size", "method", "order", "input", "failed", "busy"}
SCENE = {"wall": cosim.SceneObject(cosim.Box(1.0, 2.0, 0.2), at=(0.0, 1.0, 1.0))}


@pytest.fixture(scope="module", params=[zmq.DEALER, zmq.REQ], ids=["dealer", "req"])
def ask(server, request):
    with zmq.Context() as context, context.socket(request.param) as socket:
        socket.linger, socket.rcvtimeo = 0, 30_000
        socket.connect(f"tcp://{server.address}")

        def ask(*frames):
            socket.send_multipart(frames)
            return wire.unpack(socket.recv())

        yield ask


def message(method, **params):
    return wire.pack({"version": 1, "id": 5, "method": method, "params": params})


def test_it_lists_its_mmus_without_their_code(ask):
    reply = ask(message("list"))
    mmus = {own["name"]: own for own in reply["result"]["mmus"]}
    assert (reply["version"], reply["id"]) == (1, 5)
    assert {"idle", "hold", "clip", "cosimulator", "reflex", "stir"} <= set(mmus)
    assert mmus["hold"]["parameters"]["hand"]["required"]
    assert "entry" not in mmus["stir"]


@pytest.mark.parametrize(
    ("frames", "code"),
    [
        ([b"\xc1"], "malformed"),
        ([b"\x80\x04K\x01."], "malformed"),  # a pickle
        ([b"\x91" * 100_000], "malformed"),
        ([wire.pack([])], "malformed"),
        ([message("list"), b"more"], "malformed"),
        ([wire.pack({"version": 2, "method": "list"})], "version"),
        ([message("__init__")], "method"),
        ([message("do_step")], "order"),
        ([message("create", mmu="os:system")], "input"),
    ],
    ids=range(9),
)
def test_a_bad_message_gets_an_error_and_the_server_goes_on(ask, frames, code):
    assert ask(*frames)["error"]["code"] == code
    assert "result" in ask(message("list"))


def test_an_oversized_message_gets_an_error(ask):
    assert ask(bytes(MAX_BYTES + 1))["error"]["code"] == "size"
    assert "result" in ask(message("list"))


@given(st.binary(max_size=60))
def test_any_bytes_get_an_error(ask, data):
    assert ask(data)["error"]["code"] in CODES


@pytest.fixture(scope="module")
def conversation(server):
    """Every request of a short run of a served co-simulator, and then of each service."""
    sent, request = [], Connection.request
    rig, scene = cosim.hanim([1.6, 1.8]), cosim.Scene(SCENE)

    def noted(self, method, params):
        sent.append({"version": 1, "id": 1, "method": method, "params": params})
        sent[-1] = wire.unpack(wire.pack(sent[-1]))
        return request(self, method, params)

    def step(name, start, **parameters):
        mmu = cosim.remote.Remote(server.address, name, parameters)
        return cosim.Instruction(name, mmu, start=start)

    motion = cosim.Clip(cosim.hanim(), cosim.hanim().stance[[0, 0]], 2.0)
    steps = [step("clip", 0.01, clip=motion), step("hold", 0, hand="left"), step("reflex", 0)]
    far = cosim.remote.RemoteCoSimulator(server.address, instructions=steps)
    plan = [cosim.Instruction("own", cosim.Hold("right")), cosim.Instruction("far", far)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Connection, "request", noted)
        with cosim.CoSimulator(rig, scene, instructions=plan) as simulator:
            simulator.step()
            scene["wall"]["transform"][:, 6] = 0.2
            simulator.step()
            far.assign(step("idle", 0))
            far.cancel("hold", [1])
            simulator.restore_checkpoint(simulator.create_checkpoint())
            goal, pose = cosim.Constraint("left_ankle", (0.1, 0.3, 0.2)), rig.stance
            far._link.call("solve_ik", pose=pose, constraints=[goal])
            far._link.call("retarget", source=rig, pose=pose)
            far._link.call("clearances", pose=pose)
            far._link.call("plan_path", start=(0, 0, -1), goal=(0, 0, 2))
            far._link.call("blend", first=pose, second=pose, weight=0.5, parts=["head"])
    return sent


def places(value, path=()):
    if path:
        yield path
    keys = value if type(value) is dict else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield from places(value[key], (*path, key))


ODD = [None, True, -1, 0, 2**40, 1e300, np.nan, "", "left", b"x", [], {}, [[1], [1, 2]], [0] * 3]


def spoilt(value, data):
    if not isinstance(value, np.ndarray) or not value.size or data.draw(st.integers(0, 4)) == 0:
        return data.draw(st.sampled_from(ODD))
    if data.draw(st.booleans()):
        others = [value[1:], value[None], value.T, value.astype("<f4"), np.zeros_like(value)]
        return data.draw(st.sampled_from(others))
    value = value.copy()
    numbers = [-1, 0, 7, 10**6] + [np.nan, np.inf, 1e8] * (value.dtype.kind == "f")
    value.flat[data.draw(st.integers(0, value.size - 1))] = data.draw(st.sampled_from(numbers))
    return value


@settings(max_examples=300)
@given(st.data())
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_spoilt_field_gets_a_reply_and_crashes_nothing(server, conversation, data):
    index = data.draw(st.integers(0, len(conversation) - 1))
    requests = [*conversation]
    holder = requests[index] = copy.deepcopy(requests[index])
    *path, last = data.draw(st.sampled_from(list(places(holder))))
    for key in path:
        holder = holder[key]
    holder[last] = spoilt(holder[last], data)
    session = Session(Catalogue([server.descriptions["reflex"]]))
    for number, request in enumerate(requests):
        reply = wire.unpack(session.answer(wire.pack(request)))
        assert "result" in reply or (number >= index and reply["error"]["code"] in CODES)


def test_a_time_that_is_no_number_is_refused(server, conversation):
    session = Session(Catalogue([server.descriptions["reflex"]]))
    create, initialize, asking = copy.deepcopy(conversation[:3])
    asking["params"]["state"]["started"][0] = np.nan
    replies = [wire.unpack(session.answer(wire.pack(own))) for own in (create, initialize, asking)]
    assert "state.started must hold times" in replies[-1]["error"]["message"]


@given(st.binary(max_size=40), st.integers(0, 200))
def test_the_wire_decodes_or_says_that_it_cannot(noise, place):
    whole = wire.pack({"a": np.arange(6.0).reshape(2, 3), "b": (1, "c"), "d": np.zeros(2, "i8,f8")})
    with suppress(InputError):
        value = wire.unpack(whole[:place] + noise + whole[place + len(noise) :])
        assert wire.pack(wire.unpack(wire.pack(value))) == wire.pack(value)


def test_the_services_give_what_the_functions_give(server, clip):
    rig, scene = cosim.hanim([1.6, 1.8]), cosim.Scene(SCENE)
    goals = [cosim.Constraint("left_wrist", (0.3, 1.2, 0.3))]
    motion, (posed, _) = cosim.Character.read(clip).clip(), cosim.solve_ik(rig, rig.stance, goals)
    world, frames = rig.to_world(posed), motion.frames[5:7]
    with Connection(server.address) as link:
        link.call("initialize", context=cosim.CoSimulator(rig, scene).context)
        solved = link.call("solve_ik", pose=rig.stance, constraints=goals)
        assert solved["reached"].all()
        path = link.call("plan_path", start=(0, 0, 0), goal=(0, 0, 2))["path"]
        near = link.call("clearances", pose=posed)
        half = link.call("blend", first=rig.stance, second=posed, weight=0.5, parts=["left_elbow"])
        carried = link.call("retarget", source=motion.rig, pose=frames)
        for found, expected in (
            (solved["pose"], posed.data),
            (link.call("to_world", pose=posed)["world"], world.data),
            (link.call("rig")["rig"]["stance"], rig.stance.data),
            (path, cosim.plan_path(scene, (0, 0, 0), (0, 0, 2))),
            (near["scene"], cosim.clearances(rig, world, scene)),
            (near["self"], cosim.self_clearances(rig, world)),
            (half["pose"], rig.stance.blend(posed, 0.5 * cosim.mask(rig, "left_elbow")).data),
            (carried["pose"], cosim.retarget(motion.rig, frames, rig).data),
        ):
            np.testing.assert_array_equal(found, expected)
        aside = {"transform": [[[1, 0, 0, 0, 5, 1, 1]]]}
        straight = link.call("plan_path", start=(0, 0, 0), goal=(0, 0, 2), solids=aside)["path"]
        assert len(straight) == 2 < len(path)


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]", "192.0.2.1", "host.invalid"])
def test_any_address_but_loopback_demands_keys(host, monkeypatch):
    monkeypatch.delattr(zmq, "Context")  # so that nothing is opened even if the check fails
    for make in (Server, Connection):
        with pytest.raises(InputError, match="needs CURVE keys"):
            make(f"{host}:5570")


def test_keys_admit_only_their_own_client(command, tmp_path):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    assert command("keys", ours).status == 0
    assert stat.S_IMODE((ours / "client.key_secret").stat().st_mode) == 0o600
    with pytest.raises(InputError, match="a key already"):
        make_keys(ours)
    make_keys(theirs)
    (theirs / "server.key").write_bytes((ours / "server.key").read_bytes())
    with Server(keys=ours) as server:
        with Connection(server.address, keys=ours) as link:
            assert link.call("list")["mmus"]
        for keys in (None, theirs):
            link = Connection(server.address, keys=keys, timeout=0.5)
            with pytest.raises(RemoteError, match="did not answer"):
                link.call("list")


def test_a_port_that_is_taken_is_bad_input(server):
    with pytest.raises(InputError, match="cannot listen"):
        Server(server.address)
