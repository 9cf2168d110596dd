"""Targets, such as "CR >= 0.95" and "90% within 45min on 9 days in 10"."""

import math
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..results.metrics import Metrics
from ..units import parse_quantity
from .intervals import margin, special
from .measures import (
    CR,
    SERVICE,
    SPENDING,
    better_way,
    column,
    is_service,
    is_within,
    label_of,
    metric_named,
    noun_of,
    read_amount,
    shown_unit,
    within_key,
)

_SEPARATOR = re.compile(r"\s+and\s+|[;&]+|,(?!\d+\s*(?:$|[^\d%.\s]))", re.IGNORECASE)
_BOUND = re.compile(r"(\w+)\s*(\[\w+=[^\]]+\])?\s*(>=?|<=?|≥|≤)\s*(.+)")
_WITHIN = re.compile(r"([\d.]+\s*%?)\s*(?:delivered\s+)?(?:with)?in\s*(.+)", re.IGNORECASE)
_DAYS = re.compile(
    r"(?:^|\s)(?:on\s+)?(?:(\d{1,4})\s+(?:days\s+)?(?:in|of|out\s+of)\s+([1-9]\d{0,3})(?:\s+days)?"
    r"|(\d{1,3}(?:\.\d{1,3})?)\s*%\s+of\s+(?:the\s+|all\s+)?days)$",
    re.IGNORECASE,
)
_LONGEST = 1000
_SHARE_OF_RATE = 0.95
_ROUNDING = 1e-12
_ADVICE = 'Write targets such as "CR>=0.95", "CTD<=30min" or "90% within 45min on 9 days in 10".'


class Target(NamedTuple):
    """A bound on a metric: on its mean over days, or on a share of the days."""

    metric: str
    at_least: bool
    bound: float
    within: float | None = None  # the seconds that the metric is about
    days: float | None = None  # the share of days; None for the average day

    def __str__(self) -> str:
        scale, unit, _ = shown_unit(self.metric)
        bound = f"{self.bound * scale:,.6g}{unit if unit in ('', '%') else f' {unit}'}"
        if self.within is not None:
            return f"{bound} {noun_of(self.metric)}"
        return f"{label_of(self.metric)} {'≥' if self.at_least else '≤'} {bound}"

    def slack(self, runs: Sequence[Metrics]) -> np.ndarray:
        """How far on the right side each run is; NaN where the metric is undefined."""
        return (column(runs, self.metric) - self.bound) * (1 if self.at_least else -1) + _ROUNDING


class Requirement(NamedTuple):
    """A target for the average day, or those that must hold together on a share of the days."""

    targets: list[Target]
    days: float | None

    def met(self, runs: Sequence[Metrics]) -> bool:
        """Whether these very runs meet it."""
        values = self._values(runs)
        return bool(len(values) and values.mean() >= (self.days or 0) - _ROUNDING * bool(self.days))

    def assured(self, runs: Sequence[Metrics], risk: float, seeds: int | None = None) -> bool:
        """Whether a one-sided bound meets it, or would with this many seeds like these.

        It is Student's for a mean, and Clopper and Pearson's for a share of days.
        """
        if not len(values := self._values(runs)):
            return False
        count, mean = (seeds or len(runs)) * len(values) / len(runs), values.mean()
        if self.days is None:
            return bool(mean >= margin(values, 1 - 2 * risk, count) / math.sqrt(count))
        least = special().betaincinv(mean * count, (1 - mean) * count + 1, risk)
        return bool(mean and least >= self.days)

    def refuted(self, runs: Sequence[Metrics], risk: float) -> bool:
        """Whether the one-sided bound the other way misses it, so that chance is no excuse."""
        if not (count := len(values := self._values(runs))) or self.met(runs):
            return not count
        if self.days is None:
            return bool(count > 1 and -values.mean() > margin(values, 1 - 2 * risk) / count**0.5)
        most = special().betaincinv(values.sum() + 1, count - values.sum(), 1 - risk)
        return bool(most < self.days)

    def room(self, runs: Sequence[Metrics], caution: float = 0.0) -> float:
        """How far it is met, as a share of the bound, with so many deviations kept in hand."""
        slack = np.min([each.slack(runs) / (abs(each.bound) or 1) for each in self.targets], axis=0)
        if not len(slack := slack[~np.isnan(slack)]):
            return math.nan
        typical = slack.mean() if self.days is None else np.quantile(slack, 1 - self.days)
        return float(typical - caution * slack.std())

    def _values(self, runs: Sequence[Metrics]) -> np.ndarray:
        if self.days is not None:
            return days_met(self.targets, [run for run in runs if run.get(CR) is not None]) * 1.0
        slack = self.targets[0].slack(runs)
        return slack[~np.isnan(slack)]


