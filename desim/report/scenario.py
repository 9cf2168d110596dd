"""The scenario, as the page describes it. Reports get forwarded, so files go by name alone."""

from pathlib import Path

import pandas as pd
import tomli_w

from ..plots.clock import round_duration
from ..results.result import Result
from ..scenario.parsing import with_paths
from ..scenario.schema import Settings


def facts_of(result: Result) -> dict[str, str]:
    settings, couriers = result.settings, result.couriers
    tick = settings.dispatch_interval
    facts = {
        "Dispatch": "On arrival" if isinstance(tick, str) else f"Every {round_duration(tick)}",
        "Horizon": round_duration(settings.horizon) if settings.horizon else "Until all is settled",
        "Travel": _ground(result),
    }
    if result.info.processes:
        facts["Processes"] = ", ".join(result.info.processes)
    if len(couriers):
        facts["Open claims per courier"] = _spread(couriers["max_claims"])
    if (
        len(couriers)
        and (result.streets is None or settings.travel.aisles)
        and not settings.travel.stated
    ):
        facts["Speed"] = f"{_spread(3.6 * couriers['speed'])} km/h"
    return facts


def settings_text(settings: Settings) -> str:
    keys = settings.model_dump(mode="json", exclude_none=True)
    return tomli_w.dumps(with_paths(keys, lambda path: path.name))


def _ground(result: Result) -> str:
    travel = result.settings.travel
    if result.streets is not None:
        return "Aisles" if travel.aisles else f"Streets {Path(travel.network or '').name}"
    if travel.stated:
        return f"Matrix {Path(travel.matrix.file or '').name}" if travel.matrix else "A function"
    lines = f"{travel.metric.capitalize()} distance"
    return lines if travel.detour == 1 else f"{lines} × {travel.detour:g}"


def _spread(values: pd.Series) -> str:
    return " to ".join(dict.fromkeys(f"{round(end, 1):,g}" for end in (values.min(), values.max())))
