"""A generator scenario fitted to a log, and checked against it."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...logs.contents import Tables
from ...logs.fields import CLAIMS
from ...logs.settings import TableFile
from ...logs.timeline import wall_seconds
from ...model import Columns
from ...scenario.loading import load_scenario
from ...scenario.parsing import validate
from ...scenario.scenario import Scenario
from ...units import DAY, format_clock
from ..propose.proposal import DETOUR, Proposal, local_times, propose
from .demand import Demand, differences, hourly_rates, hours_covered
from .shapes import fit_distribution, fit_places

FEWEST_CLAIMS = 30
_HELD_OUT_EVERY = 4  # days; it shares no factor with the week
_GENERATED_CLAIMS, _MOST_SEEDS = 30_000, 1500
_MARGIN = 300.0  # metres around the log's places
_OF_THE_LOG = ("log", "clock", "started", "origin", "area", "name", "description")
_DELAYS = {
    "cancel_at": "patience",
    "ready": "preparation",
    "pickup_by": "pickup_within",
    "deliver_by": "deliver_within",
    "promised": "promise",
}
_MEANINGS = {
    "volume": "claims too many (+) or too few (-)",
    "hours": "claims in another hour",
    "sources": "sources in another part of town",
    "destinations": "destinations in another part of town",
    "trips": "trip lengths, largest gap in shares",
    "preparation": "preparation times, likewise",
}


@dataclass(frozen=True)
class Fit:
    """`checks` compares generated with real days; `baseline`, the fitted with held-out days."""

    proposal: Proposal
    fitted: Demand
    held_out: Demand | None
    generated: Demand

    @property
    def real(self) -> Demand:
        return self.held_out or self.fitted

    @property
    def checks(self) -> dict[str, float]:
        return differences(self.real, self.generated)

    @property
    def baseline(self) -> dict[str, float] | None:
        return differences(self.held_out, self.fitted) if self.held_out else None

    def scenario(self) -> Scenario:
        return self.proposal.scenario()

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        self.proposal.save(path, overwrite)

    def summary(self) -> str:
        def extent(demand: Demand) -> str:
            return f"{len(demand.local):,} claims on {demand.days:,} day{'s' * (demand.days > 1)}"

        baseline = self.baseline
        checked = "No day could be held out, so the check is on those same claims."
        if self.held_out:
            checked = f"Checked on {extent(self.held_out)}, held out."
        lines = [f"Fitted to {extent(self.fitted)}. {checked}", ""]
        lines.append(f"{'':38}{'generated':>10}" + (f"{'fitted days':>13}" if baseline else ""))
        for name, value in self.checks.items():
            sign = "+" if name == "volume" else ""
            other = f"{baseline[name]:{sign}13.1%}" if baseline else ""
            lines.append(f"{_MEANINGS[name]:38}{value:{sign}10.1%}{other}")
        return "\n".join(lines)


def fit_log(
    source: str | Path | Scenario,
    couriers: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Fit:
    """Fit generators to a raw log, or to the tables of a scenario, whose other settings stay."""
    if isinstance(source, Scenario) or Path(source).suffix == ".toml" or Path(source).is_dir():
        if couriers:
            raise InputError(f"{source} names its own couriers. Leave out the couriers file.")
        scenario = load_scenario(source, overrides)
        replay = Proposal(dict(scenario.keys), scenario.tables, list(scenario.tables.notes))
    else:
        replay = propose(source, couriers, overrides, every_day=True)
    tables, settings = replay.tables, validate(replay.keys)
    if tables.claims is None or len(tables.claims["created"]) < FEWEST_CLAIMS:
        raise InputError(f"{source}: a fit needs a log of at least {FEWEST_CLAIMS} claims.")
    corner, size = _frame(tables.claims)
    local = local_times(tables, settings.log)
    local += 0.0 if settings.clock is None else settings.clock - (tables.clock or 0.0)
    day_starts = wall_seconds(settings.log.day_starts or "00:00")
    fitted, held_out, opening, length = _split(_moved(tables.claims, corner), local, day_starts)

    keys = {key: value for key, value in replay.keys.items() if key not in _OF_THE_LOG}
    fit = Proposal({"clock": format_clock(opening), **keys}, notes=list(replay.notes))
    fit.comments = {k: v for k, v in replay.comments.items() if k.startswith("couriers.")}
    fit.comments[""] = "Fitted to a log. Each seed gives another day like the log's."
    fit.comments["claims.hourly"] = "Claims an hour, from midnight. `scale = 1.2` adds a fifth."
    _fit_ground(fit, tables, corner, size)
    _fit_claims(fit, fitted, length, size)
    if tables.couriers is not None:
        starts = tables.couriers["start"] + local[0] - tables.claims["created"][0]
        _fit_couriers(fit, _moved(tables.couriers, corner), starts, (opening, length), size)
    return Fit(fit, fitted, held_out, _generate(fit.scenario(), fitted, opening, length))


def _frame(claims: Columns) -> tuple[np.ndarray, np.ndarray]:
    """The south-west corner and the size of the area, which leaves out the rarest outliers."""
    points = [np.r_[claims[f"source_{axis}"], claims[f"destination_{axis}"]] for axis in "xy"]
    low, high = np.quantile(points, [0.0005, 0.9995], axis=1)
    return np.floor(low - _MARGIN), np.ceil(high - low + 2 * _MARGIN)


def _moved(table: Columns, corner: np.ndarray) -> Columns:
    shifts = {"x": corner[0], "y": corner[1]}
    return {
        name: column - shifts[axis] if (axis := name.rpartition("_")[2]) in shifts else column
        for name, column in table.items()
    }


def _split(
    claims: Columns, local: np.ndarray, day_starts: float
) -> tuple[Demand, Demand | None, float, float]:
    """The days to fit and to hold out, and when a generated day starts and how long it lasts."""
    first, last = local.min() // 60 * 60, local.max() // 60 * 60 + 60
    if last - first <= DAY:
        only = Demand(claims, local, hours_covered(first, last), 1)
        return only, None, first, last - first
    days, day_of = np.unique((local - day_starts) // DAY, return_inverse=True)
    begins = days * DAY + day_starts
    held = np.arange(1, len(days) + 1) % min(_HELD_OUT_EVERY, len(days)) == 0

    def part(chosen: np.ndarray) -> Demand:
        rows = chosen[day_of]
        begin, end = (np.clip(begins[chosen] + since, first, last) for since in (0, DAY))
        columns = {name: column[rows] for name, column in claims.items()}
        return Demand(columns, local[rows], hours_covered(begin, end), int(chosen.sum()))

    fitted = part(~held)
    # Holding days out must not leave the fit blind to some of the hours, or nearly empty.
    if len(fitted.local) < FEWEST_CLAIMS / 2 or np.any(
        (fitted.covered < 0.25) & (part(held).hourly > 0)
    ):
        return part(held | ~held), None, day_starts, DAY
    return fitted, part(held), day_starts, DAY


def _fit_ground(fit: Proposal, tables: Tables, corner: np.ndarray, size: np.ndarray) -> None:
    fit.keys["area"] = {"width": f"{size[0]:.0f}m", "height": f"{size[1]:.0f}m"}
    if tables.projection:
        lon, lat = tables.projection.to_degrees(*corner)
        fit.keys["origin"] = {"lat": round(float(lat), 6), "lon": round(float(lon), 6)}
    else:
        fit.comments["area"] = f"x = y = 0 here is {corner[0]:.0f}, {corner[1]:.0f} in the log."
    travel = dict(fit.keys.get("travel", {}))
    if travel.pop("network", None):
        travel["detour"] = DETOUR
        fit.explain("travel.detour", "In place of the network, which generated places may miss.")
    if travel.pop("slowdowns", None):
        fit.notes.append("travel.slowdowns belong to the log's own day, and are left out.")
    fit.keys["travel"] = travel


def _own_keys(section: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in section.items() if key not in TableFile.model_fields}


def _rounded(rates: np.ndarray) -> list[float]:
    return [float(f"{rate:.4g}") for rate in rates]


def _fit_claims(fit: Proposal, demand: Demand, length: float, size: np.ndarray) -> None:
    claims = fit.keys["claims"] = _own_keys(fit.keys["claims"])
    claims |= {"hourly": _rounded(demand.hourly), "until": f"{length / 60:g}min"}
    claims["trip"] = fit_distribution(demand.trips, "m")
    for column in (*_DELAYS, *CLAIMS.durations, *CLAIMS.numbers):
        if column in demand.claims:
            key, values = _DELAYS.get(column, column), demand.claims[column]
            values = values - demand.claims["created"] if column in _DELAYS else values
            values = demand.preparation if column == "ready" else values
            if np.isfinite(values).mean() >= 0.9:
                unit = "" if column in CLAIMS.numbers else "s"
                claims[key] = fit_distribution(values[np.isfinite(values)], unit)
            else:
                fit.notes.append(f"claims.{key} is not fitted: many claims have no {column}.")
    claims |= {end: fit_places(demand.places(end), size) for end in ("source", "destination")}


def _fit_couriers(
    fit: Proposal,
    table: Columns,
    starts: np.ndarray,
    period: tuple[float, float],
    size: np.ndarray,
) -> None:
    couriers = fit.keys["couriers"] = _own_keys(fit.keys["couriers"])
    opening, length = period
    lengths = np.minimum(table["end"] - table["start"], DAY)
    worked, days = lengths > 0, 1
    if not worked.any() or (np.ptp(starts) == 0 and lengths[worked].min() >= length):
        couriers["count"] = int(worked.sum())
        return
    if length == DAY:
        days = np.unique((starts - opening) // DAY).size
    else:
        # Those already at work when the claims begin join in the generated day's first hour.
        lengths = lengths - np.maximum(opening - starts, 0)
        starts, worked = np.maximum(starts, opening), (lengths > 0) & (starts < opening + length)
        if not worked.any():
            raise InputError("No shift meets the log's claims. Check the couriers' times.")
    covered = hours_covered(np.array(opening), np.array(opening + length)) * days
    # Rounded down, since a hair over a whole number of regular arrivals would be one more.
    couriers["hourly"] = _rounded(hourly_rates(starts[worked], covered) * (1 - 5e-4))
    couriers["arrivals"] = "regular"
    fit.comments["couriers.hourly"] = "Shifts that start in each hour, from midnight."
    couriers["until"] = f"{length / 60:g}min"
    couriers["shift"] = fit_distribution(lengths[worked], "s")
    couriers["place"] = fit_places(np.column_stack([table["x"], table["y"]])[worked], size)
    if "type" in table:
        types = {name.casefold(): kind for name, kind in couriers.get("types", {}).items()}
        counts = Counter(name.casefold() or "courier" for name in table["type"][worked])
        couriers["types"] = {
            name: types.get(name, {}) | {"share": count} for name, count in counts.most_common()
        }


def _generate(scenario: Scenario, fitted: Demand, clock: float, length: float) -> Demand:
    seeds = min(math.ceil(_GENERATED_CLAIMS * fitted.days / len(fitted.local)), _MOST_SEEDS)
    whole_day = scenario.with_overrides({"horizon": None, "uncertainty": None})
    days = [whole_day.day(seed).claims for seed in range(seeds)]
    claims = {name: np.concatenate([day[name] for day in days]) for name in days[0]}
    covered = hours_covered(np.array(clock), np.array(clock + length)) * seeds
    return Demand(claims, claims["created"] + clock, covered, seeds)
