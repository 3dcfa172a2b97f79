"""An MMU gives the same motion wherever it runs."""

import numpy as np
import pytest
from helpers import DACS, ROOT, play, program, require

import cosim
import dacs
from cosim import CoSimulator, Instruction
from cosim.remote import Remote, RemoteCoSimulator

PAIR = cosim.hanim([1.6, 1.85])


def sliding_cup():
    track = cosim.Track(np.array([0.0, 1.0]), np.array([[0.0, 1.0, 0.5], [1.0, 1.0, 0.5]]))
    return cosim.Scene({"cup": cosim.SceneObject(cosim.Sphere(0.04), track=track)})


def run(plan, frames=60, scene=None, **options):
    with CoSimulator(PAIR, scene, instructions=plan, **options) as simulator:
        return play(simulator, frames)


def assert_same(first, second):
    assert first[0].tobytes() == second[0].tobytes()
    assert first[1] == second[1]
    assert np.ptp(first[0], axis=0).max() > 0.1
    assert not [event for event in first[1] if event.type == "error"]


def busy_plan(make):
    return [
        Instruction("rest", make("hold", hand="left", at=(0.2, 1.0, 0.3))),
        Instruction("below", make("busy"), priority=25, start=0.12, end=0.15),
        Instruction("work", make("busy"), end="work:start + 0.3"),
        Instruction("next", make("busy"), start="work:end", rows=[1]),
    ]


def served(server):
    return lambda name, **parameters: Remote(server.address, name, parameters)


def test_every_part_of_a_state_and_of_a_result_travels(server, local):
    here, there = (run(busy_plan(make), scene=sliding_cup()) for make in (local, served(server)))
    assert_same(here, there)
    assert {"attached", "detached", "interrupted", "bye"} <= {event.type for event in there[1]}


def test_stock_mmus_join_and_blend_as_they_do_locally(server, local, clip):
    motion = cosim.Character.read(clip).clip()

    def plan(make):
        return [
            Instruction("stand", make("idle")),
            Instruction("walk", make("clip", clip=motion, ease_out=0.2), start=0.1, end=0.7),
            Instruction("wave", make("clip", clip=motion, parts=["left_arm"]), start="walk:end"),
        ]

    assert_same(run(plan(local), 120), run(plan(served(server)), 120))


def test_a_served_mmu_draws_with_the_seed_of_the_run(server, local):
    def reach(make, seed):
        mmu = make("reach", target=[-0.2, 1.2, 0.4], model="statistical")
        return run([Instruction("reach", mmu)], seeds=[seed])

    here = reach(local, 7)
    assert here[0].tobytes() != reach(local, 0)[0].tobytes()
    assert_same(here, reach(served(server), 7))


@pytest.mark.parametrize("solvers", [cosim.SOLVERS, [cosim.InverseKinematics(clavicles=False)]])
def test_a_served_co_simulator_takes_instructions_and_aborts_as_a_nested_one(
    server, local, solvers
):
    def story(inner, make):
        plan = [Instruction("job", inner, start=0.02)]
        with CoSimulator(PAIR, sliding_cup(), instructions=plan, solvers=solvers) as simulator:
            first, early = play(simulator, 20)
            checkpoint = simulator.create_checkpoint()
            inner.assign(Instruction("undone", make("idle")))
            play(simulator, 5)
            simulator.restore_checkpoint(checkpoint)
            inner.assign(Instruction("stir", make("stir"), priority=40))
            inner.assign(Instruction("late", make("idle"), start=9))
            inner.cancel("work", [0])
            second, late = play(simulator, 40)
            return np.concatenate([first, second]), early + late + simulator.waiting()

    here = story(CoSimulator(instructions=busy_plan(local)), local)
    make = served(server)
    there = story(RemoteCoSimulator(server.address, instructions=busy_plan(make)), make)
    assert_same(here, there)
    assert {("job.work", "abort"), ("job.late", "waiting")} <= {(e.source, e.type) for e in here[1]}


def test_a_solver_that_the_server_lacks_is_reported(server):
    stay = Instruction("stay", served(server)("hold", hand="left"))  # which reads `constrained`
    inner = RemoteCoSimulator(server.address, instructions=[stay])
    _, events = run([Instruction("job", inner)], 2, solvers=[lambda *_: None])
    assert "only the client has" in next(e.details["message"] for e in events if e.type == "error")


def test_a_served_reflex_feels_scripted_stimuli(server):
    system = dacs.NervousSystem()
    system.stimulate(dacs.Hit("left_forearm", 300, start=0.1, origin="left", avatar="1"))
    hit = {"hit": 300, "site": "left_forearm", "start": 0.1, "origin": "left", "avatar": "1"}
    mmus = dacs.Reflex(system), Remote(server.address, "reflex", {"stimuli": [hit]})
    assert_same(*(run([Instruction("reflex", mmu)]) for mmu in mmus))


def test_a_scenario_names_a_served_mmu(server, tmp_path):
    def scenario(step):
        text = f"version: 1\nduration: 1\navatars: {{cook: {{}}}}\nplan: {{rest: {step}}}"
        (tmp_path / "cook.yaml").write_text(text)
        return dacs.run(tmp_path / "cook.yaml").takes["cook"].motion.data

    keys = "hand: left, at: [0.2, 1.1, 0.3]"
    there = f"do: remote, address: '{server.address}', mmu: hold, parameters: {{{keys}}}"
    here = scenario(f"{{do: hold, {keys}, start: 0.1}}")
    assert here.tobytes() == scenario(f"{{{there}, start: 0.1}}").tobytes()
    assert np.ptp(here, axis=0).max() > 0.1


