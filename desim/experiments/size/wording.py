"""A sizing in words and tables."""

import math

import numpy as np

from ...results.metrics import Metrics
from ...statistics.measures import CR, column, label_of, show, show_estimate, with_price
from ...statistics.targets import days_met, targets_text
from ...units import DAY, HOUR, format_clock
from ..account import Account, Cell, Table
from ..chance import repeats
from ..phrases import about, counted, level_of, listed, terms
from ..provenance import doubt_of, span_of
from .findings import Findings, Staffing

_MOST_SHIFTS_SHOWN = 60
_SPENDING = ("courier_hours", "cost")
_NAMES = {"fleet": "Smallest fleet", "plan": "Shift plan"}
_MEANINGS = {
    "As given": "The scenario's own couriers, on the first of the same days.",
    _NAMES["fleet"]: "The same number on duty from the start of the run to its end.",
}


def account_of(found: Findings) -> Account:
    title = f"{found.scenario} with {found.dispatcher}, for {targets_text(found.targets)}"
    if found.fleet is None:
        return Account(title, "", [obstacle_of(found)], [], notes=found.notes)
    tables = [_answers(found)]
    if found.plan and found.week:
        tables += [_weekdays(found, found.plan), _hours(found, found.plan)]
    elif found.plan:
        tables.append(_shifts(found, found.plan))
    level = level_of(found.confidence, 1 if repeats(found.fleet.values) else 2)
    meanings = {name: meaning for name, meaning in _MEANINGS.items() if name in tables[0].rows[0]}
    return Account(
        title,
        f"{counted(found.runs, 'run')} in all. The figures are of {_sample(found)}{level}.",
        [_lead(found), *_range(found)],
        tables,
        terms({found.dispatcher: about(found.dispatcher)} | meanings),
        notes=[*_cautions(found), *found.notes],
    )


def obstacle_of(found: Findings) -> str:
    """Why there is no fleet."""
    kind, most = found.out_of_reach or found.kinds[0], max(found.tried, default=0)
    runs = kind.ceiling if found.out_of_reach else found.tried[most]
    metrics = dict.fromkeys(each.metric for each in found.targets if each.metric in runs[0])
    means = (f"{label_of(m)} is {show(found.mean(runs, m).mean, m)}" for m in metrics or [CR])
    reached = f"{listed(list(means))} on average{f' on {kind.name}' if kind.name else ''}"
    if any(each.days for each in found.targets) and metrics:
        known = [each for each in found.targets if each.metric in metrics]
        reached += f", and {days_met(known, runs).sum():,} of {len(runs):,} days meet it"
    if found.out_of_reach:
        return (
            f"No fleet can meet the target. Even with a courier at every source, {reached}. "
            "Relax the target, or change the speeds, the dispatch interval or the horizon."
        )
    return (
        f"No fleet of up to {most:,} couriers meets the target with this dispatcher. With "
        f"{most:,}, {reached}. Relax the target, or try another dispatcher or more couriers."
    )


def _lead(found: Findings) -> str:
    assert found.fleet
    best, span = found.plan or found.fleet, " a week" if found.week else " a day" * bool(found.days)
    hours, cost = (found.total(best, name) for name in ("courier_hours", "cost"))
    amount = f"{hours:,.0f} courier hours{span}"
    amount += "" if math.isnan(cost) else f", at a cost of {cost:,.0f}"
    peak = max(best.on_duty(found.edges, kind).max() for kind in found.kinds)
    sentences = [f"The smallest fleet is {counted(found.fleet.couriers, 'courier')}: {amount}."]
    if found.plan:
        sentences = [f"The shift plan takes {amount}, with up to {peak:,} on duty at once."]
    if not repeats(best.values):
        sentences.append(f"It met the target on {_met(found, best.values)} {_sample(found)}.")
    if not best.confirmed:
        sentences.append(
            f"It is not confirmed, though couriers were added {best.attempts - 1} times: the "
            "target is at the edge of what can be done."
        )
    elif missed := found.missed(best):
        sentences.append(
            f"The targets conflict: it misses {targets_text(missed)}, and fewer couriers would "
            "miss the others."
        )
    if found.plan:
        all_day = found.total(found.fleet, "courier_hours")
        sentences.append(
            f"A constant fleet would need {counted(found.fleet.couriers, 'courier')} and "
            f"{all_day:,.0f} hours."
        )
    return " ".join(sentences)


def _range(found: Findings) -> list[str]:
    if not (found.fleet and (others := found.fleets_alike)):
        return []
    counts = [found.fleet.couriers, *filter(None, others.values())]
    text = f"{doubt_of(len(others))} the smallest fleet is {span_of(counts, '{:,}'.format)}."
    if none := [label for label, count in others.items() if count is None]:
        text += f" With {listed(none)}, no fleet meets the target."
    return [text]