def requirements(targets: Iterable[Target]) -> list[Requirement]:
    grouped: dict[object, Requirement] = {}
    for each in targets:
        grouped.setdefault(each.days or each, Requirement([], each.days)).targets.append(each)
    return list(grouped.values())


def days_met(targets: Iterable[Target], runs: Sequence[Metrics]) -> np.ndarray:
    """For each run, whether it is on the right side of every bound."""
    return np.all([target.slack(runs) >= 0 for target in targets], axis=0)


def completion_floor(
    targets: Iterable[Target], rate: float, whose: str
) -> tuple[list[Target], list[str]]:
    """A target for CR and a note on it, unless they have one: a little under this `rate`."""
    bounded = any((t.at_least and is_service(t.metric)) or t.metric == "cancelled" for t in targets)
    if bounded or math.isnan(rate):
        return [], []
    floor = Target(CR, True, math.floor(_SHARE_OF_RATE * rate * 1000) / 1000)
    return [floor], [
        f"{floor} was added ({_SHARE_OF_RATE:.0%} of {whose}), since dropping claims would lower "
        "any time or cost. State a target for CR to replace it."
    ]


def targets_text(targets: Sequence[Target]) -> str:
    parts = []
    for days in dict.fromkeys(each.days for each in targets):
        share = Fraction(days or 0).limit_denominator(1000)
        whole = 10 if 10 % share.denominator == 0 else share.denominator
        when = f"{share * whole} days in {whole}" if days else "the average day"
        parts.append(f"{' and '.join(str(t) for t in targets if t.days == days)} on {when}")
    return ", and ".join(parts)


def parse_targets(given: str | Iterable[str], known: Sequence[str] = ()) -> list[Target]:
    """`known` names more metrics. A share of days holds for what comes before it in its text."""
    texts = [given] if isinstance(given, str) else list(given)
    if not all(isinstance(text, str) and len(text) <= _LONGEST for text in texts):
        raise InputError(f"target: give short texts. {_ADVICE}")
    targets: list[Target] = []
    for text in texts:
        first = len(targets)
        for part in filter(None, map(str.strip, _SEPARATOR.split(text))):
            try:
                days = _DAYS.search(part)
                if bound := part[: days.start() if days else None].strip():
                    targets.append(_parse(bound, [*SERVICE, *SPENDING, *known]))
                if days:
                    first, share = first if targets[first:] else 0, _share_of(days)
                    targets[first:] = [t._replace(days=t.days or share) for t in targets[first:]]
            except InputError as error:
                raise InputError(f"target '{part}': {error}") from None
    if not targets:
        raise InputError(f"give a target. {_ADVICE}")
    return list(dict.fromkeys(targets))


def _share_of(days: re.Match[str]) -> float:
    share = float(days[3]) / 100 if days[3] else int(days[1]) / int(days[2])
    if not 0.5 <= share <= 0.99:
        raise InputError("the share of days should be from 1 in 2 to 99 in 100.")
    return share


def _parse(text: str, known: Sequence[str]) -> Target:
    if match := _WITHIN.fullmatch(text):
        seconds = parse_quantity(match[2], "duration")
        metric = within_key(seconds)
        target = Target(metric, True, read_amount(match[1], metric), seconds)
    elif match := _BOUND.fullmatch(text):
        name, at_least = metric_named(match[1], list(dict.fromkeys(known))), match[3][0] in ">≥"
        target = Target(name + (match[2] or ""), at_least, read_amount(match[4], name))
        if better_way(name) == (-1 if at_least else 1):
            raise InputError(f"a target for {name} is written with {'<=' if at_least else '>='}.")
    else:
        raise InputError(f"it cannot be read. {_ADVICE}")
    if better_way(target.metric) and min(target.bound, target.within or 0) < 0:
        raise InputError("it cannot be negative.")
    return target


def check_defined(
    targets: Iterable[Target], runs: Sequence[Metrics], option: str = "target"
) -> None:
    """Refuse a target whose metric these runs lack, though claims were delivered."""
    for metric in (target.metric for target in targets if not is_within(target.metric)):
        served = all(run.get(CR) for run in runs) and "[" not in metric
        absent = all(metric not in run for run in runs)
        if absent or (served and np.isnan(column(runs, metric)).all()):
            raise InputError(
                f"{option}: {metric} is undefined in this scenario, which lacks the promises, "
                "pay, priorities or types that it is about."
            )
