"""A sizing as plain text."""

from ...results.summary import aligned, printable
from ...statistics.measures import CR, column, label_of, show_estimate
from ...units import DAY, HOUR, format_clock
from ..wording import counted
from .findings import Findings

_MOST_SHIFTS_SHOWN = 60


def describe(found: Findings) -> str:
    wanted = " and ".join(map(str, found.targets))
    title = printable(f"{found.scenario} with {found.dispatcher}, for {wanted} on the average day")
    parts = [found.obstacle or aligned(_table(found)), _shift_table(found)]
    notes = "\n".join(f"Note: {printable(note)}" for note in [*_cautions(found), *found.notes])
    return "\n\n".join(filter(None, [title, *parts, notes]))


def _table(found: Findings) -> list[tuple[str, ...]]:
    labels = ["", "Couriers", "Most on duty", "Courier hours", *map(label_of, found.shown)]
    columns = [[*labels, "Days that met it", f"Confirmed at {found.confidence * 100:g}%"]]
    for name, each in found.answers.items():
        amounts = each.couriers, each.on_duty(found.edges).max(), each.courier_hours
        columns.append(
            [
                "Smallest fleet" if name == "fleet" else "Shift plan",
                *(f"{amount:,.0f}" for amount in amounts),
                *(show_estimate(found.mean(each.values, m), m) for m in found.shown),
                f"{found.days_met(each)} of {len(each.seeds)}",
                f"{'yes' if each.confirmed else 'NO'}, seeds {each.seeds[0]}-{each.seeds[-1]}",
            ]
        )
    return list(zip(*columns, strict=True))


def _shift_table(found: Findings) -> str:
    if found.plan is None:
        return ""
    shifts: dict[tuple[float, float], list[tuple[int, str | None]]] = {}
    for start, length, count, kind in found.plan.rows:
        shifts.setdefault((start, length), []).append((count, kind))
    rows = [("Shift", "Hours", "Couriers")]
    for (start, length), groups in list(shifts.items())[:_MOST_SHIFTS_SHOWN]:
        begins = found.clock + start
        day = f"day {int(begins // DAY) + 1}, " if found.edges[-1] > DAY else ""
        span = f"{day}{format_clock(begins)}-{format_clock(begins + length)}"
        who = ", ".join(printable(f"{count:,} {kind or ''}".strip()) for count, kind in groups)
        rows.append((span, f"{length / HOUR:.3g}", who))
    hidden = len(shifts) - _MOST_SHIFTS_SHOWN
    return aligned(rows, 3) + (f"\n  and {counted(hidden, 'more shift')}" if hidden > 0 else "")


def _cautions(found: Findings) -> list[str]:
    cautions = []
    for name, each in found.answers.items():
        if not each.confirmed:
            cautions.append(
                f"The {name} is not confirmed: it fell short on fresh seeds {each.attempts} "
                "times, even with more couriers. The target is at the edge of what can be done."
            )
        elif each.attempts > 1:
            cautions.append(f"The search's {name} was enlarged until fresh seeds confirmed it.")
    only_completion = all(target.metric == CR for target in found.targets)
    if only_completion and found.fleet and not column(found.fleet.values, "cancelled").any():
        cautions.append(
            "No claim cancelled, so CR alone allows any delay. Add a target for time, such as "
            '"90% within 45min".'
        )
    return cautions