def test_the_node_example_moves_as_its_python_twin(launch, local):
    folder = ROOT / "examples" / "node"
    require((folder / "node_modules").is_dir(), "'npm install' in examples/node")
    _, address = launch(program("node"), folder / "stir.js", 0)

    def story(stir):
        system = dacs.NervousSystem()
        system.stimulate(dacs.Heat("right_hand", 90, start=0.8), [1])
        plan = [Instruction("stir", stir, start=0.1), Instruction("reflex", dacs.Reflex(system))]
        pose = PAIR.standing([(0, 0, 0), (1, 0, 2)], [0.0, 2.0])
        with CoSimulator(PAIR, instructions=plan, pose=pose) as simulator:
            play(simulator, 30)
            checkpoint = simulator.create_checkpoint()
            play(simulator, 20)
            simulator.restore_checkpoint(checkpoint)
            motion, events = play(simulator, 200)
        return motion, [(e.type, e.row, e.source, round(e.time, 6)) for e in events]

    here, there = story(local("stir", laps=1.5)), story(Remote(address, "stir", {"laps": 1.5}))
    np.testing.assert_allclose(there[0], here[0], atol=1e-9)
    assert there[1] == here[1]
    assert {("lap", 0), ("end", 0), ("interrupted", 1)} <= {event[:2] for event in there[1]}


class Rest(cosim.MMU):
    """A user's own: keeps the left wrist over the burner, and says when it has the arm back."""

    def initialize(self, context):
        super().initialize(context)
        self.taken = False

    def do_step(self, state):
        freed, self.taken = self.taken and not state.interrupted[0], bool(state.interrupted[0])
        wrist = cosim.Constraint("left_wrist", (0.2, 1.0, 0.3))
        return cosim.Result(constraints=[wrist], events=[cosim.Event("released", 0)] * int(freed))


def test_the_stoves_reflex_is_the_same_nested_served_and_on_ray(launch):
    stove = dacs.load_scenario("stove")

    def story(reflex):
        scene = cosim.Scene(stove.scene)
        plan = [Instruction("rest", Rest()), Instruction("reflex", reflex)]
        with CoSimulator(cosim.hanim(), scene, instructions=plan) as simulator:
            hot, early = play(simulator, 150)
            scene["burner"]["temperature"] = 20
            cold, late = play(simulator, 400)
        events = [(event.type, event.time, event.details) for event in early + late]
        return np.concatenate([hot, cold]), [event for event in events if event[0] != "start"]

    def nested(mmu, depth):
        inner = CoSimulator(instructions=[Instruction("inner", mmu)])
        return inner if depth == 1 else nested(inner, depth - 1)

    _, address = launch(*DACS, "serve", "--port", 0)
    plan = [Instruction("inner", Remote(address, "reflex"))]
    motion, events = story(dacs.Reflex())
    for reflex in (
        nested(dacs.Reflex(), 3),
        Remote(address, "reflex"),
        RemoteCoSimulator(address, instructions=plan),
        dacs.Reflex(dacs.NervousSystem(placement="limb")),
    ):
        other = story(reflex)
        assert other[0].tobytes() == motion.tobytes()
        assert other[1] == events
    kinds = [kind for kind, *_ in events]
    assert kinds.index("stimulus") < kinds.index("interrupted") < kinds.index("released")
    assert np.abs(motion[100] - motion[10]).max() > 0.2
    assert motion[-1].tobytes() == motion[10].tobytes()


def test_a_job_of_stock_motions_is_the_same_on_a_server(server, local):
    job = {
        "walk": {"to": "cup"},
        "pick_up": {"target": "cup"},
        "gaze": {"target": [1, 1, 2], "duration": 0.5},
        "position": {"at": [-0.1, 1.1, 1.1], "duration": 0.4},
        "release": {"duration": 0.5},
        "swing": {"arcs": ["beat"], "sync": {"stroke": 0.7}},
        "say": {"text": "Done"},
        "crouch": {"duration": 0.4},
    }

    def played(make):
        starts = [0.0, *(f"{name}:end" for name in job)]
        plan = [
            Instruction(name, make(name, **job[name]), start=start, rows=[0])
            for name, start in zip(job, starts, strict=False)
        ]
        return run(
            plan, 900, cosim.Scene({"cup": cosim.SceneObject(cosim.Sphere(0.04), (0, 1, 1))})
        )

    assert_same(here := played(local), played(served(server)))
    assert (here[1][-1].source, here[1][-1].type) == ("crouch", "end")


def test_a_plugins_reflex_is_served_and_feels_the_clients_objects(launch):
    plugin = ROOT / "examples" / "cramp.py"
    _, address = launch(*DACS, "serve", "--port", 0, "--plugin", plugin)
    palm = PAIR.locate("right_hand", PAIR.to_world(PAIR.stance))[0]
    live = cosim.SceneObject(cosim.Sphere(0.02), tuple(palm), properties={"shock": 8.0})
    zap = {"shock": 20, "site": "left_hand", "start": 0.1}
    remote = Remote(address, "reflex", {"family": "cramp", "stimuli": [zap]})
    _, events = run([Instruction("cramp", remote)], scene=cosim.Scene({"wire": live}))
    sites = {(event.row, event.details["site"]) for event in events if event.type == "reflex"}
    assert sites >= {(0, "left_hand"), (1, "left_hand"), (0, "right_hand")}
