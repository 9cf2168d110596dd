"""Finding the fewest couriers that meet a service target, and confirming them on fresh seeds."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from ...errors import InputError
from ...results.metrics import Metrics
from ...scenario.checks import MOST_COURIERS
from ...scenario.loading import load_scenario
from ...scenario.scenario import Scenario
from ...statistics.intervals import check_confidence, estimate
from ...statistics.measures import CR, is_service, shown_metrics
from ...statistics.targets import Target, completion_floor, parse_targets, requirements
from ...units import DAY, HOUR, parse_quantity
from ..chance import notes_on, what_varies
from ..days import table_notes
from ..provenance import as_good_as, with_new_days
from ..runs.extra_metrics import read_metrics, within_measures
from ..runs.jobs import Setup
from ..runs.runner import How, Runner, seed_list
from ..variants import Variants
from .day_kinds import Kind, has_week, survey
from .findings import Staffing
from .fleets import Fleets, Week
from .judging import FEWEST_DAYS, Judge
from .result import Sizing
from .rostering import Roster, Shift, apportion, on_duty
from .searching import cheapest_shape, shapes, smallest, trimmed

_ROUGHLY, _CLOSELY = 0.02, 0.01
_USUAL_TRIALS = 100
_MOST_HOURS_PLANNED = 62 * 24
_NEW_DAYS = (
    "The plan is for days to come, so the calibration's new-days.toml stands in for the log's own "
    "days. To size one of those, add --set log.day=DATE."
)


def size(
    scenario: Scenario | str | Path,
    target: str | Iterable[str],
    dispatcher: Any = None,
    seeds: int = 10,
    *,
    plan: bool = True,
    shortest_shift: str = "3h",
    longest_shift: str = "8h",
    max_couriers: int | None = None,
    metrics: Any = (),
    confidence: float = 0.95,
    **how: Unpack[How],
) -> Sizing:
    """The smallest constant fleet, and a shift plan by weekday and hour, that meet `target`.

    A target reads like "CR >= 0.95 and 90% within 45min on 9 days in 10". The search starts on
    `seeds` days and adds more where it is in doubt. Its answers are confirmed on others.
    `metrics` and `how` are as for `compare`; a target may name your own metrics.
    """
    check_confidence(confidence)
    lengths = _shift_hours(shortest_shift, longest_shift)
    if not isinstance(seeds, int) or seeds < 2:
        raise InputError("seeds: sizing needs a count of at least 2, to see how much days differ.")
    seed_list(seeds, _USUAL_TRIALS)
    if max_couriers is not None and not 1 <= max_couriers <= MOST_COURIERS:
        raise InputError(f"max_couriers: {max_couriers} should be from 1 to {MOST_COURIERS:,}.")
    runner, (names, own) = Runner(**how), read_metrics(metrics)
    loaded = load_scenario(scenario)
    drawn = None if how.get("whole_log") else with_new_days(loaded)
    given = runner.load(drawn or loaded)
    if has_week(given) and (given.settings.horizon or given.settings.claims.until or 0) > 2 * DAY:
        given = given.with_overrides({"weekday": "monday"})  # Its weekdays are within each run.
    fleets = Fleets(given, runner.days_of)
    variants, days = Variants(fleets.base, own), fleets.days
    targets = parse_targets(target, variants.metric_names)
    variants.measures += within_measures(targets)
    setup = variants.setup({}, dispatcher)
    assert setup.contender

    within = [each.within for each in targets if each.within is not None]
    kinds, edges = survey(fleets.base, days, fleets.clock, max(seeds, 2 * FEWEST_DAYS), within)
    found = Sizing(
        scenario=given.name,
        dispatcher=setup.contender.name,
        targets=targets,
        confidence=confidence,
        kinds=kinds,
        edges=edges,
        clock=fleets.clock,
        days=days.labels if days else [],
        notes=[
            *[_NEW_DAYS] * bool(drawn),
            *(days.notes if days else ()),
            *table_notes(fleets.base, bool(days)),
        ],
    )
    floor, notes = completion_floor(targets, found.best_possible(CR), "the ceiling")
    found = replace(found, targets=[*floor, *targets], notes=[*found.notes, *notes])
    if kind := next((kind for kind in kinds if _out_of_reach(found, kind)), None):
        return replace(found, out_of_reach=kind)

    most = max_couriers or min(MOST_COURIERS, max(1000, math.ceil(50 * found.load.max())))
    judge = Judge(runner, setup, days, found.targets, seeds, 1 - confidence)
    with runner:
        constant = partial(fleets.constant, end=float(edges[-1]))

        def fleet_for(work: float) -> list[Metrics]:
            return judge.glance(constant(min(math.ceil(work * found.load.max()), most)), kinds[0])

        found = replace(found, asked=shown_metrics(names, fleet_for(1)))
        if not all(is_service(each.metric) for each in found.targets):
            lean, ample = fleet_for(0.5), fleet_for(4)
            judge.targets = [each for each in found.targets if _helped(each, lean, ample)]
        found = _with_fleet(found, judge, constant, most)
        if found.fleet is None:
            return found
        found = replace(found, varies="claims" if days else what_varies(found.fleet.scenario))
        notes = notes_on(found.varies, given)
        if plan and len(found.load) > _MOST_HOURS_PLANNED:
            notes.append(f"Shifts are planned for at most {_MOST_HOURS_PLANNED // 24} days.")
        elif plan:
            roster = Roster(edges, *lengths, given.settings.claims.until or math.inf)
            found = replace(found, plan=_plan(found, judge, fleets, roster))
            if found.plan is None:
                notes.append("No shift plan was found that meets the target. Allow other lengths.")
        # A calibration's other settings may need other fleets.
        for label, other in as_good_as(given).items():
            own_fleets = Fleets(other, runner.days_of)
            played = Variants(own_fleets.base, variants.measures).setup({}, dispatcher)
            alike = Judge(runner, played, own_fleets.days, judge.targets, seeds, 1 - confidence)
            constant = partial(own_fleets.constant, end=float(edges[-1]))
            fleet = _with_fleet(replace(found, fleet=None), alike, constant, most).fleet
            found.fleets_alike[label] = fleet.couriers if fleet and fleet.confirmed else None
        today = _as_given(runner, setup._replace(scenario=given), found)
    return replace(found, today=today, runs=runner.asked, notes=[*found.notes, *notes])


def _with_fleet(found: Sizing, judge: Judge, constant: partial[Scenario], most: int) -> Sizing:
    """It is searched for on the busiest kind of day, and confirmed on all."""
    tried: dict[int, list[Metrics]] = {}

    def will_do(look: Any, count: int) -> bool:
        tried[count] = look(constant(count), found.kinds[0])
        return judge.promising(tried[count])

    guess = math.ceil(found.load.max())
    guess = smallest(partial(will_do, judge.glance), guess, most, tolerance=_ROUGHLY) or most
    count = smallest(partial(will_do, judge.study), guess, most, _ROUGHLY)
    found = replace(found, tried=dict(sorted(tried.items())))
    if count is None:
        return found

    def enlarged(_: list[Kind], attempt: int) -> Scenario:
        return constant(min(count + _step(count, 0.005) * (2**attempt - 1), most))

    outcome = judge.confirm(enlarged, found.kinds)
    spec = outcome.scenario.settings.couriers
    all_day = [Shift(0.0, found.edges[-1], spec.count or sum(s.count for s in spec.shifts or []))]
    return replace(found, fleet=Staffing(*outcome, week=dict.fromkeys(found.kinds, all_day)))


def _plan(found: Sizing, judge: Judge, fleets: Fleets, roster: Roster) -> Staffing | None:
    """The profile that is cheapest on the busiest kind of day is scaled to each of the others."""
    assert found.fleet

    def will_do(look: Any, kind: Kind, shifts: list[Shift]) -> bool:
        return judge.promising(look(fleets.planned({kind: shifts}), kind))

    def settled(kind: Kind, shape: np.ndarray, guess: float, step: float) -> np.ndarray | None:
        def passes(total: int) -> bool:
            return will_do(judge.study, kind, roster.cover(apportion(shape, total)))

        most = math.ceil(8 * guess)
        total = smallest(passes, round(guess), most, step, _CLOSELY)
        return None if total is None else apportion(shape, total)

    busiest = found.kinds[0]
    roughly = partial(will_do, judge.glance, busiest)
    if (cheapest := cheapest_shape(roughly, roster, busiest.load, found.fleet.couriers)) is None:
        return None
    best, first = cheapest
    first = trimmed(roughly, roster, busiest.load, first)
    wanted, scale = {}, 0.0
    for kind in found.kinds:
        shape = shapes(kind.load)[best]
        guess = first.sum() if kind is busiest else scale * shape.sum()
        hours = settled(kind, first if kind is busiest else shape, guess, 2 * _ROUGHLY)
        if hours is None:
            return None
        wanted[kind], scale = hours, hours.sum() / shape.sum()

    week: Week = {kind: roster.cover(hours) for kind, hours in wanted.items()}

    def enlarged(weak: list[Kind], attempt: int) -> Scenario:
        for kind in weak:
            hours = on_duty(week[kind], roster.edges)
            more = _step(hours.sum(), _CLOSELY) * 2 ** (attempt - 1)
            week[kind] = roster.cover(hours + apportion(wanted[kind], more))
        return fleets.planned(week)

    return Staffing(*judge.confirm(enlarged, found.kinds), week=week)


def _step(size: float, share: float) -> int:
    return max(1, round(size * share))


def _helped(target: Target, lean: list[Metrics], ample: list[Metrics]) -> bool:
    """Whether more couriers bring it nearer. The others, such as a budget, are only checked."""
    before, after = (estimate(target.slack(runs), 0.5).mean for runs in (lean, ample))
    return is_service(target.metric) or after > before


def _out_of_reach(found: Sizing, kind: Kind) -> bool:
    """Only shares of all claims have a ceiling: dropping claims lowers any time."""
    shares = [each for each in found.targets if each.at_least and each.metric in kind.ceiling[0]]
    risk = (1 - found.confidence) / len(found.kinds)
    return not kind.load.any() or any(r.refuted(kind.ceiling, risk) for r in requirements(shares))


def _as_given(runner: Runner, setup: Setup, found: Sizing) -> list[Metrics]:
    """The scenario's own couriers on the first of the same fresh days; none if a run fails."""
    seeds, period = list(found.answers.values())[-1].seeds, found.kinds[0].period
    days = runner.days_of(setup.scenario) if found.days else None
    if found.days and (days is None or days.labels != found.days):
        return []
    count = math.ceil(2 * FEWEST_DAYS / period) * period
    (outcomes,) = runner.run([setup._replace(days=days)], seeds[:count])
    return [] if any(error for _, error in outcomes) else [metrics for metrics, _ in outcomes]


def _shift_hours(shortest: str, longest: str) -> tuple[int, int]:
    low, high = (parse_quantity(text, "duration") / HOUR for text in (shortest, longest))
    if not (low.is_integer() and high.is_integer() and 1 <= low <= high <= 24):
        raise InputError(
            f"shifts from {shortest} to {longest}: give whole hours from 1h to 24h, the shortest "
            "no longer than the longest."
        )
    return int(low), int(high)
