import numpy as np
import pytest

import cosim
from cosim import MMU, Constraint, CoSimulator, Instruction, Result
from cosim.body import rotations as rot
from cosim.body.rig import site_index
from cosim.body.sites import Site, add_sites
from cosim.dynamics.interface import FORCE, check_commands

GOAL = np.array([0.2, 1.1, 0.3])


class Nod(MMU):
    def __init__(self, angle):
        self.angle, self.seen = angle, {}

    def do_step(self, state):
        head = state.rig.joint("head")
        self.seen = {
            k: getattr(state, k).data.copy() for k in ("initial", "current", "constrained")
        }
        state.current.rotations[:, head] = rot.about(rot.LEFT, self.angle)
        return Result(state.current)


class Pin(MMU):
    def __init__(self, lasting=False):
        self.lasting = lasting

    def do_step(self, state):
        return Result(constraints=[Constraint("left_wrist", GOAL, lasting=self.lasting)])


class Claim(MMU):
    def do_step(self, state):
        claims = np.zeros(state.current.data.shape[:2])
        claims[:, state.rig.joint("left_elbow")] = 1
        return Result(claims=claims)


class Count(MMU):
    def __init__(self):
        self.frames = 0

    def do_step(self, state):
        self.frames += 1
        state.current.translations[:, 0, 0] = self.frames
        return Result(state.current)


def wrist(simulator):
    return simulator.world.positions[0, simulator.context.rig.joint("left_wrist")]


def steps(simulator, count):
    return [event for _ in range(count) for event in simulator.step()]


@pytest.mark.parametrize(("priorities", "winner"), [((1, 2), 0.2), ((2, 1), 0.1), ((1, 1), 0.2)])
def test_the_higher_priority_prevails_and_ties_keep_the_order(rig, priorities, winner):
    plan = [Instruction(f"i{k}", Nod(0.1 * (k + 1)), priority=p) for k, p in enumerate(priorities)]
    simulator = CoSimulator(rig, instructions=plan)
    simulator.step()
    head = simulator.pose.rotations[0, rig.joint("head")]
    assert rot.angle_between(head, rot.IDENTITY) == pytest.approx(winner)


def test_the_three_states(rig):
    nod = Nod(0.1)
    plan = [Instruction("count", Count()), Instruction("pin", Pin()), Instruction("nod", nod)]
    simulator = CoSimulator(rig, instructions=plan)
    simulator.step()
    last = simulator.pose.data.copy()
    simulator.step()
    elbow = rig.joint("left_elbow")
    assert np.array_equal(nod.seen["initial"], last)
    assert nod.seen["current"][0, 0, 4] == 2
    assert np.array_equal(nod.seen["current"][0, elbow], rig.stance.data[0, elbow])
    assert np.array_equal(nod.seen["constrained"][0, elbow], simulator.pose.data[0, elbow])
    assert not np.allclose(nod.seen["constrained"][0, elbow], rig.stance.data[0, elbow])


@pytest.mark.parametrize("lasting", [False, True])
def test_a_constraint_fades_with_its_instruction_unless_it_is_lasting(rig, lasting):
    simulator = CoSimulator(rig, instructions=[Instruction("pin", Pin(lasting), end=0.1)])
    path = np.array([(simulator.step(), wrist(simulator))[1] for _ in range(80)])
    np.testing.assert_allclose(path[10], GOAL, atol=1e-9)
    assert np.allclose(path[-1], GOAL) == lasting
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 0.02


def test_a_claim_suspends_lower_constraints_and_gives_them_back_smoothly(rig):
    plan = [
        Instruction("pin", Pin()),
        Instruction("claim", Claim(), priority=5, start=0.1, end=0.3),
    ]
    simulator = CoSimulator(rig, instructions=plan)
    events = steps(simulator, 30)
    assert [(e.source, e.details) for e in events if e.type == "interrupted"] == [
        ("pin", {"by": "claim"})
    ]
    assert np.array_equal(simulator.pose.data, rig.stance.data)
    path = np.array([(simulator.step(), wrist(simulator))[1] for _ in range(70)])
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 0.02
    np.testing.assert_allclose(path[-1], GOAL, atol=1e-9)


