"""What goes wrong in another process ends one instruction, and says why."""

import json
import signal
import sys
import threading

import numpy as np
import pytest
import zmq
from helpers import DACS, play

import cosim
from cosim import CoSimulator, InputError, Instruction, wire
from cosim.remote import Connection, Remote, RemoteCoSimulator, RemoteError, read_descriptions

PAIR = cosim.hanim([1.6, 1.85])


@pytest.fixture
def units(server):
    return sys.modules[server.descriptions["faulty"]._make.__module__]


def beside_a_hold(mmu):
    hold = Instruction("hold", cosim.Hold("left", (0.2, 1.1, 0.3)), start=0.01)
    return CoSimulator(PAIR, instructions=[hold, Instruction("far", mmu)])


def errors(events):
    return [(e.source, e.row, e.details["message"]) for e in events if e.type == "error"]


@pytest.mark.parametrize(
    ("fault", "rows", "words"),
    [
        ("raise", [0, 1], "ValueError: boom"),
        ("exit", [0, 1], "SystemExit"),
        ("nan", [0], "NaN"),
        ("shape", [0, 1], "shape"),
        ("nothing", [0, 1], "must return a Result"),
        ("undeclared", [0, 1], "no 'initial'"),
    ],
)
def test_a_fault_ends_only_its_own_instruction(server, fault, rows, words):
    with beside_a_hold(Remote(server.address, "faulty", {"fault": fault})) as simulator:
        motion, events = play(simulator, 10)
    assert [found[:2] for found in errors(events)] == [("far", row) for row in rows]
    assert words in errors(events)[0][2]
    assert np.isfinite(motion).all()
    assert np.abs(motion[9] - motion[5]).max() > 1e-3


def test_a_hung_mmu_times_out_and_holds_up_no_other_client(server, units):
    hung = Remote(server.address, "faulty", {"fault": "hang"}, timeout=1.0)
    try:
        with beside_a_hold(hung) as first, beside_a_hold(Remote(server.address, "idle")) as second:
            assert "did not answer 'do_step' within 1 s" in errors(play(first, 6)[1])[0][2]
            assert not errors(play(second, 6)[1])
    finally:
        units.released.set()


def test_clients_are_kept_apart(server):
    def make(period, stature):
        stir = Remote(server.address, "stir", {"period": period})
        return CoSimulator(cosim.hanim(stature), instructions=[Instruction("stir", stir)])

    with make(0.5, 1.5) as alone, make(0.5, 1.5) as first, make(2.0, [1.9, 1.7]) as second:
        mixed = [(play(first, 1)[0][0], second.step())[0] for _ in range(30)]
        assert np.array(mixed).tobytes() == play(alone, 30)[0].tobytes()


def test_the_mmu_of_a_client_that_vanishes_is_disposed_of(server, units):
    while units.disposed.acquire(timeout=0.2):
        pass
    with Connection(server.address) as link:
        link.call("create", mmu="faulty", parameters={"fault": "none"})
        link.call("initialize")
        assert not units.disposed.acquire(blocking=False)
    assert units.disposed.acquire(timeout=20)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_a_run_outlives_its_server_and_resumes_from_a_checkpoint(launch, how):
    process, address = launch(*DACS, "serve", "--port", 0)
    plan = [Instruction("hold", Remote(address, "hold", {"hand": "right", "at": (-0.2, 1, 0.3)}))]
    far = RemoteCoSimulator(address, instructions=plan, timeout=3.0)
    with CoSimulator(PAIR, instructions=[Instruction("far", far, start=0.02)]) as simulator:
        play(simulator, 5)
        checkpoint = simulator.create_checkpoint()
        expected, _ = play(simulator, 10)
        process.send_signal(how)
        if how == signal.SIGKILL:
            process.wait()
        assert "did not answer" in errors(play(simulator, 10)[1])[0][2]
        simulator.restore_checkpoint(simulator.create_checkpoint())
        process.kill()
        process.wait()
        launch(*DACS, "serve", "--port", address.rpartition(":")[2])
        simulator.restore_checkpoint(checkpoint)
        assert play(simulator, 10)[0].tobytes() == expected.tobytes()


@pytest.fixture
def mock():
    """A bound socket that answers only what a test has it answer."""
    with zmq.Context() as context, context.socket(zmq.ROUTER) as socket:
        socket.linger = 0
        yield socket, f"127.0.0.1:{socket.bind_to_random_port('tcp://127.0.0.1')}"


def test_a_run_without_its_server_keeps_its_frames_and_exits_with_1(command, mock, tmp_path):
    step = f"{{do: remote, address: '{mock[1]}', mmu: idle, timeout: 200 ms}}"
    text = f"version: 1\nduration: 0.2\navatars: {{cook: {{}}}}\nplan: {{far: {step}}}"
    (tmp_path / "cook.yaml").write_text(text)
    done = command("run", "cook.yaml", "--out", "out")
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert (done.status, summary["frames"], summary["errors"][0]["source"]) == (1, 21, "far")
    assert "error: far of cook at 0 s" in done.err


@pytest.mark.parametrize(
    "reply",
    [
        b"\xc1",
        wire.pack([1]),
        wire.pack({"version": 2, "id": 1, "result": {}}),
        wire.pack({"version": 1, "id": 7, "result": {}}),
        wire.pack({"version": 1, "id": 1, "error": "no"}),
    ],
)
def test_what_is_no_reply_ends_the_session(mock, reply):
    socket, address = mock
    peer = threading.Thread(
        target=lambda: socket.send_multipart([socket.recv_multipart()[0], reply])
    )
    peer.start()
    with Connection(address) as link, pytest.raises(RemoteError, match="something else"):
        link.call("list")
    peer.join()


@pytest.mark.parametrize(
    ("name", "parameters", "words"),
    [
        ("hol", {}, "Did you mean 'hold'"),
        ("hold", {}, "hold.hand is missing"),
        ("hold", {"hand": "left", "eas": 1}, "Did you mean 'ease'"),
        ("hold", {"hand": "left", "ease": "slow"}, "hold.ease must be a number"),
        ("hold", {"hand": "up"}, "no hand 'up'"),
        ("hold", {"hand": object()}, "cannot be sent"),
        ("stir", {"laps": -1}, "must be above 0"),
        ("reflex", {"stimuli": [{"heat": 90}]}, r"stimuli\[0\].site is missing"),
    ],
)
def test_a_wrong_name_or_parameter_is_bad_input(server, name, parameters, words):
    with pytest.raises(InputError, match=words):
        beside_a_hold(Remote(server.address, name, parameters))


def test_a_served_co_simulator_takes_only_that_servers_mmus(server):
    with pytest.raises(InputError, match="needs a Remote MMU"):
        RemoteCoSimulator(server.address, instructions=[Instruction("idle", cosim.Idle())])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"format": 1,\n"name": }', "line 2: this is not JSON"),
        ('{"format": 2, "name": "a", "entry": "cosim:Idle"}', "format: Input should be 1"),
        ('{"format": 1, "name": "a", "entry": "cosim:Idle", "reads": ["all"]}', "reads.0"),
        ('{"format": 1, "name": "a", "entry": "gone.py:A"}', "cannot load gone.py:A"),
        ("[]", "the file"),
    ],
)
def test_a_bad_description_names_its_file_and_place(tmp_path, text, words):
    (tmp_path / "a.mmu.json").write_text(text)
    with pytest.raises(InputError, match=rf"a\.mmu\.json.*{words}"):
        read_descriptions(tmp_path)