def _sample(found: Findings) -> str:
    if found.days:
        return "days of the log"
    return "fresh days" if found.varies == "claims" else "fresh runs of one day"


def _met(found: Findings, runs: list[Metrics]) -> str:
    runs = [run for run in runs[: 1 if repeats(runs) else None] if run.get(CR) is not None]
    return f"{days_met(found.targets, runs).sum():,} of {len(runs):,}"


def _figures(found: Findings, runs: list[Metrics], metrics: list[str]) -> list[str]:
    def figure(metric: str) -> str:
        mean = found.mean(runs, metric)
        return f"{mean.mean:,.0f}" if metric in _SPENDING else show_estimate(mean, metric)

    return [*map(figure, metrics), _met(found, runs)]


def _spending(found: Findings) -> list[str]:
    assert found.fleet
    return [name for name in _SPENDING if any(run.get(name) for run in found.fleet.values)]


def _answers(found: Findings) -> Table:
    assert found.fleet
    metrics = with_price([*_spending(found), *found.shown], found.fleet.values)
    columns = [
        ["", "Couriers, at most", "On duty at once", *map(label_of, metrics), "Days that met it"]
    ]
    columns[0].append("Holds on these days" if found.days else "Confirmed")
    if found.today:
        couriers = f"{column(found.today, 'couriers').max():,.0f}"
        columns.append(["As given", couriers, "", *_figures(found, found.today, metrics), ""])
    for name, each in found.answers.items():
        peak = max(each.on_duty(found.edges, kind).max() for kind in found.kinds)
        sure = "yes" if each.confirmed and not found.missed(each) else "NO"
        sure += "" if found.days else f", seeds {each.seeds[0]}-{each.seeds[-1]}"
        figures = _figures(found, each.values, metrics)
        columns.append([_NAMES[name], f"{each.couriers:,}", f"{peak:,}", *figures, sure])
    heading = "A day, on average" if found.week or found.days else ""
    return Table("means", heading, list(map(list, zip(*columns, strict=True))))


def _weekdays(found: Findings, plan: Staffing) -> Table:
    shown = list(dict.fromkeys([*_spending(found), *found.shown]))
    rows: list[list[Cell]] = [["", "Shifts", *map(label_of, shown), "Days that met it"]]
    for kind in found.week:
        runs, count = plan.values_of(kind), sum(shift.couriers for shift in plan.week[kind])
        rows.append([kind.name, f"{count:,}", *_figures(found, runs, shown)])
    return Table("weekdays", "The plan by weekday", rows)


def _hours(found: Findings, plan: Staffing) -> Table:
    counts = np.column_stack([plan.on_duty(found.edges, kind) for kind in found.week])
    rows: list[list[Cell]] = [["From", *(kind.name for kind in found.week)]]
    for start, row in zip(found.clock + found.edges, counts, strict=False):
        if row.any():
            rows.append([format_clock(start), *(f"{count:,}" for count in row)])
    return Table("hours", "Couriers on duty", rows)


def _shifts(found: Findings, plan: Staffing) -> Table:
    shifts: dict[tuple[float, float], list[str]] = {}
    for row in plan.rows:
        who = f"{row['count']:,} {row['type'] or ''}".strip()
        shifts.setdefault((row["start"], row["length"]), []).append(who)
    rows: list[list[Cell]] = [["Shift", "Hours", "Couriers"]]
    for (start, length), groups in list(shifts.items())[:_MOST_SHIFTS_SHOWN]:
        begins = start + (0 if found.days else found.clock)
        day = f"day {int(begins // DAY) + 1}, " if found.edges[-1] > DAY else ""
        span = f"{day}{format_clock(begins)}-{format_clock(begins + length)}"
        rows.append([span, f"{length / HOUR:.3g}", ", ".join(groups)])
    part = f", the first {len(rows) - 1} of {len(shifts):,}" * (len(shifts) >= len(rows))
    return Table("shifts", f"The shifts{part}", rows)


def _cautions(found: Findings) -> list[str]:
    assert found.fleet
    cautions = []
    if found.days:
        alike = min(len(kind.turns) for kind in found.kinds)
        cautions.append(
            f"The answers are fitted to these very days, with as few as {alike:,} of a kind, and "
            f"about 1 new day in {alike + 1:,} is harder than all of so many. For days to come, "
            "size the model that `desim calibrate` makes of the log."
        )
    if found.varies != "claims" and any(target.days for target in found.targets):
        cautions.append("A share of days needs days that differ, and this scenario has only one.")
    if "cost" not in _spending(found):
        cautions.append("The cost is not shown: it needs couriers.pay.")
    only_completion = all(target.metric == CR for target in found.targets)
    if only_completion and not column(found.fleet.values, "cancelled").any():
        cautions.append(
            "No claim cancelled, so CR alone allows any delay. Add a target for time, such as "
            '"90% within 45min".'
        )
    return cautions