def test_a_claim_leaves_higher_constraints_alone(rig):
    plan = [Instruction("pin", Pin(), priority=9), Instruction("claim", Claim())]
    simulator = CoSimulator(rig, instructions=plan)
    assert "interrupted" not in [event.type for event in steps(simulator, 3)]
    np.testing.assert_allclose(wrist(simulator), GOAL, atol=1e-9)


@pytest.mark.parametrize(
    ("start", "expected"),
    [("a:end", 0.2), ("a:end + 50 ms", 0.25), ("a:end && 0.4", 0.4), ("(a:end + 1) || 0.3 s", 0.3)],
)
def test_conditions(rig, start, expected):
    plan = [Instruction("b", Nod(0), start=start), Instruction("a", Nod(0), end=0.2)]
    events = steps(CoSimulator(rig, instructions=plan), 60)
    assert [e.time for e in events if e.source == "b"] == [pytest.approx(expected, abs=0.0101)]


def test_nan_ends_only_its_own_rows_instruction():
    class Faulty(MMU):
        def do_step(self, state):
            state.current.translations[:, 0, 0] = np.where(state.rows == 1, np.nan, state.time)
            return Result(state.current)

    simulator = CoSimulator(cosim.hanim([1.6, 1.7, 1.8]), instructions=[Instruction("f", Faulty())])
    assert [e.row for e in steps(simulator, 11) if e.type == "error"] == [1]
    assert simulator.pose.translations[:, 0, 0].tolist() == [0.1, 0.0, 0.1]


def test_the_default_checkpoint_keeps_an_mmus_state_or_says_that_it_cannot(rig):
    count = Count()
    simulator = CoSimulator(rig, instructions=[Instruction("count", count)])
    steps(simulator, 3)
    checkpoint = simulator.create_checkpoint()
    steps(simulator, 5)
    simulator.restore_checkpoint(checkpoint)
    simulator.step()
    assert simulator.pose.translations[0, 0, 0] == 4
    count.log = object()
    with pytest.raises(cosim.CosimError, match=r"Count\.log cannot be checkpointed"):
        simulator.create_checkpoint()


def test_a_nested_plan_moves_as_a_flat_one(rig):
    def motion(wrap):
        plan = [
            Instruction("hold", cosim.Hold("left", GOAL), start=0.1),
            Instruction("n", Nod(0.2)),
        ]
        simulator = CoSimulator(rig, instructions=wrap(plan))
        return np.array([(simulator.step(), simulator.pose.data)[1] for _ in range(90)])

    nested = motion(lambda plan: [Instruction("inner", CoSimulator(instructions=plan))])
    np.testing.assert_allclose(nested, motion(list), atol=1e-9)


def test_an_mmu_for_one_avatar_keeps_its_state_apart():
    plan = [Instruction("count", cosim.PerAvatar(Count))]
    simulator = CoSimulator(cosim.hanim([1.6, 1.8]), instructions=plan)
    steps(simulator, 3)
    simulator.cancel("count", [0])
    assert [(e.type, e.row) for e in steps(simulator, 2)] == [("abort", 0)]
    assert simulator.pose.translations[:, 0, 0].tolist() == [3, 5]


class Shrug(MMU):
    """Claims the head, and says what to carry over for it. Its constraint is gone after a frame."""

    def do_step(self, state):
        head, planned = state.rig.joint("head"), state.current.copy()
        claims = np.zeros(planned.data.shape[:2])
        claims[:, head], planned.rotations[:, head] = 1, rot.about(rot.UP, 0.3)
        own = [] if state.frame > 1 else [Constraint("left_wrist", GOAL)]
        return Result(state.current, constraints=own, complete=True, claims=claims, planned=planned)


def test_an_mmu_for_one_avatar_moves_as_one_for_all():
    def motion(mmu):
        simulator = CoSimulator(cosim.hanim([1.6, 1.8]), instructions=[Instruction("own", mmu)])
        return np.array([(simulator.step(), simulator.pose.data)[1] for _ in range(5)])

    assert np.array_equal(motion(cosim.PerAvatar(Shrug)), motion(Shrug()))


