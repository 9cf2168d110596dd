"""A run as a solution to the Grubhub meal delivery benchmark."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..saving import new_folder
from .result import Result

_MARKER = "solution_info_orders.txt"
_START = "0"  # the name of a courier's starting place


def write_solution(result: Result, path: str | Path, overwrite: bool) -> None:
    _check_rules(result)
    claims, legs = result.read_table("claims"), result.read_table("legs")
    _check_claims(claims)
    last_stops = legs.loc[legs["kind"] == "dropoff", "claim"]
    orders = claims.set_index("id", drop=False).loc[last_stops]  # in each courier's own order
    # The benchmark has one pickup for a bundle, when its last order is ready.
    orders["picked_up"] = orders.groupby("batch")["picked_up"].transform("max")
    files = {
        "solution_info_assignments.txt": _assignments(orders),
        "solution_info_couriers.txt": _moves(legs, claims),
        _MARKER: _orders(orders.sort_values("created", kind="stable")),
    }
    with new_folder(path, _MARKER, overwrite) as folder:
        for name, columns in files.items():
            rows = [columns, *zip(*columns.values(), strict=True)]
            text = "".join(" ".join(map(str, row)) + "\n" for row in rows)
            (folder / name).write_text(text, "utf-8", newline="\n")


def _refusal(cause: str) -> InputError:
    return InputError(f"The Grubhub format cannot express this run: {cause}")


def _check_rules(result: Result) -> None:
    rules, travel = result.settings.rules, result.settings.travel
    plain = (
        travel.metric == "straight"
        and travel.detour == 1
        and not (result.on_streets or travel.stated)
    )
    needs = {
        'straight lines, with travel.round_up = "1min"': plain and travel.round_up == 60,
        "one speed for all couriers": result.couriers["speed"].nunique() <= 1,
        "rules.divert = false": not rules.divert,
        "rules.single_source = true": rules.single_source,
        "rules.pickup_within_shift = true": rules.pickup_within_shift,
        "a service of its own for each drop-off": rules.shared_service != "always",
        "no pauses, and no claims handed back": result.actions is None
        or not result.actions["action"].isin(["pause", "refuse"]).any(),
        "no traffic, uncertainty or charging": result.info.exact
        and not (result.settings.charging or travel.hourly_speed),
    }
    if unmet := [need for need, met in needs.items() if not met]:
        raise _refusal(
            f"the benchmark has {'; '.join(unmet)}. "
            "Run an instance folder with its own rules, or export as csv."
        )


def _check_claims(claims: pd.DataFrame) -> None:
    if "source_id" not in claims:
        raise _refusal("its claims name no restaurants. Give them the column source_id.")
    if unfinished := (claims["status"] == "in_progress").sum():
        raise _refusal(f"{unfinished:,} claims are under way at the horizon. Run without one.")
    carried = claims[claims["batch"] >= 0]
    mixed = carried.groupby("batch")["source_id"].transform("nunique") > 1
    if mixed.any():
        raise _refusal(
            f"order '{carried['id'][mixed].iloc[0]}' is bundled with one from another restaurant "
            "at the same place. Move one of the restaurants by a metre."
        )


def _assignments(orders: pd.DataFrame) -> dict[str, Any]:
    bundles = orders.groupby("batch").agg(
        assigned=("last_assigned", "max"),
        picked_up=("picked_up", "first"),
        courier=("courier", "first"),
        orders=("id", " ".join),
    )
    bundles = bundles.sort_values("assigned", kind="stable")
    return {
        "assignment_time": _minutes(bundles["assigned"]),
        "pickup_time": _minutes(bundles["picked_up"]),
        "courier": bundles["courier"],
        "orders": bundles["orders"],
    }


def _orders(orders: pd.DataFrame) -> dict[str, Any]:
    return {
        "order": _words(orders["id"]),
        "placement_time": _minutes(orders["created"]),
        "ready_time": _minutes(orders["ready"]),
        "pickup_time": _minutes(orders["picked_up"]),
        "dropoff_time": _minutes(orders["delivered"]),
        "courier": orders["courier"],
    }


def _moves(legs: pd.DataFrame, claims: pd.DataFrame) -> dict[str, Any]:
    legs = legs[(legs["kind"] != "pickup") | (legs["aboard"] == 0)]  # One move for each bundle.
    sources = claims.drop_duplicates(["source_x", "source_y"]).set_index(["source_x", "source_y"])
    there = sources["source_id"].reindex(pd.MultiIndex.from_frame(legs[["to_x", "to_y"]]))
    own = claims.set_index("id")["source_id"].reindex(legs["claim"])
    kinds = [legs["kind"] == "dropoff", legs["kind"] == "pickup"]
    places = pd.Series(np.select(kinds, [legs["claim"], own], there), legs.index, "str")
    if places.isna().any():
        leg = legs[places.isna()].iloc[0]
        raise _refusal(
            f"courier '{leg['courier']}' is sent to x = {leg['to_x']:g}, y = {leg['to_y']:g}, "
            "where no order is picked up. Reposition couriers to claims' sources only."
        )
    if (places == _START).any():
        raise _refusal(f"the id '{_START}' stands for a courier's starting place. Rename it.")
    return {
        "courier": _words(legs["courier"]),
        "departure_time": _minutes(legs["departed"]),
        "origin": places.groupby(legs["courier"]).shift(fill_value=_START),
        "destination": _words(places),
    }


def _minutes(seconds: pd.Series) -> pd.Series:
    minutes = (seconds / 60).round()
    if len(odd := seconds[(seconds - minutes * 60).abs() > 1e-4]):
        raise _refusal(
            f"its times are whole minutes, but something happens at {odd.iloc[0]:g} s. "
            "Make dispatch_interval, and half of each service time, whole minutes."
        )
    return minutes.astype(int)


def _words(ids: pd.Series) -> pd.Series:
    if len(odd := ids[~ids.astype("str").str.fullmatch(r"\S+")]):
        raise _refusal(f"spaces part its columns, so {odd.iloc[0]!r} is no id. Rename it.")
    return ids
