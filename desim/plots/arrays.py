"""A result's tables as arrays, with row numbers in place of ids."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from ..errors import InputError
from ..model import STOP_KINDS, Columns
from ..results.result import Result
from ..scenario.windows import is_scheduled

Derived = TypeVar("Derived")


def once_per_result(derive: Callable[[Result], Derived]) -> Callable[[Result], Derived]:
    """Share the work between plots, for as long as the result lives."""
    kept: WeakKeyDictionary[Result, Derived] = WeakKeyDictionary()

    @wraps(derive)
    def remembering(result: Result) -> Derived:
        if result not in kept:
            kept[result] = derive(result)
        return kept[result]

    return remembering


class Arrays(NamedTuple):
    # With `ended`: when delivered or cancelled, or else the end of the run. With `wanted`: its
    # creation or, if it is `scheduled`, when its window opens.
    claims: Columns
    couriers: Columns
    legs: Columns  # by courier, then time
    shifts: Columns  # likewise
    kinds: list[str]  # what the legs' `kind` counts; the usual ones have their usual codes


@once_per_result
def arrays_of(result: Result) -> Arrays:
    claims, couriers, legs = map(_numeric, (result.claims, result.couriers, result.legs))
    claim_ids, courier_ids = pd.Index(result.claims["id"]), pd.Index(result.couriers["id"])
    kinds = list(STOP_KINDS)
    kinds += sorted(set(result.legs["kind"].unique()) - set(kinds))
    legs["kind"] = pd.Index(kinds).get_indexer(result.legs["kind"])
    legs["claim"] = claim_ids.get_indexer(result.legs["claim"])
    legs["courier"] = courier_ids.get_indexer(result.legs["courier"])
    claims["courier"] = courier_ids.get_indexer(result.claims["courier"])
    outcome = np.fmin(claims["delivered"], claims["cancelled"])
    claims["ended"] = np.where(np.isnan(outcome), result.info.end, outcome)
    claims["scheduled"] = scheduled = is_scheduled(claims)
    claims["wanted"] = np.where(scheduled, claims.get("deliver_after", 0), claims["created"])
    shifts = _numeric(result.shifts) | {
        "courier": courier_ids.get_indexer(result.shifts["courier"])
    }
    return Arrays(claims, couriers, legs, shifts, kinds)


def _numeric(table: pd.DataFrame) -> Columns:
    return {name: table[name].to_numpy() for name in table.select_dtypes(["number", "bool"])}


def rows_of(table: pd.DataFrame, ids: Iterable[str], noun: str) -> np.ndarray:
    wanted = list(dict.fromkeys([ids] if isinstance(ids, str) else map(str, ids)))
    rows = pd.Index(table["id"]).get_indexer(wanted)
    if (rows < 0).any():
        unknown = wanted[int(rows.argmin())]
        raise InputError(f"this run has no {noun} '{unknown}'. See the ids in result.{noun}s.")
    return rows
