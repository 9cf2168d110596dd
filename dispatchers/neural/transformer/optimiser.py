"""What all ways of learning share: minibatches, the chances of choices, and gradient steps."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from desim.training.arrays import Arrays

from .batch import Batch, collate
from .options import Options
from .policy import Policy

# Finite, so that an illegal choice adds 0 and not NaN to the entropy.
_MASKED = -1e9
_LONGEST_GRADIENT = 1.0


class Minibatch(NamedTuple):
    batch: Batch
    legal: Tensor
    choices: Tensor
    real: Tensor  # 1 for the claims that had more to choose than the fake courier

    def mean(self, by_claim: Tensor) -> Tensor:
        return (by_claim * self.real).sum() / self.real.sum().clamp(min=1)


def minibatches(
    examples: Sequence[Any], options: Options, device: torch.device, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, Minibatch]]:
    """All epochs' parts, each with the positions of its examples. These have an offer and turns."""
    for positions in shuffled_parts(len(examples), options, rng):
        chosen = [examples[position] for position in positions]
        legal, choices = map(np.concatenate, zip(*(each.turns for each in chosen), strict=True))
        arrays = legal, choices[:, None] % legal.shape[1], np.float32(legal[:, :-1].any(1))
        batch = collate([each.offer for each in chosen], device)
        yield positions, Minibatch(batch, *(torch.as_tensor(a, device=device) for a in arrays))


def shuffled_parts(count: int, options: Options, rng: np.random.Generator) -> Iterator[np.ndarray]:
    for _ in range(options.epochs if count else 0):
        yield from np.array_split(rng.permutation(count), -(-count // options.minibatch))


def log_chances_of_all(logits: Tensor, legal: Tensor) -> Tensor:
    return logits.masked_fill(~legal, _MASKED).log_softmax(1)


def log_chances(logits: Tensor, part: Minibatch) -> tuple[Tensor, Tensor]:
    """For each claim, the log-probability of its choice, and the entropy of all it could make."""
    logs = log_chances_of_all(logits, part.legal)
    return logs.gather(1, part.choices)[:, 0], -(logs.exp() * logs).sum(1)


class Optimiser:
    """Adam, with clipped gradients and a state made of plain arrays."""

    def __init__(self, policy: Policy, clip: bool) -> None:
        self.policy, self._clip = policy, clip
        self._parameters = list(policy.network.parameters())
        self._adam = torch.optim.Adam(self._parameters, eps=1e-7, fused=True)

    def set_rate(self, rate: float) -> None:
        self._adam.param_groups[0]["lr"] = rate

    def step(self, loss: Tensor) -> None:
        self._adam.zero_grad()
        loss.backward()
        longest = _LONGEST_GRADIENT if self._clip else np.inf
        if torch.nn.utils.clip_grad_norm_(self._parameters, longest).isfinite():
            self._adam.step()

    def state(self) -> Arrays:
        return {
            f"{index}/{name}": tensor.cpu().numpy()
            for index, moments in self._adam.state_dict()["state"].items()
            for name, tensor in moments.items()
        }

    def restore(self, arrays: Arrays) -> None:
        state: dict[int, dict[str, Tensor]] = {}
        for key, array in arrays.items():
            index, name = key.split("/")
            state.setdefault(int(index), {})[name] = torch.tensor(array)
        self._adam.load_state_dict(self._adam.state_dict() | {"state": state})