class Shove(MMU):
    while_down = True

    def do_step(self, state):
        force = np.zeros(1, FORCE)
        force["row"], force["site"] = state.rows[0], site_index("chest")
        force["force"], force["end"] = (0, 0, -150), np.inf
        return Result(forces=[force])


def test_an_mmu_for_one_avatar_pushes_as_one_for_all(rig):
    def motion(mmu):
        simulator = CoSimulator(rig, instructions=[Instruction("own", mmu)], dynamics="physical")
        steps(simulator, 10)
        return simulator.pose.data

    assert np.array_equal(motion(cosim.PerAvatar(Shove)), motion(Shove()))
    assert not np.allclose(motion(Shove()), rig.stance.data)


def test_wrappers_take_their_mmus_traits(rig):
    assert cosim.PerAvatar(Shove).while_down
    assert cosim.Retargeted(Shove(), rig).while_down


def test_a_force_whose_end_is_no_number_is_refused():
    force = np.zeros(1, FORCE)
    force["end"] = np.nan
    with pytest.raises(cosim.InputError, match="needs an end"):
        check_commands([force], [], 1)


def test_a_walk_by_a_name_is_refused():
    with pytest.raises(cosim.InputError, match="displacement"):
        cosim.Walk(by="table")


def test_added_sites_are_scaled_with_the_body(rig):
    sites = [Site("left_forearm/x", end="left_wrist")]
    early, late = add_sites(rig, sites).scaled(1.0), add_sites(rig.scaled(1.0), sites)
    ends = (own.site(sites[0].name)["segment"]["end"] for own in (early, late))
    np.testing.assert_allclose(*ends, atol=1e-12)


def test_each_world_has_its_own_impacts():
    track = cosim.Track(np.arange(2.0), np.eye(3)[:2], None)
    balls = [
        cosim.SceneObject(cosim.Sphere(0.1), track=track, impacts=own) for own in (True, False)
    ]
    scene = cosim.Scene.of([{"ball": own} for own in balls])
    for time in (0.1, 0.2):
        scene.advance(time)
    assert (scene["ball"]["was"] != scene["ball"]["before"]).any(axis=1).tolist() == [True, False]


def test_a_plan_on_another_skeleton_still_names_its_instructions(rig):
    inner = CoSimulator(instructions=[Instruction("nod", Nod(0.2), end=0.1)])
    plan = [Instruction("own", cosim.Retargeted(inner, cosim.hanim(1.2)))]
    simulator = CoSimulator(
        rig, instructions=[*plan, Instruction("n", Count(), start="own.nod:end")]
    )
    assert ("n", "start") in [(event.source, event.type) for event in steps(simulator, 20)]


@pytest.mark.parametrize("palm", ["down", "in", "up"])
def test_hold_keeps_the_palm_in_place_while_the_body_moves(rig, palm):
    at = (0.2, 1.12, 0.33)
    simulator = CoSimulator(rig, instructions=[Instruction("hold", cosim.Hold("left", at, palm))])
    for frame in range(10):
        simulator.step(rig.standing((0.005 * frame, 0, 0)))
        np.testing.assert_allclose(rig.locate("left_hand", simulator.world)[0], at, atol=0.012)


def test_a_looping_clip_walks_on_without_a_jump(clip):
    character = cosim.Character.read(clip)
    play = Instruction("walk", cosim.PlayClip(character.clip(), "loop"))
    start = character.rig.standing((1, 0, 2), np.pi / 2)
    simulator = CoSimulator(character.rig, instructions=[play], pose=start)
    places = np.array([(simulator.step(), simulator.world.positions[0])[1] for _ in range(901)])
    np.testing.assert_allclose(places[-1, 0] - places[0, 0], (9.9, 0, 0), atol=0.02)
    assert np.linalg.norm(np.diff(places, axis=0), axis=-1).max() < 0.04
