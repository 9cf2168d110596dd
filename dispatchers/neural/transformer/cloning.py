"""Behaviour cloning: watching any dispatcher, and learning its choices by cross-entropy."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from desim.learning.candidates import NOBODY
from desim.learning.deliberation import SKIP, Offer
from desim.learning.patience import Patience
from desim.registry import load_dispatcher
from desim.running import ask
from desim.scenario.scenario import Scenario
from desim.simulation import Simulation

from .optimiser import Optimiser, log_chances, minibatches
from .options import Options
from .rounds import Rounds, Turns, take_turns


class Lesson(NamedTuple):
    offer: Offer
    turns: Turns


def watch(scenario: Scenario, day: int, options: Options) -> list[Lesson]:
    """What the teacher did with each gamble's first offer. Moves and repositioning are not seen."""
    teacher, lessons = load_dispatcher(options.teacher), []
    simulation, patience = Simulation(scenario, day, options.teacher), Patience()
    while gamble := simulation.gamble:
        rounds = Rounds(gamble, options, patience)
        simulation.step(ask(teacher, options.teacher, gamble))
        claims, courier_of = rounds.deliberation.claims, simulation.world.fates["courier"]
        patience.note_served(claims[courier_of[claims] >= 0].tolist())
        if rounds.offer:
            lessons.append(Lesson(rounds.offer, _turns(rounds.offer, courier_of)))
    return lessons


def _turns(offer: Offer, courier_of: np.ndarray) -> Turns:
    chosen = courier_of[offer.claims]
    agrees = (offer.couriers[offer.slots] == chosen[:, None]) & (offer.slots != NOBODY)
    scores = np.column_stack([agrees, np.full(len(agrees), 0.5)])
    turns = take_turns(offer.slots, len(offer.couriers), scores)
    # A choice that the policy could not have made teaches nothing, least of all to skip.
    turns.legal[(chosen >= 0) & (turns.choices == SKIP), :-1] = False
    return turns


def clone(
    optimiser: Optimiser, lessons: Sequence[Lesson], options: Options, rng: np.random.Generator
) -> dict[str, float]:
    losses, entropies = [], []
    for _, part in minibatches(lessons, options, optimiser.policy.device, rng):
        logits, _ = optimiser.policy.network(part.batch)
        chosen, entropy = log_chances(logits, part)
        loss = -part.mean(chosen)
        optimiser.step(loss)
        losses.append(loss.item())
        entropies.append(part.mean(entropy).item())
    return {"loss/cloning": float(np.mean(losses)), "entropy": float(np.mean(entropies))}
