"""The data that the page's replay plays, as compressed JSON columns."""

import base64
import gzip
import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..model import Columns
from ..plots.activity import activities
from ..plots.arrays import arrays_of
from ..plots.clock import Window, day_name, names_days
from ..plots.phases import PHASES, journeys
from ..plots.spans import Spans, joined
from ..plots.tracks import Bounds, bounds_of, crossing_seconds, streets_within, tracks_of
from ..results.metrics import Period, courier_totals
from ..results.money import Terms
from ..results.result import Result
from ..scenario.schema.money import PAY_RATES
from .coverage import MOST_LISTED, Coverage, Rows, slow_from, worst_claims

_MOST_STREET_POINTS = 600_000
_CLAIM_TIMES = (
    *("created", "assigned", "last_assigned", "picked_up", "delivered", "cancelled", "ended"),
    *("ready", "promised"),
)
_CLAIM_PLACES = ("source_x", "source_y", "destination_x", "destination_y")
_COURIER_TOTALS = ("delivered", "distance", "on_duty", "busy", "overtime")


def replay_data(results: Sequence[Result], coverage: Coverage, rows: Sequence[Rows]) -> str:
    boxes = np.array([bounds_of(result) for result in results])
    bounds = Bounds(*np.where([True, False, True, False], boxes.min(0), boxes.max(0)).tolist())
    digits = 5 - math.ceil(math.log10(bounds.side))
    digits = max(digits, 0 if results[0].streets is not None else 1)
    info = max((result.info for result in results), key=lambda info: info.end)
    street_x, street_y = streets_within(results[0], bounds)
    # Of a huge network, the page draws the streets that were driven.
    too_many = len(street_x) > _MOST_STREET_POINTS
    data = {
        # Rounded like the times of events, or the last of those could fall after the end.
        **_lists(coverage.window._asdict(), 1),
        "clock": info.clock,
        "clockChanges": info.clock_changes,
        "firstDay": day_name(info, 0) if names_days(info) else None,
        "crossing": crossing_seconds(results[0], bounds),
        "bounds": bounds._asdict(),
        "streets": None if too_many else _lists({"x": street_x, "y": street_y}, digits),
        "phases": [phase._asdict() for phase in PHASES.values()],
        "runs": [_run(*pair, coverage, digits) for pair in zip(results, rows, strict=True)],
    }
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), 5, mtime=0)).decode()


def _run(result: Result, rows: Rows, coverage: Coverage, digits: int) -> dict[str, Any]:
    """Claims and couriers are renumbered. Tracks, states and legs go by courier, then time."""
    arrays, doing = arrays_of(result), activities(result)
    claim_number, courier_number = _numbering(rows.claims), _numbering(rows.couriers)

    def by_courier(couriers: np.ndarray) -> dict[str, list[int]]:
        return {"first": np.searchsorted(couriers, np.arange(rows.couriers.sum() + 1)).tolist()}

    worked = rows.couriers[arrays.shifts["courier"]] & ~arrays.shifts["no_show"]
    tracks = tracks_of(result, coverage.window)
    points = _pick(tracks._asdict(), rows.couriers[tracks.courier], *tracks._fields)
    legs = _pick(arrays.legs, rows.legs, "kind", "served", "departed", "finished")
    parts = [one.spans.within(*coverage.window).renumbered(courier_number) for one in doing]
    spans = joined(Spans(*np.empty((3, 0), int)), *parts)
    activity = np.repeat(np.arange(len(parts)), [len(part.who) for part in parts])
    order = np.lexsort((spans.start, spans.who))
    states = {"start": spans.start[order], "end": spans.end[order], "activity": activity[order]}
    return {
        "end": np.round(result.info.end, 1),
        "whole": coverage.is_whole(result),
        "activities": [{"label": one.name, "colour": one.colour} for one in doing],
        "kinds": arrays.kinds,
        "worst": {
            outcome: {"total": len(ranking), "rows": claim_number[ranking[:MOST_LISTED]].tolist()}
            for outcome, ranking in worst_claims(result).items()
        },
        "claims": _claims(result, rows, digits)
        | _references("courier", result.claims, arrays.claims, rows.claims, courier_number),
        "couriers": _texts(result.couriers, rows.couriers, "id", "type")
        | _lists(_pick(_totals(result, coverage.window), rows.couriers, *_COURIER_TOTALS), 1),
        "shifts": by_courier(courier_number[arrays.shifts["courier"][worked]])
        | _lists(_pick(arrays.shifts, worked, "start", "end"), 1),
        "track": by_courier(courier_number[points.pop("courier")])
        | _lists({"time": points.pop("time")}, 2)
        | _lists(points, digits),
        "states": by_courier(spans.who[order]) | _lists(states, 1),
        "legs": by_courier(courier_number[arrays.legs["courier"][rows.legs]])
        | _lists(legs, 1)
        | _references("claim", result.legs, arrays.legs, rows.legs, claim_number),
    }


def _claims(result: Result, rows: Rows, digits: int) -> dict[str, Any]:
    journey = journeys(result)
    claims = arrays_of(result).claims | {"reached": journey.source_reached, "played": rows.played}
    numbers = ("reached", "played", "moves", "refusals", "trip", *{"row"} & claims.keys())
    if "deliver_after" in claims:
        claims["slow_from"], numbers = slow_from(claims), (*numbers, "deliver_after", "slow_from")
    seconds = _lists(_pick(journey.seconds, rows.claims, *PHASES), 1)
    return (
        _texts(result.claims, rows.claims, "id", "status", "reason")
        | _lists(_pick(claims, rows.claims, *_CLAIM_TIMES, *numbers), 1)
        | _lists(_pick(claims, rows.claims, *_CLAIM_PLACES), digits)
        | {"seconds": list(seconds.values())}
    )


def _totals(result: Result, window: Window) -> Columns:
    """Each courier's work in the replay's period, which is what their history shows."""
    claims, couriers, legs, shifts, _ = arrays_of(result)
    period = Period(window.start, min(window.end, result.info.end), by_horizon=True)
    so_far = _pick(claims, claims["delivered"] <= period.end, "courier", "delivered")
    unpaid = dict.fromkeys(PAY_RATES, np.zeros(1))
    return courier_totals(so_far, couriers | unpaid, legs, period, Terms(), shifts)


def _references(
    name: str, table: pd.DataFrame, columns: Columns, rows: np.ndarray, numbers: np.ndarray
) -> dict[str, Any]:
    """A column of new numbers, and one with the ids of those that the replay lacks."""
    known = numbers[columns[name][rows]]
    ids = table[name][rows].where(known < 0).fillna("")
    return {name: known.tolist(), f"{name}_id": ids.tolist()}


def _numbering(kept: np.ndarray) -> np.ndarray:
    """New numbers for the rows kept, and -1 for the others and for row -1."""
    return np.append(np.where(kept, kept.cumsum() - 1, -1), -1)


def _pick(table: Columns, rows: np.ndarray, *names: str) -> Columns:
    return {name: table[name][rows] for name in names}


def _lists(table: Columns, digits: int) -> dict[str, Any]:
    """Rounded, and with null for NaN and infinity, which JSON lacks."""
    return {
        name: np.ma.masked_invalid(np.round(values + 0, digits)).tolist()
        for name, values in table.items()
    }


def _texts(table: pd.DataFrame, rows: np.ndarray, *names: str) -> dict[str, Any]:
    return {name: table[name][rows].fillna("").tolist() for name in names}
