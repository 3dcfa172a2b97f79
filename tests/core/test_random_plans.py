"""Random plans, aborts and checkpoints keep the co-simulator's laws."""

from collections import defaultdict

import numpy as np
from helpers import play
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import cosim
from cosim import Constraint, CoSimulator, Instruction, Result
from cosim.core.conditions import Condition

BODIES, RATE = cosim.hanim([1.6, 1.9]), 20
ENDINGS = ("end", "abort", "error")


class Wilful(cosim.MMU):
    """Does one kind of thing, with a state of its own, and stops in one way after some frames."""

    def __init__(self, does, stops, frames):
        self.does, self.stops, self.frames = does, stops, frames

    def initialize(self, context):
        super().initialize(context)
        self.count = np.zeros(len(context.rig))

    def check_prerequisites(self, state):
        return (state.frame + state.rows) % self.frames == 0

    def do_step(self, state):
        self.count[state.rows] += 1
        count, pose = self.count[state.rows], state.current
        over = count >= self.frames + state.rows
        if self.stops == "raise" and over.any():
            raise ValueError("boom")
        result = Result(done=over & (self.stops == "done"))
        if self.does == "pose":
            pose.translations[:, 0, 2], result.pose = 0.01 * count, pose
        elif self.does == "reach":
            goal = np.outer(np.sin(count), (0, 0.1, 0)) + np.array([0.2, 1.2, 0.3])
            result.constraints = [Constraint("left_wrist", goal, lasting=self.frames > 2)]
        elif self.does == "claim":
            result.pose, result.claims = state.constrained, np.ones(pose.data.shape[:2])
        else:
            result.manipulations = [cosim.Attach("cup", "left_wrist")]
            result.release = ["left_wrist"]
        if self.stops == "nan" and over.any():
            result.pose = result.pose or pose
            result.pose.data[over] = np.nan
        return result


UNITS = st.tuples(
    st.sampled_from(["pose", "reach", "claim", "take"]),
    st.sampled_from(["done", "never", "raise", "nan"]),
    st.integers(1, 4),
)
ATOMS = st.sampled_from(["0", "0.2"]) | st.builds(
    "i{}:{} + {}".format,
    st.integers(0, 3),
    st.sampled_from(["start", "end", "abort", "interrupted"]),
    st.sampled_from([0, 0.07]),
)
CONDITIONS = ATOMS | st.builds("{} {} {}".format, ATOMS, st.sampled_from(["&&", "||"]), ATOMS)
ROWS = st.sampled_from([None, [0], [1]])


def instruction(id, units, options):
    mmus = [Wilful(*unit) for unit in units]
    if len(mmus) > 1:
        inner = [Instruction("a", mmus[0]), Instruction("b", mmus[1], start="a:start + 0.1")]
        mmus = [CoSimulator(instructions=inner)]
    return Instruction(id, mmus[0], patience=0.1, **options)


def simulator(plan=()):
    scene = cosim.Scene({"cup": cosim.SceneObject(cosim.Sphere(0.03), at=(0.6, 1.0, 0.6))}, 2)
    instructions = [instruction(*own) for own in plan]
    return CoSimulator(BODIES, scene, rate=RATE, instructions=instructions, worlds=[0, 1])


class Plans(RuleBasedStateMachine):
    """`actions` is what led here, without whatever a restored checkpoint has undone."""

    def __init__(self):
        super().__init__()
        self.simulator, self.actions, self.events, self.saved = simulator(), [], [], None

    @property
    def plan(self):
        return [arguments for action, *arguments in self.actions if action == "assign"]

    def act(self, *action):
        self.actions.append(action)
        self.events += self.apply(self.simulator, *action)

    @staticmethod
    def apply(simulator, action, *arguments):
        if action == "step":
            return play(simulator, *arguments)[1]
        if action == "assign":
            simulator.assign(instruction(*arguments))
        else:
            simulator.cancel(*arguments)
        return []

    @rule(
        units=st.lists(UNITS, min_size=1, max_size=2),
        start=st.just("0") | CONDITIONS,
        end=st.none() | CONDITIONS,
        priority=st.integers(0, 2),
        rows=ROWS,
    )
    def assign(self, units, **options):
        self.act("assign", f"i{len(self.plan)}", units, options)

    @rule(frames=st.integers(1, 5))
    def step(self, frames):
        self.act("step", frames)

    @precondition(lambda self: self.plan)
    @rule(number=st.integers(0, 9), rows=ROWS)
    def cancel(self, number, rows):
        self.act("cancel", f"i{number % len(self.plan)}", rows)

    @rule()
    def save(self):
        self.saved = self.simulator.create_checkpoint(), [*self.actions], [*self.events]

    @precondition(lambda self: self.saved)
    @rule(afresh=st.booleans())
    def restore(self, afresh):
        checkpoint, self.actions, self.events = self.saved[0], [*self.saved[1]], [*self.saved[2]]
        self.simulator = simulator(self.plan) if afresh else self.simulator
        self.simulator.restore_checkpoint(checkpoint)

    @invariant()
    def the_pose_is_a_body(self):
        pose = self.simulator.pose
        np.testing.assert_allclose(np.linalg.norm(pose.rotations, axis=2), 1.0, atol=1e-9)
        np.testing.assert_allclose(pose.translations[:, 1:], BODIES.stance.translations[:, 1:])

    @invariant()
    def an_instruction_starts_at_most_once_and_then_ends_at_most_once(self):
        lives = defaultdict(list)
        for event in self.events:
            if event.type in ("start", *ENDINGS):
                lives[event.source, event.row].append(event.type)
        for life in lives.values():
            assert life in (["start"], ["abort"], *(["start", ending] for ending in ENDINGS))

    @invariant()
    def nothing_starts_before_its_condition_holds(self):
        starts = {id: Condition.parse(options["start"]) for id, _, options in self.plan}
        for event in self.events:
            if event.type == "start" and event.source in starts:

                def first(source, type, row=event.row):
                    types = ENDINGS if type == "end" else (type,)
                    own = [e for e in self.events if (e.source, e.row) == (source, row)]
                    return np.array([min([e.time for e in own if e.type in types], default=np.inf)])

                assert starts[event.source].due(first, np.zeros(1)) <= event.time + 1e-9

    def teardown(self):
        self.act("step", 3)
        heard = {(e.source, e.row) for e in self.events + self.simulator.waiting()}
        for id, _, options in self.plan:
            assert {(id, row) for row in options["rows"] or (0, 1)} <= heard

        straight = simulator()
        events = [event for action in self.actions for event in self.apply(straight, *action)]
        assert events == self.events
        assert straight.pose.data.tobytes() == self.simulator.pose.data.tobytes()
        solids = [own.context.scene.solids.tobytes() for own in (straight, self.simulator)]
        assert solids[0] == solids[1]


TestPlans = Plans.TestCase
TestPlans.settings = settings(max_examples=120, stateful_step_count=30)
