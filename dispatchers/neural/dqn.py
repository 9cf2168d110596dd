"""A deep Q-network for the processes of `desim.mdp`, with replay and a target network."""

import copy
from typing import Annotated, Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from pydantic import Field
from torch import Tensor, nn

from desim.errors import InputError
from desim.mdp import END, Sampler, StateSpace, epsilon_greedy
from desim.mdp.sampling import legal_steps
from desim.scenario.parsing import checked
from desim.settings import Positive, Section, Share

from .devices import find_device, one_thread, seeded

Count = Annotated[int, Field(ge=1)]

_STATES_AT_ONCE = 65_536


class Settings(Section):
    rounds: Count = 50  # calls of the sampler
    updates: Count = 100  # gradient steps after each
    target_every: Count = 50  # updates between copies to the target network
    batch: Count = 128
    memory: Count = 1_000_000  # the latest steps, kept for replay
    width: Count = 64
    learning_rate: Positive = 3e-3  # It falls to 0 over the rounds.
    epsilon: Share = 0.2  # reached halfway, from 1
    seed: Annotated[int, Field(ge=0)] = 0
    device: str = "cpu"


def dqn(
    sampler: Sampler,
    legal: np.ndarray,
    gamma: float,
    features: StateSpace | ArrayLike | None = None,
    **settings: Any,
) -> np.ndarray:
    """Like `desim.mdp.explore`, but a network gives values to pairs never tried too.

    `features` is a row of numbers for each state, or a state space, whose bins are then one-hot.
    Without it the states themselves are. Illegal actions are worth minus infinity.
    """
    chosen, legal = checked(Settings, settings), np.asarray(legal, bool)
    rng, device = np.random.default_rng(chosen.seed), find_device(chosen.device)
    with seeded(chosen.seed):
        online = _Values(features, legal, chosen.width).to(device)
    target = copy.deepcopy(online)
    adam = torch.optim.Adam(online.parameters(), fused=True)
    replay, unit = np.empty((0, 5)), 0.0

    with one_thread():
        for done in range(chosen.rounds):
            epsilon = max(chosen.epsilon, 1 - 2 * done / chosen.rounds * (1 - chosen.epsilon))
            experience = sampler(epsilon_greedy(online.table(), epsilon), int(rng.integers(2**32)))
            steps = legal_steps(experience, gamma, legal)
            columns = steps.state, steps.action, steps.next_state, steps.reward, steps.discount
            replay = np.concatenate([replay, np.column_stack(columns)])[-chosen.memory :]
            # Values are learned in units of the first rewards, so one rate suits any process.
            unit = unit or float(np.sqrt(np.square(steps.reward).sum() / max(1, len(experience))))
            adam.param_groups[0]["lr"] = chosen.learning_rate * (1 - done / chosen.rounds)
            for update in range(chosen.updates if unit else 0):
                if (done * chosen.updates + update) % chosen.target_every == 0:
                    target.load_state_dict(online.state_dict())
                sample = replay[rng.integers(len(replay), size=chosen.batch)].T
                moves = torch.tensor(sample[:3], dtype=torch.int64, device=device)
                amounts = torch.tensor(sample[3:], dtype=torch.float32, device=device)
                adam.zero_grad()
                _loss(online, target, moves, amounts[0] / unit, amounts[1]).backward()
                adam.step()
    return np.where(legal, online.table() * unit if unit else 0.0, -np.inf)


def _loss(
    online: "_Values", target: "_Values", moves: Tensor, reward: Tensor, discount: Tensor
) -> Tensor:
    """Double Q-learning: the online network picks the next action, and the target values it."""
    state, action, following = moves
    with torch.no_grad():
        reached = following.clamp(min=0)
        onward = target(reached).gather(1, online(reached).argmax(1, keepdim=True))[:, 0]
        onward = torch.where((following == END) | onward.isinf(), 0, onward)
    estimate = online(state).gather(1, action[:, None])[:, 0]
    return (estimate - reward - discount * onward).square().mean()


class _Values(nn.Module):
    inputs: Tensor
    legal: Tensor

    def __init__(self, features: Any, legal: np.ndarray, width: int) -> None:
        super().__init__()
        inputs = _inputs(features, len(legal))
        self.register_buffer("inputs", torch.tensor(inputs), persistent=False)
        self.register_buffer("legal", torch.tensor(legal), persistent=False)
        first: nn.Module = nn.Linear(inputs.shape[1], width)
        if inputs.dtype == np.int64:
            first = nn.EmbeddingBag(int(inputs.max()) + 1, width)
        self.layers = nn.Sequential(
            first, nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, legal.shape[1])
        )

    def forward(self, states: Tensor) -> Tensor:
        return self.layers(self.inputs[states]).masked_fill(~self.legal[states], -torch.inf)

    @torch.no_grad()
    def table(self) -> np.ndarray:
        states = torch.arange(len(self.legal), device=self.legal.device)
        parts = [self(part) for part in states.split(_STATES_AT_ONCE)]
        return torch.cat(parts).cpu().numpy().astype(float)


def _inputs(features: Any, states: int) -> np.ndarray:
    """For each state, standardised numbers or the positions of its ones."""
    if features is None:
        return np.arange(states)[:, None]
    if isinstance(features, StateSpace):
        firsts = np.cumsum([0, *features.shape[:-1]])
        inputs = np.column_stack(list(features.levels().values())) + firsts
    else:
        inputs = np.asarray(features, np.float32)
    if inputs.ndim != 2 or len(inputs) != states or not np.isfinite(inputs).all():
        raise InputError(f"'features' must be a row of finite numbers for each of {states} states.")
    if inputs.dtype == np.int64:
        return inputs
    return (inputs - inputs.mean(0)) / np.where(inputs.std(0) > 0, inputs.std(0), 1)
