"""On a user's own travel times, each leg has the seconds and metres that they state."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...model import DROPOFF, MOST_MATRIX_PLACES, PICKUP
from ...rows import at, points_of
from ..folder import INPUTS
from ..loading import read_parquet
from .books import BLANK, SLACK, Books, close

# For each part of the day: which of the 24 hours it has, and what each leg takes then.
Timetable = Iterator[tuple[np.ndarray, np.ndarray]]
_ALL_DAY = np.ones(24, bool)


def check_stated_legs(books: Books) -> Timetable:
    """Check places and lengths, and give the seconds that the legs should take."""
    if books.settings.travel.function:
        return _by_function(books)
    return _by_matrix(books)


def _require_metres(books: Books, metres: np.ndarray, seconds: np.ndarray) -> None:
    true = np.where(np.isnan(metres), seconds * books.result.info.stated_speed, metres)
    fault = "has another distance than its travel times state"
    books.require("legs", close(books.legs["distance"], true), "distance", fault, true=true)


def _by_function(books: Books) -> Timetable:
    legs, answers = books.legs, books.read("answers")
    ends = ("from_x", "from_y", "to_x", "to_y")
    complete = all(np.array_equal(legs[end], answers[end]) for end in ends)
    books.require_once(complete, "distance", "The function's answers are not those of the legs.")
    if complete:
        _require_metres(books, answers["metres"], answers["seconds"])
        yield _ALL_DAY, answers["seconds"]


def _by_matrix(books: Books) -> Timetable:
    legs, (places, rows) = books.legs, _inputs(books)
    origin, target = (
        legs[f"{end}_node"].astype(int) % MOST_MATRIX_PLACES for end in ("from", "to")
    )
    known = np.maximum(origin, target) < len(places)
    joined = legs["from_node"] == books.before(legs["to_node"], legs["from_node"])
    books.require("legs", known & joined, "teleporting", "begins or ends at a wrong place")
    if not known.all():
        return
    _check_zones(books, places, target)

    pairs = origin * MOST_MATRIX_PLACES + target
    rows = rows.assign(pair=rows["from"] * MOST_MATRIX_PLACES + rows["to"]).set_index("pair")
    listed, rows = rows["hour"].fillna(-1).unique(), rows[rows.index.isin(pairs)]
    usual = rows.loc[rows["hour"].isna(), "seconds"].reindex(pairs).fillna(0).to_numpy()
    by_hour = {-1: usual}
    for hour in listed[listed >= 0]:
        own = rows.loc[rows["hour"] == hour, "seconds"].reindex(pairs).to_numpy()
        by_hour[hour] = np.where(np.isnan(own), usual, own)
    in_force = np.array([_hour_in_force(hour, listed) for hour in range(24)])

    # Within a place that has no time of its own, and at one door, the straight line counts.
    straight = np.hypot(legs["to_x"] - legs["from_x"], legs["to_y"] - legs["from_y"])
    same_door = (legs["from_node"] == legs["to_node"]) & (straight == 0)
    stated = np.array([by_hour[hour] for hour in np.unique(in_force)])
    direct = same_door | ((origin == target) & ~stated.any(0))
    stated = np.where(direct, straight / books.result.info.stated_speed, stated)
    quickest = rows.sort_values("seconds", kind="stable").groupby("pair").head(1)
    metres = np.where(direct, straight, quickest["metres"].reindex(pairs))
    _require_metres(books, metres, stated.min(0))
    for hour, seconds in zip(np.unique(in_force), stated, strict=True):
        yield in_force == hour, seconds


def _hour_in_force(hour: int, listed: np.ndarray) -> float:
    """Whose rows hold at this hour; -1 stands for those without one."""
    if hour in listed:
        return hour
    return -1 if -1 in listed else max(listed[listed < hour], default=listed.max())


def _inputs(books: Books) -> tuple[pd.DataFrame, pd.DataFrame]:
    result = books.result
    if result.scenario:
        tables = result.scenario.tables
        return pd.DataFrame(tables.places), pd.DataFrame(tables.matrix)
    assert result.folder
    places, rows = (
        read_parquet(result.folder, f"{INPUTS}/{n}.parquet") for n in ("places", "matrix")
    )
    numbers = {end: pd.Index(places["id"]).get_indexer(rows[end]) for end in ("from", "to")}
    return places, rows.assign(**numbers).reindex(columns=[*numbers, "seconds", "metres", "hour"])


def _check_zones(books: Books, places: pd.DataFrame, target: np.ndarray) -> None:
    """A leg ends at the place that is nearest, or that its claim names."""
    from scipy.spatial import KDTree

    legs, centres = books.legs, places[["x", "y"]].to_numpy()
    ends = np.nan_to_num(points_of(legs, "to_"))
    holds = np.hypot(*(centres[target] - ends).T) <= KDTree(centres).query(ends)[0] + SLACK
    holds |= legs["from_node"] == legs["to_node"]
    (kind, claim), claims = books.aims, books.result.claims
    for stop, column in ((PICKUP, "source_id"), (DROPOFF, "destination_id")):
        if column in claims:
            named = pd.Index(places["id"]).get_indexer(claims[column])
            holds |= (kind == stop) & (at(named, claim, BLANK) == target)
    books.require("legs", holds, "teleporting", "ends in another zone than its end lies in")
