"""Going on from a tick in a second run, which shares nothing that can change."""

from copy import copy, deepcopy
from typing import Any

import numpy as np

from ..scenario.day import Day
from .drafting import Drafter
from .run import Run
from .state import State
from .world import LOGGED, World


def fork(run: Run) -> Run:
    """For a run without users' processes, whose generators could not be copied."""
    state, world = run.state, run.world
    plan, ground = world.plan, state.day.ground
    twin = _copied(world._replace(plan=plan._replace(ground=None), log=world.log[:0]))
    twin = twin._replace(
        plan=twin.plan._replace(ground=ground.tables(len(plan.couriers))),
        log=np.empty_like(world.log),
    )
    twin.tally["logged"] = 0
    drafter, draft = copy(state.drafter), state.drafter.draft
    drafter.draft = _copied(draft._replace(ground=None))
    drafter.draft = drafter.draft._replace(ground=ground.tables(len(draft.couriers)))
    forked = carry_on(run, state.day, twin, drafter)
    forked.state.leg_log = [*state.leg_log, world.log[: state.tally[LOGGED]].copy()]
    if "rng" in vars(run.observer):
        forked.observer.rng = deepcopy(run.observer.rng)
    return forked


def carry_on(run: Run, day: Day, world: World, drafter: Drafter) -> Run:
    """A run at the same tick as this one, in another world."""
    assert run.gamble
    state = State(day, world, drafter, False)
    state.cast.unseen = list(run.state.cast.unseen)
    state.clock.begin_at(run.gamble.now)
    other = Run(state, run.name, run.own_charging, copy(run.ticker.rhythm))
    if other.chargers and run.chargers:
        other.chargers.take_over(run.chargers)
    other.tick_log = copy(run.tick_log)
    other.present(run.gamble.now)
    return other


def _copied(part: Any) -> Any:
    if isinstance(part, np.ndarray):
        return part.copy() if part.flags.writeable else part
    return type(part)(*map(_copied, part)) if isinstance(part, tuple) else part
