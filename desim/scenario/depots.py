"""Where couriers go back to, and when."""

from typing import Any

import numpy as np

from ..errors import InputError
from ..geography import Projection
from ..model import AT_SHIFT_END, NO_DEPOT, RETURNS, WHEN_EMPTY, Columns
from ..rows import take
from .equipment import locate_points
from .ground import locate
from .schema import Settings
from .schema.couriers import CourierType

_PARTS = ("x", "y", "node")


class Depots:
    """Those of the courier types. A courier's row may state another."""

    def __init__(
        self,
        settings: Settings,
        types: dict[str, CourierType],
        table: Columns | None,
        ground: Any,
        projection: Projection | None,
    ) -> None:
        self._ground, self._places = ground, np.full((len(types), 3), np.nan)
        for place, (name, kind) in zip(self._places, types.items(), strict=True):
            if kind.depot:
                inherited = kind.depot == settings.couriers.depot
                key = "couriers.depot" if inherited else f"couriers.types.{name}.depot"
                place[:] = np.ravel(locate_points([kind.depot], key, settings, ground, projection))
        self._returns = np.array(
            [RETURNS.index(kind.returns or RETURNS[WHEN_EMPTY]) for kind in types.values()]
        )
        in_table = any(f"{place}_x" in (table or {}) for place in ("depot", "end"))
        self._exist = in_table or any(kind.depot for kind in types.values())
        if not self._exist and any(kind.returns not in (None, "never") for kind in types.values()):
            raise InputError(
                "couriers.returns would have no effect: there is no depot. "
                'Add one such as depot = { x = "0m", y = "0m" }.'
            )

    def add_to(self, couriers: Columns, start_there: bool) -> None:
        """Give located couriers the columns `returns`, `depot_x`, `depot_y` and `depot_node`."""
        if not self._exist:
            return
        places, returns = self._places[couriers["type"]], self._returns[couriers["type"]]
        if np.isfinite(couriers.get("depot_x", np.nan) + couriers.get("end_x", np.nan)).any():
            raise InputError(
                "couriers: a row has both a depot and a place for the shift's end, but a courier "
                "goes back to one place. Leave one blank, or list its columns in couriers.ignore."
            )
        for place in ("depot_", "end_"):
            if place + "x" in couriers:
                rows = ~np.isnan(couriers[place + "x"])
                own = take(couriers, rows)
                locate(self._ground, own, place, f"couriers' {place[:-1]} places")
                places[rows] = np.column_stack([own[place + part] for part in _PARTS])
                returns[rows & (place == "end_")] = AT_SHIFT_END
        has_one = ~np.isnan(places[:, 0])
        couriers["returns"] = np.where(has_one, returns, NO_DEPOT)
        for part, column in zip(_PARTS, places.T, strict=True):
            # Without a depot, the column holds the starting place, which is sure to be valid.
            depots = np.where(has_one, column, couriers[part])
            couriers[f"depot_{part}"] = depots.astype(couriers[part].dtype)
            if start_there:
                couriers[part] = couriers[f"depot_{part}"]
