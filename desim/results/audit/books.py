"""A run's tables as plain columns, what several checks derive from them, and the findings."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...display import printable
from ...model import (
    LOST,
    PAUSE,
    PICKUP,
    REASONS,
    REJECTED,
    REPOSITION,
    RETURNS,
    STATUSES,
    STOP_KINDS,
    WITHDRAWN,
    Columns,
)
from ...rows import at, pairs, take
from ..columns import EQUIPMENT_TOTALS, LIMITS_IF_ANY, TABLES, TEXT_COLUMNS
from ..result import Result
from ..shifts import only_shifts

# Seconds, metres or weight. Far above rounding error, and far below anything that matters.
SLACK = 1e-4
BLANK, UNKNOWN = -1, -2
_OPTIONAL = (
    *("courier_types", "battery", "charge", "delay", "paused", *EQUIPMENT_TOTALS),
    *(*LIMITS_IF_ANY, "max_volume", "returns", "depot_x", "depot_y"),
)


class Finding(NamedTuple):
    rule: str  # a short name, such as "speeding"
    cases: int
    message: str  # what is wrong, and the first case

    def __str__(self) -> str:
        more = f" And {self.cases - 1:,} more." if self.cases > 1 else ""
        return f"{self.rule}: {self.message}{more}"


def close(one: Any, other: Any) -> np.ndarray:
    """Also true where both are missing, or both infinite."""
    return np.isclose(one, other, rtol=1e-12, atol=SLACK, equal_nan=True)


class Books:
    """Ids and names are replaced by row numbers and codes, or by BLANK or UNKNOWN."""

    def __init__(self, result: Result) -> None:
        self.result, self.settings, self.rules = result, result.settings, result.settings.rules
        self.horizon = result.settings.horizon or np.inf
        self.on_streets = result.on_streets
        self.findings: list[Finding] = []
        self.names: dict[str, pd.Index] = {
            "status": pd.Index(STATUSES),
            "reason": pd.Index(REASONS),
            "kind": pd.Index(STOP_KINDS),
            "returns": pd.Index(RETURNS),
        }
        self.couriers, self.claims = self.read("couriers"), self.read("claims")
        self.legs, self.ticks = self.read("legs"), self.read("ticks")
        self.actions, self.breaks = self.read("actions"), self.read("breaks")
        split = "shifts" in result.info.rota_tables
        self.shifts = self.read("shifts") if split else only_shifts(self.couriers)
        # The claims that somebody cancelled, as opposed to those whose patience ended.
        self.called_off = np.isin(self.claims["reason"], (WITHDRAWN, REJECTED, LOST))
        self.aim_unknown = np.zeros(len(self.legs["kind"]), bool)  # `aims` finds them

    def read(self, table: str) -> Columns:
        # A table that the user holds may have been edited; any other is not kept in memory twice.
        held = vars(self.result).get(table)
        frame = self.result.read_table(table) if held is None else held
        if frame is None:
            frame = pd.DataFrame(columns=list(TABLES[table]), dtype=float)
        columns = {}
        for name in {*TABLES[table], *_OPTIONAL}.intersection(frame.columns) - {"id"}:
            cells = frame[name]
            if name in ("type", "courier_types", "process", "action"):
                columns[name], self.names[name] = pd.factorize(cells.astype("str").fillna(""))
            elif name in TEXT_COLUMNS:
                columns[name] = _codes(cells, self.names[name])
            elif name in ("served", "no_show"):
                columns[name] = cells.to_numpy(bool, na_value=False)
            else:
                columns[name] = cells.to_numpy()
        if "id" in frame:
            self.names[table.removesuffix("s")] = pd.Index(frame["id"])
        return columns

    def require(self, table: str, holds: Any, rule: str, fault: str, **shown: Any) -> None:
        """Note a finding unless it `holds` for each row. `shown` are columns to quote."""
        if (rows := np.flatnonzero(~np.asarray(holds))).size:
            row = int(rows[0])
            values = (np.broadcast_to(column, np.shape(holds))[row] for column in shown.values())
            detail = ", ".join(map("{} {:.10g}".format, shown, values))
            message = f"{self._subject(table, row)} {fault}" + (f" ({detail})." if shown else ".")
            self.findings.append(Finding(rule, len(rows), printable(message)))

    def require_once(self, holds: Any, rule: str, fault: str) -> None:
        if not holds:
            self.findings.append(Finding(rule, 1, printable(fault)))

    def _subject(self, table: str, row: int) -> str:
        if table == "ticks":
            return f"The tick at {self.ticks['time'][row]:.10g} s"
        if table == "actions":
            process, action = (self.names[n][self.actions[n][row]] for n in ("process", "action"))
            return f"The {action} by '{process}' at {self.actions['time'][row]:.10g} s"
        if table == "legs":
            courier = self.legs["courier"][row]
            whose = f" of courier '{self.names['courier'][courier]}'" if courier >= 0 else ""
            return f"Leg {row}{whose}, at {self.legs['departed'][row]:.10g} s,"
        if table in ("shifts", "breaks"):
            rows, who = getattr(self, table), getattr(self, table)["courier"][row]
            whose = f" of courier '{self.names['courier'][who]}'" if who >= 0 else ""
            return f"The {table[:-1]}{whose} at {rows.get('due', rows.get('start'))[row]:.10g} s"
        name = table.removesuffix("s")
        return f"{name.capitalize()} '{self.names[name][row]}'"

    def is_action(self, *kinds: str) -> np.ndarray:
        return self.names["action"].isin(kinds)[self.actions["action"]]

    def done(self, *kinds: str) -> Columns:
        """The processes' actions of these kinds."""
        return take(self.actions, self.is_action(*kinds))

    def times_done(self, kind: str, party: str) -> np.ndarray:
        """How often each "claim" or "courier" had this done to them."""
        return np.bincount(self.done(kind)[party], minlength=len(self.names[party]))

    @cached_property
    def lost(self) -> Columns:
        """Each time that a courier lost a claim to its customer, or handed it back."""
        claims, back = self.claims, self.done("refuse")
        off = np.flatnonzero(self.called_off & (claims["courier"] >= 0))
        return {
            "claim": np.append(off, back["claim"]),
            "courier": np.append(claims["courier"][off], back["courier"]),
            "since": np.append(
                claims["last_assigned"][off], back["time"] - back["seconds"] - SLACK
            ),
            "time": np.append(claims["cancelled"][off], back["time"]),
        }

    @cached_property
    def before_hand_back(self) -> np.ndarray:
        """Which legs set out for a claim during an assignment that ended in handing it back."""
        back, claim, departed = self.done("refuse"), self.aims[1], self.legs["departed"]
        order = np.argsort(ends := pairs(back["claim"], back["time"]))
        row = at(order, np.searchsorted(ends[order], pairs(claim, departed)), BLANK)
        since = at(back["time"] - back["seconds"], row)
        # Within a building, a leg is recorded from when the courier is through the door.
        on_the_spot = (self.legs["distance"] == 0) & ~self.legs["served"]
        during = (at(back["claim"], row) == claim) & (departed >= since - SLACK)
        return during | (on_the_spot & np.isin(claim, back["claim"]))

    @cached_property
    def before_pause(self) -> np.ndarray:
        """Which legs may have been cut short by a pause."""
        legs, asked = self.legs, self.done("pause")
        cut = np.zeros(len(legs["kind"]) + 1, bool)
        cut[self.leg_under_way(asked["courier"], asked["time"])] = True
        return cut[:-1] & ((self.after(legs["kind"], PAUSE) == PAUSE) & ~legs["served"])

    @cached_property
    def first(self) -> np.ndarray:
        """Which legs are their courier's first."""
        return np.diff(self.legs["courier"], prepend=-1) != 0

    @cached_property
    def served(self) -> np.ndarray:
        """Which legs end in a pickup or a drop-off."""
        return self.legs["served"] & (self.legs["kind"] < REPOSITION)

    def before(self, column: np.ndarray, at_first: Any) -> np.ndarray:
        """For each leg, the column's value in the same courier's leg before."""
        return np.where(self.first, at_first, np.roll(column, 1))

    def after(self, column: np.ndarray, at_last: Any) -> np.ndarray:
        return np.where(np.roll(self.first, -1), at_last, np.roll(column, -1))

    def shift_at(self, couriers: np.ndarray, times: np.ndarray, among: Any = True) -> np.ndarray:
        """The last shift that each courier had begun by that time, or BLANK."""
        shifts = self.shifts
        worked = np.flatnonzero(~shifts["no_show"] & (shifts["end"] >= shifts["start"]) & among)
        begun = pairs(shifts["courier"][worked], shifts["start"][worked])
        rows = at(worked, np.searchsorted(begun, pairs(couriers, times), "right") - 1, BLANK)
        return np.where(at(shifts["courier"], rows, UNKNOWN) == couriers, rows, BLANK)

    def fresh_start(self, couriers: np.ndarray, times: np.ndarray, last: np.ndarray) -> np.ndarray:
        """The shift at whose place each courier is, or BLANK if where their `last` leg ended."""
        first = np.searchsorted(self.shifts["courier"], couriers)
        if len(self.shifts["start"]) == len(self.couriers["start"]):
            return np.where(last < 0, first, BLANK)
        shift = self.shift_at(couriers, times, ~np.isnan(self.shifts["x"]))
        rested = at(self.legs["left"], last) < at(self.shifts["start"], shift)
        return np.where(last < 0, np.maximum(shift, first), np.where(rested, shift, BLANK))

    def as_left(self, column: np.ndarray, in_shifts: str) -> np.ndarray:
        """For each leg, what the courier's last one ended with, or else their shift began with."""
        return np.where(
            self._fresh < 0, np.roll(column, 1), at(self.shifts[in_shifts], self._fresh)
        )

    @cached_property
    def _fresh(self) -> np.ndarray:
        last = self.before(np.arange(len(self.first)), BLANK)
        return self.fresh_start(self.legs["courier"], self.legs["departed"], last)

    def of_courier(self, name: str) -> np.ndarray:
        """For each leg."""
        return self.couriers[name][self.legs["courier"]]

    def of_stop(self, pickup: str, dropoff: str, otherwise: float = np.nan) -> np.ndarray:
        """For each leg, one of two columns of the claim that it set out for."""
        kind, claim = self.aims
        of_pickup, of_dropoff = (at(self.claims[n], claim, otherwise) for n in (pickup, dropoff))
        return np.where(kind == PICKUP, of_pickup, of_dropoff)

    @cached_property
    def aims(self) -> tuple[np.ndarray, np.ndarray]:
        """The kind and claim that each leg set out for.

        A courier who may not turn drives on to the source of a claim that they lose, and that leg
        is recorded as a repositioning.
        """
        legs, claims = self.legs, self.claims
        kind, claim = legs["kind"].copy(), legs["claim"].copy()
        if not self.rules.divert and len(self.lost["claim"]):
            leg = self.leg_under_way(self.lost["courier"], self.lost["time"])
            rows = np.argsort(-self.lost["time"], kind="stable")
            rows = rows[leg[rows] >= 0]
            lost, leg = take(self.lost, rows), leg[rows]
            there = close(legs["to_x"][leg], claims["source_x"][lost["claim"]])
            there &= close(legs["to_y"][leg], claims["source_y"][lost["claim"]])
            cut = (legs["arrived"][leg] >= self.horizon) | self.before_pause[leg]
            driven_on = (
                (kind[leg] == REPOSITION)
                & (there | cut)
                & (lost["since"] <= legs["departed"][leg])
                & (lost["time"] < legs["arrived"][leg] + cut * SLACK)
            )
            kind[leg[driven_on]], claim[leg[driven_on]] = PICKUP, lost["claim"][driven_on]
            self.aim_unknown = np.bincount(leg[driven_on], minlength=len(kind)) > 1
        return kind, claim

    def leg_under_way(self, couriers: np.ndarray, times: np.ndarray) -> np.ndarray:
        """The last leg on which each courier had set out before that time, or BLANK."""
        legs = self.legs
        rows = np.searchsorted(pairs(legs["courier"], legs["departed"]), pairs(couriers, times)) - 1
        return np.where(at(legs["courier"], rows, UNKNOWN) == couriers, rows, BLANK)

    def given_none(self, couriers: np.ndarray, since: Any, until: Any, side: Any) -> np.ndarray:
        """Whether each courier was given no claim in that period. `side` is as for searchsorted."""
        claims = self.claims
        given = np.sort(pairs(claims["courier"], np.nan_to_num(claims["last_assigned"])))
        by_the_end = np.searchsorted(given, pairs(couriers, until))
        return by_the_end <= np.searchsorted(given, pairs(couriers, since), side)

    def claims_held(self, couriers: np.ndarray, given_by: np.ndarray, until: Any) -> np.ndarray:
        """How many claims each courier was given by one time, less those closed by another."""
        given, closed = self._holdings
        return np.searchsorted(given, pairs(couriers, given_by), "right") - np.searchsorted(
            closed, pairs(couriers, until), "right"
        )

    @cached_property
    def _holdings(self) -> tuple[np.ndarray, np.ndarray]:
        claims = self.claims
        held = claims["courier"] >= 0
        closed = np.fmin(np.fmin(claims["delivered"], claims["cancelled"]), np.inf)
        given, closed = (
            np.sort(pairs(claims["courier"][held], times[held]))
            for times in (np.fmin(claims["last_assigned"], closed), closed)
        )
        return given, closed


def _codes(cells: pd.Series, names: pd.Index) -> np.ndarray:
    import pyarrow as pa
    import pyarrow.compute as pc

    cells, names = (pa.array(texts).cast(pa.large_string()) for texts in (cells, names))
    found = pc.index_in(cells, names).fill_null(UNKNOWN)
    return np.where(np.asarray(cells.is_null()), BLANK, np.asarray(found))
