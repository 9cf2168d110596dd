"""Phrases that all experiments use."""

import inspect
from collections.abc import Sequence

from ..registry import BUILT_IN
from ..results.metrics import Metrics
from ..scenario.specs import parse_spec
from ..statistics.measures import label_of

_METRICS = {
    "CR": "Completion rate, the share of claims delivered.",
    "CTD": "Click-to-delivery, their mean time from creation to delivery.",
}
_LACKING = {
    "late_share": "lateness needs promised times",
    "cost_per_delivery": "cost needs couriers.pay",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def level_of(confidence: float, seeds: int) -> str:
    return f", with {confidence * 100:g}% intervals" if seeds > 1 else ", so without intervals"


def sample_of(seeds: int, days: Sequence[str], confidence: float) -> str:
    sample = f"{counted(seeds, 'day')} of the log" if days else counted(seeds, "seed")
    return sample + level_of(confidence, seeds)


def about(dispatcher: object) -> str:
    """What a dispatcher is, in a line."""
    if not isinstance(dispatcher, str):
        own = inspect.cleandoc(getattr(dispatcher, "__doc__", None) or "").partition("\n")[0]
        return own or "Your own dispatcher."
    built_in = BUILT_IN.get(parse_spec(dispatcher).target)
    return built_in.summary if built_in else "Your own dispatcher."


def terms(more: dict[str, str]) -> dict[str, str]:
    return more | {name: meaning for name, meaning in _METRICS.items() if name not in more}


def undefined_note(runs: Sequence[Metrics], metric: str) -> list[str]:
    missing = sum(bool(run) and run.get(metric) is None for run in runs)
    note = f"{label_of(metric)} is undefined in {counted(missing, 'run')}, left out of its figures."
    return [note] if missing else []


def lacking_note(shown: Sequence[str]) -> list[str]:
    lacking = listed([why for metric, why in _LACKING.items() if metric not in shown])
    return [f"A part of the price is not shown: {lacking}."] if lacking else []
