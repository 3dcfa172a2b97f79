"""MMUs that the tests serve, and also run locally."""

import sys
import threading

import numpy as np

import cosim

released = threading.Event()
disposed = threading.Semaphore(0)


class Faulty(cosim.MMU):
    """Goes wrong in one way in frame 3."""

    def __init__(self, fault):
        self.fault = fault

    def do_step(self, state):
        pose = state.current
        if state.frame == 3:
            match self.fault:
                case "raise":
                    raise ValueError("boom")
                case "exit":
                    sys.exit(3)
                case "hang":
                    released.wait(60)
                case "nan":
                    pose.data[0, 2, 0] = np.nan
                case "shape":
                    pose = cosim.Pose(pose.data[:, :5])
                case "nothing":
                    return None
                case "undeclared":
                    pose = state.initial
        return cosim.Result(pose)

    def dispose(self):
        disposed.release()


class Busy(cosim.MMU):
    """Reads every part of its state, and uses every part of a result."""

    priority = 30

    def check_prerequisites(self, state):
        return self.context.scene["cup"]["transform"][0, 4] > 0.05 + 0.02 * state.rows

    def get_boundary_constraints(self, instruction):
        return [cosim.Constraint("head", rotation=(1, 0.1, 0, 0))]

    def do_step(self, state):
        poses = (state.initial, state.current, state.constrained, *state.recent)
        seen = {
            "poses": [float(np.sin(pose.data).sum()) for pose in poses],
            "constraints": [[own.source, own.role] for own in state.constraints + state.boundary],
            "events": [own.type for own in state.events + state.notices],
            "manipulations": [own.object for own in state.manipulations],
            "cue": [state.remaining.tolist(), state.posed.tolist(), state.interrupted.tolist()],
            "cup": self.context.scene["cup"]["transform"].tolist(),
        }
        step, claims = np.rint(state.elapsed / state.dt), np.zeros(state.current.data.shape[:2])
        claims[:, state.rig.joint("left_elbow")] = 0.5 * (step % 7 == 3)
        return cosim.Result(
            state.constrained,
            constraints=[cosim.Constraint("right_wrist", (-0.3, 1.2, 0.3 + state.time))],
            release=["left_wrist"],
            claims=claims,
            manipulations=[
                cosim.Attach("cup", "right_wrist", where=step == 4),
                cosim.Change("cup", "temperature", 20 + step),
                cosim.Detach("cup", where=step == 9),
                cosim.Move("cup", (1.0, 1.0, 1.0), where=step == 12),
            ],
            events=[cosim.Event("saw", state.rows[0], seen)],
        )

    def abort(self, instruction, rows):
        return [cosim.Event("bye", row, {"id": instruction.id}) for row in rows]
