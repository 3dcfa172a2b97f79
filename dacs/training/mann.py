"""The mode-adaptive neural network (MANN) in PyTorch, and its autoregressive rollout loss."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from cosim.arrays import Floats
from cosim.gait import state as s
from cosim.gait.features import GATED, INPUTS, PREVIEW, TRAIL, advance, features, input_mask
from cosim.gait.model import LAYERS
from dacs.training.takes import AHEAD, next_feet, rarity

LONGEST = 24
"""The most states in a rollout."""
_GATE = 32  # the width of the gating network's hidden layers
_NOISE = (0.25, 0.03)  # on a rollout's first state at most, and on each input, in their scales
_ROOT_NOISE = (0.06, 0.06, 0.12)  # scale of the noise on a rollout's initial root [m, m, rad]


class Windows(NamedTuple):
    """Parts of takes: (B, T + 1, SIZE) states, (B, TRAIL + T + AHEAD, 3) roots around them.

    `feet` is (B, T + 1) which foot lifts next.
    """

    states: Tensor
    roots: Tensor
    feet: Tensor


class Examples:
    """Training takes, from which windows are sampled with rare movements oversampled."""

    def __init__(self, takes: Sequence[Floats]) -> None:
        # Pad each take by extrapolating the root at its boundary velocity.
        padded = [np.pad(own, ((TRAIL - 1, AHEAD), (0, 0)), "edge") for own in takes]
        self.states = np.concatenate(padded)
        self._roots = np.concatenate([*map(s.roots_of, padded)])
        self._feet = np.concatenate([*map(next_feet, padded)])
        starts = np.cumsum([0, *map(len, padded)])[:-1] + TRAIL - 1
        self._firsts = np.concatenate(
            [k + np.arange(len(t)) for k, t in zip(starts, takes, strict=True)]
        )
        self._room = np.concatenate([np.arange(len(own))[::-1] for own in takes])
        self._weights = rarity(self.states[self._firsts], self.states[self._firsts + AHEAD])

    def draw(self, count: int, length: int, draw: np.random.Generator) -> Windows:
        """Return windows of a length, or of as much as the longest take allows."""
        length = min(length, int(self._room.max()))
        sums = np.cumsum(self._weights * (self._room >= length))
        firsts = self._firsts[np.searchsorted(sums, draw.random(count) * sums[-1], "right")]
        roots = self._roots[firsts[:, None] + np.arange(1 - TRAIL, length + AHEAD + 1)]
        states, feet = (
            own[firsts[:, None] + np.arange(length + 1)] for own in (self.states, self._feet)
        )
        # Where no step follows, randomise the foot so that the network ignores it.
        feet = np.where(feet, feet, draw.choice((-1.0, 1.0), (count, 1)))
        return Windows(
            *(
                torch.tensor(own, dtype=torch.float32)
                for own in (states, roots - roots[:, [TRAIL - 1]], feet)
            )
        )


class Design(NamedTuple):
    """Hyperparameters: experts, their width, gating input points, and future samples."""

    experts: int
    width: int
    gated: int
    future: int


class Network(nn.Module):
    """A mixture of experts, blended by a gating network."""

    def __init__(self, examples: Examples, design: Design) -> None:
        super().__init__()
        self.experts, width = (experts := design.experts), design.width
        # Inputs that a design omits get zero weights, so that all designs share one runtime.
        self._input_mask = torch.tensor(input_mask(design.future))
        self._gated = torch.arange(GATED.stop - GATED.start) < 3 * design.gated
        gate = pairwise((GATED.stop - GATED.start, _GATE, _GATE, experts))
        self.gate = nn.ModuleList([nn.Linear(*sizes) for sizes in gate])
        self.layers = nn.ModuleList(
            [nn.Linear(a, experts * b) for a, b in pairwise((INPUTS, width, width, s.SIZE))]
        )
        for parameter in self.layers[-1].parameters():
            parameter.data *= 0.1
        states, roots, feet = examples.draw(4096, 1, np.random.default_rng(0))
        given = features(
            torch,
            states[:, 0],
            roots[:, :TRAIL],
            _commands(roots[:, TRAIL - 1], roots[:, -2], feet[:, 0]),
        )
        self.mean, self.scale = given.mean(0), given.std(0).clamp(min=0.02)
        self.change = (states[:, 1] - states[:, 0]).std(0).clamp(min=0.002) * 2
        least, most = torch.tensor(
            np.array([examples.states.min(0), examples.states.max(0)])
        ).float()
        self.bounds = torch.stack([least - 0.1 * (most - least), most + 0.1 * (most - least)])

    def forward(self, given: Tensor, noise: float) -> Tensor:
        """Return the next states."""
        values = (given - self.mean) / self.scale
        values = values + noise * torch.randn_like(values) if noise else values
        values, gate = values * self._input_mask, values[:, GATED] * self._gated
        for number, layer in enumerate(self.gate):
            gate = layer(nn.functional.elu(gate) if number else gate)
        shares = gate.softmax(dim=1)[:, :, None]
        for number, layer in enumerate(self.layers):
            each = layer(nn.functional.elu(values) if number else values)
            values = (shares * each.view(len(given), self.experts, -1)).sum(dim=1)
        return torch.addcmul(given[:, : s.SIZE], values, self.change)

    def arrays(self) -> dict[str, Floats]:
        """Return its part of a GaitModel."""
        found = {
            "inputs": torch.stack([self.mean, self.scale]),
            "change": self.change,
            "bounds": self.bounds,
        }
        for name, layer in zip(LAYERS, (*self.gate, *self.layers), strict=True):
            weight, bias = layer.parameters()
            seen = {"gate0": self._gated, "expert0": self._input_mask}.get(name, 1)
            both = torch.column_stack([weight * seen, bias])
            found[name] = both.view(1 if "gate" in name else self.experts, -1, both.shape[1]).mT
        return {name: own.detach().numpy() for name, own in found.items()}


def rollout_loss(network: Network, windows: Windows, noisy: bool = True) -> Tensor:
    """Roll the network out autoregressively along some takes, and return the loss."""
    wanted, roots, feet = windows
    state, trail, scale = wanted[:, 0], roots[:, :TRAIL], network.scale[: s.SIZE]
    if noisy:
        amount = torch.rand(len(state), 1) ** 2
        state = state + _NOISE[0] * amount * scale * torch.randn_like(state)
        trail = trail + (amount * torch.tensor(_ROOT_NOISE) * torch.randn(len(state), 3))[:, None]
    states, places = [state], []
    for step in range(wanted.shape[1] - 1):
        commands = _commands(
            trail[:, -1].detach(), roots[:, TRAIL - 1 + step + AHEAD], feet[:, step]
        )
        answers = network(features(torch, state, trail, commands), _NOISE[1] * noisy)
        state, trail = advance(torch, state, trail, answers)
        states.append(state)
        places.append(trail[:, -1])
    made, path = torch.stack(states, dim=1), torch.stack(places, dim=1)
    posed = ((made - wanted)[:, 1:] / scale).abs().mean(dim=(0, 1))
    moving = ((made - wanted)[:, 1:].diff(dim=1) / network.change).abs().mean()
    root_error = (path - roots[:, TRAIL : TRAIL + len(places)]).abs().mean()
    legs = (
        posed[s.FEET].mean()
        + posed[s.VELOCITIES][:6].mean()
        + posed[s.CONTACTS].mean()
        + posed[s.MOVE].mean()
    )
    loss: Tensor = posed.mean() + 0.35 * legs + 0.5 * moving + 3.0 * root_error
    return loss + 1.0 * _skate(made[:, 1:], path, wanted[:, 2:, s.CONTACTS])


def _commands(roots: Tensor, later: Tensor, feet: Tensor) -> Tensor:
    return torch.column_stack([(later - roots)[:, :2] / PREVIEW, later[:, 2], feet])


def _skate(states: Tensor, roots: Tensor, contacts: Tensor) -> Tensor:
    """Return the foot skate: the mean speed of feet that should be in contact [m/s]."""
    feet, cosine, sine = states[..., s.FEET], roots[..., 2:].cos(), roots[..., 2:].sin()
    x, z = feet[..., ::3], feet[..., 2::3]
    places = torch.stack(
        [roots[..., :1] + x * cosine + z * sine, roots[..., 1:2] + z * cosine - x * sine]
    )
    speeds = (places.diff(dim=2).square().sum(dim=0) * s.RATE**2 + 1e-5).sqrt()
    return (speeds * contacts**2).mean()
