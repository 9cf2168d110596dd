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
from ..plots.clock import day_name
from ..plots.phases import PHASES, journeys
from ..plots.spans import Spans, joined
from ..plots.tracks import Bounds, bounds_of, crossing_seconds, streets_within, tracks_of
from ..results.result import Result
from ..units import DAY
from .coverage import Coverage

_MOST_STREET_POINTS = 600_000
_CLAIM_TIMES = (
    *("created", "assigned", "last_assigned", "picked_up", "delivered", "cancelled", "ended"),
    *("ready", "promised"),
)
_CLAIM_PLACES = ("source_x", "source_y", "destination_x", "destination_y")
_COURIER_FACTS = ("start", "end", "delivered", "distance", "on_duty", "busy", "overtime")


def replay_data(results: Sequence[Result], coverage: Coverage) -> str:
    boxes = np.array([bounds_of(result) for result in results])
    bounds = Bounds(*np.where([True, False, True, False], boxes.min(0), boxes.max(0)).tolist())
    digits = 5 - math.ceil(math.log10(bounds.side))
    digits = max(digits, 0 if results[0].streets is not None else 1)
    info, (start, end) = results[0].info, coverage.window
    days = range(int((start + info.clock) // DAY), int((end + 1 + info.clock) // DAY) + 1)
    street_x, street_y = streets_within(results[0], bounds)
    # Of a huge network, the page draws the streets that were driven.
    too_many = len(street_x) > _MOST_STREET_POINTS
    data = {
        "start": start,
        "end": end,
        "clock": info.clock,
        "days": {day: day_name(info, day * DAY - info.clock) for day in days if info.end > DAY},
        "crossing": crossing_seconds(results[0], bounds),
        "bounds": bounds._asdict(),
        "streets": None if too_many else _lists({"x": street_x, "y": street_y}, digits),
        "phases": [phase._asdict() for phase in PHASES.values()],
        "runs": [_run(result, coverage, digits) for result in results],
    }
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), 5, mtime=0)).decode()


def _run(result: Result, coverage: Coverage, digits: int) -> dict[str, Any]:
    """Claims and couriers are renumbered. Tracks, states and legs go by courier, then time."""
    arrays, rows, doing = arrays_of(result), coverage.rows(result), activities(result)
    claim_number, courier_number = _numbering(rows.claims), _numbering(rows.couriers)
    journey = journeys(result)

    def by_courier(couriers: np.ndarray) -> dict[str, list[int]]:
        return {"first": np.searchsorted(couriers, np.arange(rows.couriers.sum() + 1)).tolist()}

    claims = _pick(arrays.claims, rows.claims, *_CLAIM_TIMES, "moves", "refusals", "trip")
    claims["courier"] = courier_number[arrays.claims["courier"][rows.claims]]
    claims["reached"] = journey.source_reached[rows.claims]
    tracks = tracks_of(result, coverage.window)
    points = _pick(tracks._asdict(), rows.couriers[tracks.courier], *tracks._fields)
    legs = _pick(arrays.legs, rows.legs, "kind", "served", "departed", "finished", "claim")
    legs["claim"] = claim_number[legs["claim"]]
    parts = [one.spans.within(*coverage.window).renumbered(courier_number) for one in doing]
    spans = joined(Spans(*np.empty((3, 0), int)), *parts)
    activity = np.repeat(np.arange(len(parts)), [len(part.who) for part in parts])
    order = np.lexsort((spans.start, spans.who))
    states = {"start": spans.start[order], "end": spans.end[order], "activity": activity[order]}
    seconds = _lists(_pick(journey.seconds, rows.claims, *PHASES), 1)
    return {
        "end": result.info.end,
        "activities": [{"label": one.name, "colour": one.colour} for one in doing],
        "kinds": arrays.kinds,
        "claims": _texts(result.claims, rows.claims, "id", "status", "reason")
        | _lists(claims, 1)
        | _lists(_pick(arrays.claims, rows.claims, *_CLAIM_PLACES), digits)
        | {"seconds": list(seconds.values())},
        "couriers": _texts(result.couriers, rows.couriers, "id", "type")
        | _lists(_pick(arrays.couriers, rows.couriers, *_COURIER_FACTS), 1),
        "track": by_courier(courier_number[points.pop("courier")])
        | _lists({"time": points.pop("time")}, 2)
        | _lists(points, digits),
        "states": by_courier(spans.who[order]) | _lists(states, 1),
        "legs": by_courier(courier_number[arrays.legs["courier"][rows.legs]]) | _lists(legs, 1),
    }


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
