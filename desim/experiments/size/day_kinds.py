"""The kinds of day that each get their own shifts, and the seeds that play them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count, islice

import numpy as np

from ...errors import InputError
from ...results.metrics import Metrics
from ...scenario.scenario import Scenario
from ...units import DAY, HOUR, WEEKDAYS
from ..ceiling import earliest_deliveries
from ..days import Days
from ..runs.extra_metrics import delivery_metrics
from .rostering import hour_edges, offered_load


@dataclass(frozen=True, eq=False)
class Kind:
    """Days that are alike: every day, or those of some weekdays."""

    weekdays: tuple[int, ...]  # from Monday; none for every day
    period: int  # after so many seeds, the days come round again
    turns: frozenset[int]  # its places in that round
    load: np.ndarray  # in each hour: the couriers that would be at work if no claim waited
    ceiling: list[Metrics]

    @property
    def name(self) -> str:
        return ", ".join(WEEKDAYS[day][:3].title() for day in self.weekdays)

    def plays(self, seed: int) -> bool:
        return seed % self.period in self.turns

    def seeds(self, number: int) -> list[int]:
        return list(islice(filter(self.plays, count()), number))

    def among(self, seeds: Sequence[int], runs: Sequence[Metrics]) -> list[Metrics]:
        return [run for seed, run in zip(seeds, runs, strict=True) if self.plays(seed)]


def has_week(scenario: Scenario) -> bool:
    """Whether its seeds are the weekdays in turn."""
    return bool(scenario.settings.claims.weekdays) and scenario.weekday(0) != scenario.weekday(1)


def survey(
    scenario: Scenario, days: Days | None, clock: float, seeds: int, within: Sequence[float]
) -> tuple[list[Kind], np.ndarray]:
    """The kinds that have claims, the busiest first, and the edges of their hours."""
    kinds, ideal, ceilings = _log_kinds(days) if days else _drawn_kinds(scenario), [], []
    for kind in kinds:
        if days:
            chosen = kind.seeds(len(kind.turns))
            played = list(map(days, chosen))
        else:  # The same seeds for all, so that luck does not make one weekday seem the busier.
            weekday = {"weekday": WEEKDAYS[kind.weekdays[0]]} if kind.weekdays else {}
            chosen, played = list(range(seeds)), [scenario.with_overrides(weekday)] * seeds
        ideal.append(list(map(earliest_deliveries, played, chosen)))
        warm_ups = (each.settings.warm_up for each in played)
        pairs = zip(ideal[-1], warm_ups, strict=True)
        ceilings.append([delivery_metrics(day, warm_up, within) for day, warm_up in pairs])

    times = [day[name] for each in ideal for day in each for name in ("delivered", "created")]
    last = max(np.fmax.reduce(column, initial=1) for column in times)
    end = math.ceil((last + clock) / HOUR) * HOUR - clock
    edges = hour_edges(clock, min(end, DAY) if days else scenario.settings.horizon or end)
    kinds = [
        replace(kind, load=offered_load(each, edges), ceiling=ceiling)
        for kind, each, ceiling in zip(kinds, ideal, ceilings, strict=True)
        if any(value is not None for day in ceiling for value in day.values())
    ]
    if not kinds:
        raise InputError(f"{scenario.name}: there are no claims to measure, so no fleet to size.")
    return sorted(kinds, key=lambda kind: -kind.load.max()), edges


def _kind(weekdays: Sequence[int], period: int, turns: Sequence[int]) -> Kind:
    return Kind(tuple(weekdays), period, frozenset(turns), np.empty(0), [])


def _drawn_kinds(scenario: Scenario) -> list[Kind]:
    if not has_week(scenario):
        return [_kind((), 1, [0])]
    alike: dict[bytes, list[int]] = {}
    for day, name in enumerate(WEEKDAYS):
        claims = scenario.with_overrides({"weekday": name}).day().claims
        alike.setdefault(claims["created"].tobytes(), []).append(day)
    return [_kind(group, 7, group) for group in alike.values()]


def _log_kinds(days: Days) -> list[Kind]:
    windows = days.windows
    weekdays = [window.started.weekday() for window in windows if window.started]
    if not weekdays or windows[-1].number - windows[0].number < 6:
        return [_kind((), len(days), range(len(days)))]
    return [
        _kind([day], len(days), [at for at, each in enumerate(weekdays) if each == day])
        for day in sorted(set(weekdays))
    ]
