"""Named channels between nodes, and organs that the brain habituates."""

from dataclasses import dataclass

import numpy as np
import pytest

import cosim
import dacs
from dacs import channels, signals, testing
from dacs.circuit.wiring import wire

MOOD, UNLISTED = dacs.Channel("mood"), dacs.Channel("unlisted")


@dataclass(frozen=True)
class Moody(dacs.Brain):
    channels = (dacs.Channel("another"), MOOD)

    def step(self, state, view, inputs, out):
        super().step(state, view, inputs, out)
        MOOD.write(out, view.slots, 0.25 * (view.time > 0.2))


@dataclass(frozen=True)
class Listener(dacs.Effector):
    channel: dacs.Channel = MOOD
    family, roles, muscles = "listening", (), ("heard",)

    def step(self, state, view, inputs, out):
        out["activations"][:, 0] = self.channel.read(inputs.below[0], view.slots)


def listening(channel):
    analyzer = dacs.LimbAnalyzer(relays=(MOOD,))
    links = {"listens": True, "reports": False}
    entity = dacs.ControlEntity("ear", analyzer, effectors=[Listener(channel)], **links)
    family = dacs.Family("listening", lambda body: [("body", entity)])
    body = dacs.standard_body(reflexes=[family], brain=Moody())
    return testing.simulate(body, testing.Case(dacs.Heat("head", 0)), duration=0.4)[0]


@pytest.mark.slow
def test_a_channel_goes_from_the_brain_to_an_effector():
    heard = listening(MOOD).activations["ear.effector.heard"]
    assert not heard[:21].any()
    assert set(heard[25:]) == {0.25}


def test_a_channel_that_no_node_lists_is_named():
    with pytest.raises(AssertionError, match="no node lists the channel 'unlisted'"):
        listening(UNLISTED)


def test_too_many_channels_are_refused():
    with pytest.raises(dacs.InputError, match="can add 9 channels"):
        channels.assign_slots(dacs.Channel(f"c{k}") for k in range(10))


def test_the_built_in_channels_have_their_released_slots():
    named = (
        *channels.ARM_GAINS,
        channels.BODY_GAIN,
        channels.STRESS,
        channels.EXERTION,
        *channels.BUSY,
    )
    assert [own.slot for own in named] == [0, 1, 2, 5, 6, 7, 8]
    organs = {own.name: own.analyzer for own in dacs.standard_body().walk()}
    assert [organs[own].gain.slot for own in ("ears", "eyes")] == [
        signals.STARTLE,
        signals.PROTECTION,
    ]


def test_an_organ_of_any_name_habituates():
    gain, habituation = dacs.Channel("smell_gain"), dacs.Habituation(rate=0.5)
    analyzer = dacs.LimbAnalyzer(gain=gain, habituation=habituation)
    nose = dacs.organ("nose", dacs.SkinSensor("head", sense="smell"), analyzer)
    family = dacs.Family("recoil", lambda body: [("nose", Recoil())])
    body = dacs.standard_body(
        senses=[dacs.Sense("smell", organ=lambda: ("head", nose))], reflexes=[family]
    )
    whiffs = [dacs.SkinStimulus("head", 0.8, sense="smell", start=start) for start in (0.1, 2.1)]
    avatar = dacs.Avatar(cosim.Character.of(cosim.hanim()), nerves=body)
    result = dacs.run(dacs.Scenario(avatars={"a": avatar}, duration=3, stimuli=whiffs))
    felt = result.takes["a"].intensities["nose.analyzer"]
    assert felt[:200].max() == pytest.approx(0.8)
    assert felt[200:].max() == pytest.approx(0.4, abs=0.01)


@dataclass(frozen=True)
class Recoil(dacs.HeadEffector):
    family = "recoil"


def test_no_link_has_a_gate_that_never_opens():
    links = [own for cell in wire(dacs.standard_body()) for own in cell.below + cell.late]
    assert np.isfinite([link.gate.threshold for link in links]).all()
