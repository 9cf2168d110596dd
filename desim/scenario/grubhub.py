"""An instance folder of the Grubhub meal delivery benchmark, as an ordinary scenario."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError
from .scenario import Scenario

_FILES = {
    "orders.txt": ("order", "restaurant", "x", "y", "placement_time", "ready_time"),
    "restaurants.txt": ("restaurant", "x", "y"),
    "couriers.txt": ("courier", "x", "y", "on_time", "off_time"),
    "instance_parameters.txt": (
        *("meters_per_minute", "pickup service minutes", "dropoff service minutes"),
        *("target click-to-door", "maximum click-to-door"),
        *("pay per order", "guaranteed pay per hour"),
    ),
}
_NAMES = ("order", "restaurant", "courier")
# A bundle may be any size, but no more drop-offs than this fit in the maximum click-to-door.
_LARGEST_BUNDLE = 24


def load_grubhub(folder: Path) -> Scenario:
    orders, restaurants, couriers, parameters = (_read(folder / name) for name in _FILES)
    if len(parameters) != 1:
        raise InputError(f"{folder / 'instance_parameters.txt'}: it should have one row of values.")
    speed, pickup, dropoff, target, maximum, per_order, guarantee = parameters.iloc[0].tolist()
    unknown = ~orders["restaurant"].isin(restaurants["restaurant"])
    if unknown.any():
        order, restaurant = orders.loc[unknown, ["order", "restaurant"]].iloc[0]
        raise InputError(
            f"{folder / 'orders.txt'}: order '{order}' names restaurant '{restaurant}', "
            "which is not in restaurants.txt."
        )
    sources = restaurants.set_index("restaurant").loc[orders["restaurant"]]
    claims = {
        "id": orders["order"],
        "created": orders["placement_time"] * 60,
        "ready": orders["ready_time"] * 60,
        "source_id": orders["restaurant"],
        "source_x": sources["x"].to_numpy(),
        "source_y": sources["y"].to_numpy(),
        "destination_x": orders["x"],
        "destination_y": orders["y"],
    }
    shifts = couriers[["x", "y"]].assign(
        id=couriers["courier"], start=couriers["on_time"] * 60, end=couriers["off_time"] * 60
    )
    settings = {
        "name": folder.absolute().name,
        "dispatch_interval": "1min",
        "reveal": ["schedule"],
        "claims": {"promise": f"{target}min", "deliver_within": f"{maximum}min"},
        "couriers": {
            "speed": f"{speed}m/min",
            "max_claims": _LARGEST_BUNDLE,
            "pay": {"per_claim": per_order, "hourly_guarantee": guarantee},
        },
        "travel": {"round_up": "1min"},
        "rules": {
            "divert": False,
            "single_source": True,
            "shared_service": "pickups",
            "pickup_within_shift": True,
            "pickup_entry": f"{pickup / 2}min",
            "pickup_exit": f"{pickup / 2}min",
            "dropoff_entry": f"{dropoff / 2}min",
            "dropoff_exit": f"{dropoff / 2}min",
        },
    }
    return Scenario(settings, claims=pd.DataFrame(claims), couriers=shifts, folder=folder)


def _read(path: Path) -> pd.DataFrame:
    if not path.is_file():
        raise InputError(
            f"{path.parent}: it holds neither scenario.toml nor a Grubhub instance "
            f"({path.name} is missing)."
        )
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            table = pd.read_csv(path, sep="\t", dtype=str, na_filter=False, index_col=False)
    except (ValueError, OSError, pd.errors.ParserWarning) as error:
        raise InputError(f"{path}: not tab-separated UTF-8 text ({str(error).strip()}).") from None
    table = table.rename(columns=lambda name: name.strip().lower()).map(str.strip)
    table = table.loc[(table != "").any(axis=1), ~table.columns.duplicated()]
    for column in _FILES[path.name]:
        if column not in table:
            raise InputError(f"{path}: the tab-separated column '{column}' is missing.")
        if column in _NAMES:
            bad = (table[column] == "") | (
                table[column].duplicated() & path.name.startswith(column)
            )
            cause = "is empty or a duplicate id"
        else:
            numbers = pd.to_numeric(table[column], errors="coerce").astype(float)
            bad, cause = ~np.isfinite(numbers), "is not a number"
        if bad.any():
            row = bad.idxmax()
            raise InputError(f"{path}: row {row + 2}: {column} '{table[column][row]}' {cause}.")
        if column not in _NAMES:
            table[column] = numbers
    return table[list(_FILES[path.name])].reset_index(drop=True)
