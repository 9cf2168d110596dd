"""A run's main figures as plain text."""

import re
from collections.abc import Callable

from ..display import aligned, distance, duration, printable
from .contents import Contents
from .metrics import Metrics

_SPLIT = re.compile(r"\w+\[(priority|type)=(.*)\]", re.DOTALL)
_UNDEFINED = "-"


_count, _share, _amount = "{:,.0f}".format, "{:.1%}".format, "{:,.2f}".format
_ROWS: dict[str, tuple[str, Callable[[float], str]]] = {
    "completion_rate": ("Completion rate (CR)", _share),
    "lost_share": ("Lost demand, counted in CR", _share),
    "click_to_delivery_s": ("Click-to-delivery (CTD)", duration),
    "click_to_delivery_p50_s": ("  median", duration),
    "click_to_delivery_p95_s": ("  95th percentile", duration),
    "preparation_s": ("  mean until ready", duration),
    "ready_to_pickup_s": ("  mean from ready to pickup", duration),
    "time_aboard_s": ("  mean aboard", duration),
    "in_window_share": ("Scheduled, and inside the window", _share),
    "late_share": ("Later than promised", _share),
    "claims": ("Claims", _count),
    "scheduled": ("  scheduled, so not in CTD", _count),
    "delivered": ("Delivered", _count),
    "cancelled": ("Cancelled", _count),
    "rejected": ("  rejected", _count),
    "in_progress": ("In progress at the end", _count),
    "waiting": ("Waiting at the end", _count),
    "time_to_assignment_s": ("Time to assignment", duration),
    "wait_for_courier_s": ("  of it, after being ready", duration),
    "arrival_distance_m": ("Arrival distance", distance),
    "batch_size": ("Claims per batch", _amount),
    "couriers": ("Couriers", _count),
    "utilisation": ("Utilisation", _share),
    "distance_per_delivery_m": ("Distance per delivery", distance),
    "total_waiting_s": ("From creation to pickup in all", duration),
    "charging_s": ("Charging in all", duration),
    "charger_queue_s": ("Queueing to charge in all", duration),
    "congestion_delay_s": ("Lost to congestion in all", duration),
    "overtime_s": ("Overtime in all", duration),
    "paused_s": ("Paused in all", duration),
    "on_break_s": ("On breaks in all", duration),
    "cost_per_delivery": ("Cost per delivery", _amount),
    "priced_cost": ("Cost at your prices", _amount),
    "margin": ("Margin", _amount),
    "revenue": ("  revenue", _amount),
    "cost": ("  less couriers' pay", _amount),
    "other_costs": ("  less other costs", _amount),
}
_ALWAYS = ("completion_rate", "click_to_delivery_s")
_HEADLINE = (
    *(*_ALWAYS, "lost_share", "margin", "click_to_delivery_p95_s", "late_share"),
    *("claims", "couriers", "utilisation"),
)
_IF_PREPARED = ("preparation_s", "ready_to_pickup_s", "time_aboard_s", "wait_for_courier_s")
_IF_ANY = (
    "lost_share",
    "cancelled",
    "rejected",
    "in_progress",
    "waiting",
    "overtime_s",
    "paused_s",
)
_SPLITS = {
    "priority": {
        "claims": "Claims",
        "completion_rate": "CR",
        "click_to_delivery_s": "CTD",
        "click_to_delivery_p95_s": "95th",
        "late_share": "Late",
    },
    "type": {
        "couriers": "Couriers",
        "delivered": "Delivered",
        "click_to_delivery_s": "CTD",
        "utilisation": "Utilisation",
        "cost_per_delivery": "Cost each",
    },
}


def title_of(result: Contents) -> str:
    info = result.info
    actors = " and ".join(filter(None, [info.dispatcher, ", ".join(info.processes)]))
    title = f"{info.scenario} with {actors}, seed {info.seed}: {duration(info.end)}"
    if info.started:
        title += f" from {info.started[:16].replace('T', ' ')}"
    if result.settings.warm_up:
        title += f", of which the first {duration(result.settings.warm_up)} are not measured"
    return title


def summarise(result: Contents) -> str:
    parts = [printable(title_of(result)), *map(aligned, summary_tables(result))]
    parts.append("\n".join(f"Note: {printable(note)}" for note in result.info.notes))
    return "\n\n".join(filter(None, parts))


def summary_tables(result: Contents) -> list[list[tuple[str, ...]]]:
    """The main figures as labels and values, then tables whose first row is their heading."""
    metrics, unserved = result.metrics, result.info.unserved
    main: list[tuple[str, ...]] = [
        (label, figure_of(name, metrics.get(name)))
        for name, (label, _) in _ROWS.items()
        if is_shown(name, metrics)
    ]
    tables = [main, *(_split(metrics, by) for by in _SPLITS)]
    if unserved:
        reasons = [(why.replace("_", " "), _count(n)) for why, n in unserved.items()]
        tables.append([("Not delivered", "Claims"), *reasons])
    return [table for table in tables if table]


def headline(metrics: Metrics) -> list[tuple[str, str]]:
    shown = (name for name in _HEADLINE if is_shown(name, metrics))
    return [(_ROWS[name][0], figure_of(name, metrics.get(name))) for name in shown]


def is_shown(name: str, metrics: Metrics) -> bool:
    if name == "cost" and "margin" not in metrics:
        return False
    if name in _IF_PREPARED:
        return bool(metrics.get("preparation_s"))
    return name in _ALWAYS or metrics.get(name) not in (None, 0 if name in _IF_ANY else None)


def _split(metrics: Metrics, by: str) -> list[tuple[str, ...]]:
    matches = filter(None, map(_SPLIT.fullmatch, metrics))
    groups = list(dict.fromkeys(match[2] for match in matches if match[1] == by))
    columns = [[by.capitalize(), *map(printable, groups)]]
    for name, heading in _SPLITS[by].items():
        values = [metrics.get(f"{name}[{by}={group}]") for group in groups]
        if name in _ALWAYS or any(value is not None for value in values):
            columns.append([heading, *(figure_of(name, value) for value in values)])
    return list(zip(*columns, strict=True)) if groups else []


def figure_of(name: str, value: float | None) -> str:
    return _UNDEFINED if value is None else _ROWS[name][1](value)
