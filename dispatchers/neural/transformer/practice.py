"""Reinforcement by claim: playing days in workers, and climbing each claim's own advantages."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import torch

from desim.results.metrics import Metrics
from desim.scenario.scenario import Scenario

from ..weights import Weights
from .batch import collate
from .credit import Lesson, lessons_of
from .optimiser import Optimiser, log_chances_of_all, shuffled_parts
from .options import Options
from .policy import Policy
from .rollout import play_together

_MOST_LESSONS = 600  # from a day: short ticks make thousands that are much alike
_VALUE_WEIGHT, _IMITATION = 0.5, 0.5


def practise(
    weights: Weights,
    scenario_of: Callable[[int], Scenario],
    days: Sequence[int],
    options: Options,
    rng: np.random.Generator,
    sampled: bool,
) -> list[tuple[Metrics, list[Lesson]]]:
    """Each day's metrics and lessons. A few days' offers are read quickest on the CPU."""
    policy = Policy.from_weights(weights, torch.device("cpu"))
    plays = play_together(policy, scenario_of, days, options, rng if sampled else None, "claim")
    results = []
    for play in plays:
        lessons = lessons_of(play, options, sampled)
        kept = rng.permutation(len(lessons))[:_MOST_LESSONS]
        results.append((play.metrics(), [lessons[position] for position in kept]))
    return results


def climb(
    optimiser: Optimiser,
    lessons: Sequence[Lesson],
    options: Options,
    boldness: float,
    rng: np.random.Generator,
) -> dict[str, float]:
    """The policy gradient, summed over every choice that a claim had. `boldness` falls from 1.

    That gradient vanishes for a choice that has become unlikely, however good it is. So choices
    that did better than expected are imitated too.
    """
    device, log = optimiser.policy.device, defaultdict(list)
    for positions in shuffled_parts(len(lessons), options, rng):
        offers, *tables = zip(*(lessons[position] for position in positions), strict=True)
        legal, advantages, earned = (
            torch.from_numpy(np.concatenate(table)).to(device) for table in tables
        )
        logits, guesses = optimiser.policy.network(collate(offers, device), by_claim=True)
        logs = log_chances_of_all(logits, legal)
        waited = ~earned.isnan()
        errors = torch.nn.functional.huber_loss(guesses, earned.nan_to_num(), reduction="none")
        figures = {
            "loss/policy": -(logs.exp() * advantages).sum(1).mean(),
            "loss/value": (errors * waited).mean(),
            "entropy": -(logs.exp() * logs).sum(1).mean(),
        }
        loss = figures["loss/policy"] + _VALUE_WEIGHT * figures["loss/value"]
        imitation = (advantages.clamp(min=0) * logs).sum(1).mean()
        bonus = _IMITATION * imitation + options.entropy * figures["entropy"]
        optimiser.step(loss - boldness * bonus)
        for name, figure in figures.items():
            log[name].append(figure.detach())
    return {name: torch.stack(each).mean().item() for name, each in log.items()}
