"""Metrics, from the recorded tables alone. An undefined one is None."""

from typing import NamedTuple

import numpy as np

from ..model import (
    BREAK,
    CANCELLED,
    CHARGE,
    DELIVERED,
    IN_PROGRESS,
    LOST,
    PAUSE,
    REASONS,
    REJECTED,
    REPOSITION,
    RETURN,
    WAITING,
    Columns,
)
from ..rows import at, take
from ..scenario.prices import prices_of
from ..scenario.schema import Settings
from ..scenario.windows import is_in_window, is_scheduled
from .columns import EQUIPMENT_TOTALS
from .money import Terms, extra_pay, margin, priced_cost
from .shifts import only_shifts, overlap, within_shifts

Metrics = dict[str, float | None]

# With more levels than this, priority is a score and not a set of classes.
_MOST_PRIORITY_CLASSES = 10


class Period(NamedTuple):
    """From the end of the warm-up to the end of the run."""

    start: float
    end: float
    by_horizon: bool


def period_of(claims: Columns, legs: Columns, warm_up: float, horizon: float | None) -> Period:
    moments = [claims["created"], claims["cancelled"], legs["left"][_is_work(legs)]]
    end = horizon or max(np.fmax.reduce(times, initial=0.0) for times in moments)
    return Period(warm_up, float(end), horizon is not None)


def _is_work(legs: Columns) -> np.ndarray:
    return (legs["kind"] < REPOSITION) | (legs["kind"] == RETURN)


def courier_totals(
    claims: Columns,
    couriers: Columns,
    legs: Columns,
    period: Period,
    terms: Terms,
    shifts: Columns | None,
) -> Columns:
    """Each courier's work within the period. Without a horizon, a shift that ends counts whole."""
    count, who = len(couriers["start"]), legs["courier"]
    closing = period.end if period.by_horizon else np.inf
    shifts = shifts or only_shifts(couriers)
    ends = np.where(shifts["end"] < np.inf, shifts["end"], period.end)
    worked = overlap(shifts["start"], ends, period.start, closing) * ~shifts["no_show"]
    on_duty = np.bincount(shifts["courier"], worked, count).astype(float)

    def total(amounts: np.ndarray) -> np.ndarray:
        return np.bincount(who, amounts, count).astype(float)

    began, ended = (np.clip(legs[moment], period.start, closing) for moment in ("departed", "left"))
    busy, on_a_claim = within_shifts(shifts, who, began, ended), _is_work(legs)
    over = np.maximum(ended - began - busy, 0.0)
    moving = legs["arrived"] - legs["departed"]
    moved = overlap(legs["departed"], legs["arrived"], period.start, closing)
    share_moved = moved / np.where(moving > 0, moving, 1.0)
    distance = total(legs["distance"] * share_moved)
    counted, overtime = claims["delivered"] >= period.start, total(over * on_a_claim)
    delivered = np.bincount(claims["courier"][counted], minlength=count)
    duty = {"courier": shifts["courier"], "from": np.maximum(shifts["start"], period.start)}
    extra = extra_pay(terms, claims, couriers, counted, duty | {"seconds": worked}, overtime)
    earned = couriers["per_claim"] * delivered + couriers["per_km"] * distance / 1000
    equipment = {}
    if "charge" in legs:
        stays = legs["kind"] == CHARGE
        for name, start, end in [
            ("charging", "started", "finished"),
            ("charger_queue", "arrived", "started"),
        ]:
            equipment[name] = total(overlap(legs[start], legs[end], period.start, closing) * stays)
    if (resting := legs["kind"] == PAUSE).any():
        equipment["paused"] = total(busy * resting)
    if (resting := legs["kind"] == BREAK).any():
        equipment["on_break"] = total(busy * resting * (began < ends.max()))
    if "delay" in legs:
        equipment["congestion_delay"] = total(legs["delay"] * share_moved)
    return {
        "delivered": delivered,
        "distance": distance,
        "on_duty": on_duty,
        "busy": total(busy * on_a_claim),
        "overtime": overtime,
        "pay": np.maximum(earned, couriers["hourly_guarantee"] * on_duty / 3600) + extra,
        **equipment,
    }


def measure(
    claims: Columns, couriers: Columns, type_names: np.ndarray, period: Period, settings: Settings
) -> Metrics:
    money = settings.money
    takings = margin(money, claims, couriers, period.start, period.by_horizon) if money else {}
    first = np.searchsorted(claims["created"], period.start)
    claims = take(claims, slice(first, None))
    metrics = _service(claims) | _claim_details(claims) | _fleet(couriers) | takings
    if money:
        metrics["priced_cost"] = priced_cost(prices_of(settings), claims, couriers)
    waits_until = np.fmin(np.fmin(claims["picked_up"], claims["cancelled"]), period.end)
    metrics["total_waiting_s"] = float(
        (waits_until - claims["created"])[~is_scheduled(claims)].sum()
    )

    priorities = np.unique(claims["priority"])
    if 1 < len(priorities) <= _MOST_PRIORITY_CLASSES:
        for priority in priorities:
            part = _service(take(claims, claims["priority"] == priority))
            metrics |= {f"{name}[priority={priority:g}]": value for name, value in part.items()}
    if len(type_names) > 1:
        served_by = at(couriers["type"], claims["courier"], -1)
        for index, type_name in enumerate(type_names):
            part = _fleet(take(couriers, couriers["type"] == index))
            own = _service(take(claims, served_by == index))
            part |= {name: own[name] for name in ("delivered", "click_to_delivery_s", "late_share")}
            metrics |= {f"{name}[type={type_name}]": value for name, value in part.items()}
    return metrics


