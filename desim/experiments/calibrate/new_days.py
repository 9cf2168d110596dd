"""The calibrated scenario with generated days in place of the log's."""

import copy
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from ...logs.settings import without_layout
from ...model import Columns
from ...scenario.scenario import Scenario
from ...units import DAY, WEEKDAYS, format_clock
from ..days import Days
from ..fit.generators import fit_columns, fit_types, fit_vehicles, rounded
from ..fit.week import fit_week
from ..propose.result import Proposal

RESTAURANTS, CUSTOMERS, HOMES, ROSTER = (
    f"inputs/{name}.csv" for name in ("restaurants", "customers", "starting-places", "last-week")
)
_OF_THE_LOG = ("log", "started", "horizon", "warm_up", "weekday")
_MOST_PLACES = 100_000
_QUARTER = 900.0


def site_file(file: str, scenario: Scenario) -> dict[str, Any]:
    return {"file": file} | ({} if scenario.projection else {"length_unit": "m"})


def placed(table: Columns, scenario: Scenario) -> pd.DataFrame:
    """In degrees if it can be, since each log has its own centre for x and y."""
    frame = pd.DataFrame(table)
    if scenario.projection is None:
        return frame.round({"x": 1, "y": 1})
    lon, lat = scenario.projection.to_degrees(frame.pop("x").to_numpy(), frame.pop("y").to_numpy())
    return frame.assign(lat=np.round(lat, 6), lon=np.round(lon, 6))


def new_days(
    replay: Proposal, scenario: Scenario, orders: pd.DataFrame, restaurants: Columns
) -> tuple[Proposal, dict[str, pd.DataFrame]]:
    """And its tables, by their files. `restaurants` has a row for each `site` of the orders."""
    days = Days(scenario, replay=True)
    keys = {key: copy.deepcopy(v) for key, v in replay.keys.items() if key not in _OF_THE_LOG}
    made = Proposal(keys | {"clock": format_clock(days.boundary)}, comments=dict(replay.comments))
    made.keys.get("travel", {}).pop("slowdowns", None)
    made.comments[""] = (
        "Calibrated like scenario.toml, but each seed is a new day. Where weekdays differ, seed 0 "
        "is a Monday, so use a multiple of seven seeds."
    )
    made.comments["claims.hourly"] = "Orders an hour, from midnight. `scale = 1.2` adds a fifth."
    week = fit_week(orders["local"].to_numpy(), orders["day"].to_numpy(), orders["weekday"])
    claims = made.keys["claims"] = without_layout(keys["claims"])
    hourly = week.rates.mean(axis=0) / (1.0 if week.own_hours else week.factors.mean())
    claims |= {"hourly": rounded(hourly), "until": "24h", **week.keys()}
    assert scenario.tables.claims is not None
    fit_columns(made, scenario.tables.claims)
    claims["source"], claims["destination"] = (
        site_file(f, scenario) for f in (RESTAURANTS, CUSTOMERS)
    )

    some = orders.iloc[:: len(orders) // _MOST_PLACES + 1]
    row = np.searchsorted(np.unique(orders["site"]), some["site"])
    shares = np.bincount(row, minlength=len(restaurants["id"]))
    customers = {axis: some[f"destination_{axis}"].to_numpy() for axis in "xy"}
    tables = {
        RESTAURANTS: placed(restaurants | {"share": shares}, scenario),
        CUSTOMERS: placed({"source_id": restaurants["id"][row], **customers}, scenario),
    }
    if (roster := scenario.tables.couriers) is not None:
        couriers = made.keys["couriers"] = without_layout(keys["couriers"])
        couriers.pop("shift", None)
        couriers |= {"shifts": ROSTER, "place": site_file(HOMES, scenario)}
        made.comments["couriers.shifts"] = "As they were in the log's last week."
        fit_types(couriers, roster, roster["end"] > roster["start"])
        fit_vehicles(made, scenario.types, roster)
        tables[ROSTER] = _last_week(days, roster)
        tables[HOMES] = placed({axis: roster[axis][-_MOST_PLACES:] for axis in "xy"}, scenario)
    elif scenario.settings.couriers.generated:
        made.keys["couriers"]["until"] = "24h"
    return made, tables


def _last_week(days: Days, roster: Columns) -> pd.DataFrame:
    """The shifts of each weekday's last day. A weekday that the log lacks gets the last of all."""
    latest = {w.started.weekday(): at for at, w in enumerate(days.windows) if w.started}
    shifts: Counter[tuple[int, float, float]] = Counter()
    for weekday in range(7):
        worked = days(latest.get(weekday, len(days) - 1)).tables.couriers or roster
        times = np.column_stack([worked["start"], np.minimum(worked["end"], DAY + worked["start"])])
        for start, end in (times / _QUARTER).round() * _QUARTER + days.boundary:
            if end > start:
                shifts[int(weekday + start // DAY) % 7, start % DAY, end % DAY] += 1
    rows = [
        (WEEKDAYS[weekday], format_clock(start), format_clock(end), count)
        for (weekday, start, end), count in sorted(shifts.items())
    ]
    return pd.DataFrame(rows, columns=["weekday", "start", "end", "count"])
