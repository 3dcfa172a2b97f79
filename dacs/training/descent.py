"""Gradient descent on the locomotion network. Each step depends only on its number and the seed."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from dacs.training.mann import LONGEST, Design, Examples, Network, rollout_loss

_STATES, _SHORTEST = 2048, 4  # in one step, and in the first rollouts
_RATE, _DECAY, _WARMING = 3e-3, 0.03, 0.02  # learning rate, weight decay, share of steps to warm up


class Trainer:
    """A network and its optimisers: Muon for the experts' matrices, and AdamW for the rest.

    Attributes:
        network: What is trained.
        steps: The total number of steps.
        done: The number of steps done.
    """

    def __init__(self, examples: Examples, design: Design, steps: int, seed: int) -> None:
        torch.manual_seed(seed)
        self.network, self.steps, self.done = Network(examples, design), steps, 0
        self._examples, self._seed = examples, seed
        matrices = [own for own in self.network.layers.parameters() if own.ndim == 2]
        others = [own for own in self.network.parameters() if all(own is not m for m in matrices)]
        self._optimisers: tuple[torch.optim.Optimizer, ...] = (
            torch.optim.Muon(matrices, _RATE, weight_decay=_DECAY, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, _RATE, weight_decay=0.0),
        )

    def step(self) -> None:
        """Learn from one batch. Rollouts grow longer as the network gets better."""
        share, draw = self.done / self.steps, np.random.default_rng([self._seed, self.done])
        torch.manual_seed(int(draw.integers(2**62)))
        longest = _SHORTEST + round((LONGEST - _SHORTEST) * min(2.0 * share, 1.0))
        length = int(draw.integers(max(longest // 3, _SHORTEST), longest + 1))
        loss = rollout_loss(self.network, self._examples.draw(_STATES // length, length, draw))
        self.network.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        rate = _RATE * min(
            (self.done + 1) / (_WARMING * self.steps), 0.5 + 0.5 * math.cos(math.pi * share)
        )
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        self.done += 1

    def loss_on(self, examples: Examples) -> float:
        """Return the loss of half-second rollouts without noise."""
        with torch.no_grad():
            windows = examples.draw(1024, 15, np.random.default_rng(0))
            return round(float(rollout_loss(self.network, windows, noisy=False)), 4)

    def save(self) -> dict[str, Any]:
        """Return the weights and optimiser state, as arrays by name."""
        arrays = {f"weights {name}": own for name, own in self.network.state_dict().items()}
        for number, optimiser in enumerate(self._optimisers):
            for place, state in optimiser.state_dict()["state"].items():
                arrays |= {f"{number} {place} {name}": own for name, own in state.items()}
        return {name: own.numpy() for name, own in arrays.items()} | {"done": self.done}

    def load(self, saved: Mapping[str, Any]) -> None:
        """Restore what `save` returned."""
        names = self.network.state_dict()
        self.network.load_state_dict({n: torch.tensor(saved[f"weights {n}"]) for n in names})
        for number, optimiser in enumerate(self._optimisers):
            state: dict[int, dict[str, Any]] = {}
            for key in (own for own in saved if own.startswith(f"{number} ")):
                _, place, name = key.split()
                state.setdefault(int(place), {})[name] = torch.tensor(saved[key])
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        self.done = int(saved["done"])
