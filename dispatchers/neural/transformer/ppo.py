"""PPO with GAE. The claims of an offer share its advantage, and each is clipped on its own."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from .optimiser import Optimiser, log_chances, minibatches
from .options import Options
from .rollout import Decision, Play

_VALUE_WEIGHT = 0.5
_USUAL_TICK = 30.0


class Spread(NamedTuple):
    """Of the returns. The network's values are in these units."""

    mean: float = 0.0
    deviation: float = 1.0


def advantages_of(
    rewards: np.ndarray, values: np.ndarray, discounts: np.ndarray, traces: np.ndarray
) -> np.ndarray:
    """GAE. `values` has one entry more: what is to come after the last step."""
    advantages = rewards + discounts * values[1:] - values[:-1]
    for step in range(len(advantages) - 2, -1, -1):
        advantages[step] += discounts[step] * traces[step] * advantages[step + 1]
    return advantages


def appraise(play: Play, spread: Spread, options: Options) -> tuple[list[Decision], np.ndarray]:
    """The decisions to learn from, and their advantages.

    If the horizon cut the day short, its last decision only lends its value to the others.
    """
    decisions = play.decisions
    values = np.array([each.value for each in decisions]) * spread.deviation + spread.mean
    times = [each.time for each in decisions]
    if play.episode.truncated and options.bootstrap:
        decisions = decisions[:-1]
    else:
        values, times = np.append(values, 0.0), [*times, play.episode.now]
    elapsed = np.diff(times)
    if options.discount == "claim":
        elapsed = _USUAL_TICK * np.array([len(each.offer.claims) for each in decisions])
    discounts, traces = (0.5 ** (elapsed / half_life) for half_life in options.half_lives)
    rewards = np.array([sum(each.terms.values()) for each in decisions])
    return decisions, advantages_of(rewards, values, discounts, traces)


def improve(
    optimiser: Optimiser,
    plays: Sequence[Play],
    spread: Spread | None,
    options: Options,
    entropy_weight: float,
    rng: np.random.Generator,
) -> tuple[dict[str, float], Spread | None]:
    """One update. Returns its figures, and the spread of returns that the values now assume."""
    assumed = spread or _first_spread(plays, options)
    appraised = [appraise(play, assumed, options) for play in plays if play.decisions]
    decisions = [decision for some, _ in appraised for decision in some]
    if not decisions:
        return {}, spread
    advantages = np.concatenate([some for _, some in appraised])
    returns = advantages + np.array([each.value for each in decisions]) * assumed.deviation
    returns += assumed.mean
    figures = {"explained_variance": 1 - advantages.var() / max(returns.var(), 1e-30)}
    if options.normalise:
        spread = _spread_of(returns)
        _rescale_values(optimiser, assumed, spread)
        returns = (returns - spread.mean) / spread.deviation
        advantages = (advantages - advantages.mean()) / _spread_of(advantages).deviation
    targets = np.array([advantages, returns], np.float32)
    return figures | _descend(optimiser, decisions, targets, options, entropy_weight, rng), spread


def _descend(
    optimiser: Optimiser,
    decisions: Sequence[Decision],
    targets: np.ndarray,
    options: Options,
    entropy_weight: float,
    rng: np.random.Generator,
) -> dict[str, float]:
    device, log = optimiser.policy.device, defaultdict(list)
    for positions, part in minibatches(decisions, options, device, rng):
        advantage, returns = torch.as_tensor(targets[:, positions], device=device)
        advantage = advantage[part.batch.offer_of_claim]
        before = np.concatenate([decisions[position].logits for position in positions])
        logits, values = optimiser.policy.network(part.batch)
        chosen, entropy = log_chances(logits, part)
        change = chosen - log_chances(torch.as_tensor(before, device=device), part)[0]
        ratio = change.exp()
        gain = ratio * advantage
        if options.clip:
            gain = gain.minimum(ratio.clamp(1 - options.clip, 1 + options.clip) * advantage)
        figures = {
            # Summed over claims, since a gamble's chance is the product of its claims'.
            "loss/policy": -(gain * part.real).sum() / len(positions),
            "loss/value": (values - returns).square().mean(),
            "entropy": part.mean(entropy),
            "kl": part.mean(ratio - 1 - change),
        }
        for name, figure in figures.items():
            log[name].append(figure.item())
        if options.most_kl and log["kl"][-1] > options.most_kl:
            break
        bonus = entropy_weight * (entropy * part.real).sum() / len(positions)
        optimiser.step(figures["loss/policy"] + _VALUE_WEIGHT * figures["loss/value"] - bonus)
    return {name: float(np.mean(each)) for name, each in log.items()} | {"updates": len(log["kl"])}


def _spread_of(amounts: np.ndarray) -> Spread:
    return Spread(float(amounts.mean()), max(float(amounts.std()), 1e-8))


def _first_spread(plays: Sequence[Play], options: Options) -> Spread:
    """Untrained values say nothing, so they begin at the size of the plain discounted returns."""
    whole = options.model_copy(update={"trace_half_life": np.inf, "bootstrap": False})
    returns = [appraise(play, Spread(0, 0), whole)[1] for play in plays if play.decisions]
    return _spread_of(np.concatenate(returns)) if returns and options.normalise else Spread()


@torch.no_grad()
def _rescale_values(optimiser: Optimiser, old: Spread, new: Spread) -> None:
    """Change the values' units without changing what they mean."""
    weight, bias = optimiser.policy.network.value[-1].parameters()
    weight.mul_(old.deviation / new.deviation)
    bias.copy_((bias * old.deviation + old.mean - new.mean) / new.deviation)