def _service(claims: Columns) -> Metrics:
    done = claims["status"] == DELIVERED
    times = (claims["delivered"] - claims["created"])[done & ~is_scheduled(claims)]
    late = (claims["delivered"] - claims["promised"])[done & (claims["promised"] < np.inf)]
    percentiles = np.percentile(times, (50, 90, 95)).tolist() if len(times) else [None] * 3
    return {
        "claims": len(done),
        "delivered": int(done.sum()),
        "completion_rate": _mean(done),
        "lost": int((claims["reason"] == LOST).sum()),
        "lost_share": _mean(claims["reason"] == LOST),
        "click_to_delivery_s": _mean(times),
        "click_to_delivery_p50_s": percentiles[0],
        "click_to_delivery_p90_s": percentiles[1],
        "click_to_delivery_p95_s": percentiles[2],
        "late_share": _mean(late > 0),
        "lateness_s": _mean(np.maximum(late, 0)),
        **(_windows(take(claims, is_scheduled(claims))) if "deliver_after" in claims else {}),
    }


def _windows(claims: Columns) -> Metrics:
    inside = is_in_window(claims)
    return {"scheduled": len(inside), "in_window_share": _mean(inside)}


def _claim_details(claims: Columns) -> Metrics:
    assigned, done = ~np.isnan(claims["assigned"]), claims["status"] == DELIVERED
    batches = np.bincount(claims["batch"][claims["batch"] >= 0])
    batches = batches[batches > 0]
    counts = np.bincount(claims["status"], minlength=CANCELLED + 1).tolist()
    ready, at_once = np.maximum(claims["ready"], claims["created"]), ~is_scheduled(claims)
    return {
        "cancelled": counts[CANCELLED],
        "rejected": int(np.count_nonzero(claims["reason"] == REJECTED)),
        "in_progress": counts[IN_PROGRESS],
        "waiting": counts[WAITING],
        "arrival_distance_m": _mean(claims["arrival_distance"][assigned]),
        "time_to_assignment_s": _mean((claims["assigned"] - claims["created"])[assigned & at_once]),
        "wait_for_courier_s": _mean(np.maximum(claims["assigned"] - ready, 0)[assigned & at_once]),
        "preparation_s": _mean((ready - claims["created"])[done & at_once]),
        "ready_to_pickup_s": _mean((claims["picked_up"] - ready)[done & at_once]),
        "time_aboard_s": _mean((claims["delivered"] - claims["picked_up"])[done & at_once]),
        "batch_size": _mean(batches),
        "largest_batch": int(batches.max(initial=0)),
        "batched_share": _ratio(batches[batches > 1].sum(), batches.sum()),
        "moves": int(claims["moves"].sum()),
        "refusals": int(claims["refusals"].sum()),
    }


def _fleet(couriers: Columns) -> Metrics:
    delivered, on_duty = couriers["delivered"].sum(), couriers["on_duty"].sum()
    paid = ~np.isnan(couriers["pay"])
    cost = float(couriers["pay"][paid].sum()) if paid.any() else None
    return {
        "couriers": int((couriers["on_duty"] > 0).sum()),
        "courier_hours": float(on_duty / 3600),
        "utilisation": _ratio(couriers["busy"].sum(), on_duty),
        "overtime_s": float(couriers["overtime"].sum()),
        "paused_s": float(np.sum(couriers.get("paused", 0.0))),
        "distance_m": float(couriers["distance"].sum()),
        "distance_per_delivery_m": _ratio(couriers["distance"].sum(), delivered),
        "cost": cost,
        "cost_per_delivery": None if cost is None else _ratio(cost, delivered),
        **{
            f"{name}_s": float(couriers[name].sum())
            for name in EQUIPMENT_TOTALS
            if name in couriers
        },
    }


def count_reasons(claims: Columns, period: Period) -> dict[str, int]:
    """Why the measured claims that were not delivered were not, commonest first."""
    reasons = claims["reason"][(claims["created"] >= period.start) & (claims["reason"] >= 0)]
    counts = np.bincount(reasons)
    commonest = np.argsort(-counts, kind="stable")
    return {REASONS[code]: int(counts[code]) for code in commonest if counts[code]}


def measure_timing(ticks: Columns) -> Metrics:
    """The dispatcher's wall-clock time. It is kept apart from metrics, which repeat exactly."""
    seconds = ticks["dispatcher_seconds"]
    return {
        "ticks": len(seconds),
        "dispatcher_s": float(seconds.sum()),
        "dispatcher_s_per_tick": _mean(seconds),
        "slowest_tick_s": float(seconds.max()) if len(seconds) else None,
    }


def _mean(values: np.ndarray) -> float | None:
    return _ratio(values.sum(), len(values))


def _ratio(top: float, bottom: float) -> float | None:
    return float(top / bottom) if bottom else None
