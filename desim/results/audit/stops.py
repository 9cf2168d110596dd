"""Each parcel is picked up and dropped off once, in the right place, and within the limits."""

import numpy as np

from ...model import CANCELLED, DROPOFF, PAUSE, PICKUP
from ...rows import at
from .books import BLANK, SLACK, Books, close


def check(books: Books) -> None:
    pickups, dropoffs = _serving_legs(books, PICKUP), _serving_legs(books, DROPOFF)
    in_order = (dropoffs < 0) | ((pickups >= 0) & (pickups < dropoffs))
    books.require("claims", in_order, "stops", "is dropped off before it is picked up")
    given = books.claims["last_assigned"]
    in_time = ~(at(books.legs["departed"], pickups) < given)
    books.require("claims", in_time, "assignment", "is fetched before its courier is given it")
    continues = _continues_visit(books)
    _check_visits(books, continues)
    _check_loads(books, continues, pickups)
    if books.result.info.exact:  # Otherwise these limit plans, which delays may upset.
        _check_deadlines(books)


def _serving_legs(books: Books, kind: int) -> np.ndarray:
    """For each claim, the leg that serves its stop of this kind, or BLANK."""
    legs, claims = books.legs, books.claims
    stop, place, moment = (
        ("pickup", "source", "picked_up")
        if kind == PICKUP
        else ("drop-off", "destination", "delivered")
    )
    rows = np.flatnonzero(legs["served"] & (legs["kind"] == kind))
    times = np.bincount(legs["claim"][rows], minlength=len(claims["created"]))
    fault = f"has a {moment} time that is not matched by just one {stop}"
    books.require("claims", times == ~np.isnan(claims[moment]), "stops", fault, found=times)
    leg = np.full(len(times), BLANK)
    leg[legs["claim"][rows]] = rows

    done = at(legs["finished"], leg)
    fault = f"has a {moment} time that is not the end of its {stop}"
    holds = (leg < 0) | close(done, claims[moment])
    books.require("claims", holds, "stops", fault, recorded=claims[moment], ended=done)
    holds = (leg < 0) | (at(legs["courier"], leg) == claims["courier"])
    books.require("claims", holds, "stops", f"has its {stop} made by another courier")
    gap = np.hypot(*(at(legs[f"to_{axis}"], leg) - claims[f"{place}_{axis}"] for axis in "xy"))
    fault = f"has its {stop} away from its {place}"
    books.require("claims", (leg < 0) | (gap <= SLACK), "teleporting", fault, metres=gap)
    return leg


def _continues_visit(books: Books) -> np.ndarray:
    """Which legs go straight on from a stop of their kind, without leaving the building."""
    legs, rules = books.legs, books.rules
    shared = {PICKUP: rules.shared_service != "never" or rules.single_source}
    shared[DROPOFF] = rules.shared_service == "always"
    may_share = np.isin(legs["kind"], [kind for kind in shared if shared[kind]])
    return (
        (legs["kind"] == books.before(legs["kind"], BLANK))
        & (may_share | ~books.before(legs["served"], True))
        & (legs["distance"] == 0)
        & close(legs["entered"], books.before(legs["finished"], np.nan))
    )


def _running_total(amounts: np.ndarray, restarts: np.ndarray) -> np.ndarray:
    totals = np.cumsum(amounts)
    return totals - (totals - amounts)[restarts][np.cumsum(restarts) - 1]


def _check_visits(books: Books, continues: np.ndarray) -> None:
    legs, rules = books.legs, books.rules
    served, pickup = books.served, legs["kind"] == PICKUP

    stays = books.after(continues, False)
    entry = np.where(pickup, rules.pickup_entry, rules.dropoff_entry)
    spent = legs["entered"] - legs["arrived"]
    # A leg that is given up may or may not have got as far as the door.
    skipped = _running_total(spent, ~continues) < entry - SLACK
    holds = ~served | (~skipped & (spent <= entry + SLACK))
    books.require("legs", holds, "entry", "takes a wrong time to get in", takes=spent, needs=entry)
    exit = np.where(pickup, rules.pickup_exit, rules.dropoff_exit)
    spent = legs["left"] - legs["finished"]
    inside = _running_total(served, ~continues) > 0
    holds = ~inside | stays | close(spent, exit) | (legs["finished"] >= books.horizon)
    books.require("legs", holds, "exit", "takes a wrong time to get out", takes=spent, needs=exit)

    ready = np.where(pickup, at(books.claims["ready"], legs["claim"]), -np.inf)
    if "deliver_after" in books.claims:
        opens = at(books.claims["deliver_after"], legs["claim"])
        early = served & ~pickup & (legs["started"] < opens - SLACK)
        books.require("legs", ~early, "deliver_after", "delivers before the window", opens=opens)
        ready = np.where(pickup, ready, np.fmax(opens, -np.inf))
    holds = ~served | close(legs["started"], np.maximum(legs["entered"], ready))
    fault = "does not begin its service when both courier and parcel are ready"
    books.require("legs", holds, "ready", fault, started=legs["started"], ready=ready)

    needed = books.of_stop("pickup_service", "dropoff_service")
    spent = np.where(served, legs["finished"] - legs["started"], 0.0)
    on_visit = _running_total(np.nan_to_num(spent), ~continues)
    holds = ~served | ((on_visit >= needed - SLACK) & (spent <= needed + SLACK))
    books.require("legs", holds, "service", "has a wrong service time", takes=spent, needs=needed)


def _check_loads(books: Books, continues: np.ndarray, pickups: np.ndarray) -> None:
    legs, claims = books.legs, books.claims
    change = np.where(legs["kind"] == PICKUP, 1, -1) * books.served
    weight = change * np.nan_to_num(at(claims["weight"], legs["claim"]))
    aboard = _running_total(change, books.first) - change
    load = _running_total(weight, books.first)
    holds = (aboard == legs["aboard"]) & close(load - weight, legs["load"])
    books.require("legs", holds, "load", "misstates what is aboard", parcels=aboard)
    most = books.of_courier("capacity")
    fault = "ends with too much aboard"
    books.require("legs", load <= most + SLACK, "capacity", fault, load=load, capacity=most)
    if "volume" in claims and "max_volume" in books.couriers:
        volume = _running_total(change * at(claims["volume"], legs["claim"], 0.0), books.first)
        most = books.of_courier("max_volume")
        books.require("legs", volume <= most + SLACK, "volume", fault, volume=volume, most=most)

    opens = (change > 0) & (aboard == 0)
    batch = at(np.cumsum(opens) - 1, pickups, BLANK)
    stated = at(at(claims["batch"], legs["claim"][opens]), batch, BLANK)
    distinct = len(np.unique(claims["batch"][pickups >= 0])) == opens.sum()
    books.require("claims", stated == claims["batch"], "load", "is counted in a wrong batch")
    books.require_once(distinct, "load", "The claims' batches are not those of the legs.")
    if books.rules.single_source:
        resumes = books.before(legs["kind"] == PAUSE, False) & (legs["distance"] == 0)
        stays = continues | resumes | ((legs["kind"] == PAUSE) & ~books.first)
        on_visit = _running_total(np.maximum(change, 0), ~stays) - change
        fault = "adds to parcels from another pickup, which rules.single_source forbids"
        books.require("legs", (change <= 0) | (aboard <= on_visit), "single_source", fault)


def _check_deadlines(books: Books) -> None:
    claims, rules = books.claims, books.rules
    exempt = (claims["courier"] < 0) | (claims["status"] == CANCELLED)
    # What the horizon cut short would have happened later still.
    picked_up, delivered = (np.fmin(claims[n], books.horizon) for n in ("picked_up", "delivered"))
    limits = [
        ("pickup_by", picked_up, claims["pickup_by"], "is picked up too late"),
        ("deliver_by", delivered, claims["deliver_by"], "is delivered too late"),
    ]
    if (longest := claims.get("max_aboard", rules.max_aboard)) is not None:
        limits.append(("max_aboard", delivered, picked_up + longest, "is aboard too long"))
    if rules.pickup_within_shift:
        end = at(books.shifts["end"], books.shift_at(claims["courier"], picked_up))
        limits.append(("pickup_within_shift", picked_up, end, "is picked up after the shift"))
    for rule, time, limit, fault in limits:
        books.require("claims", exempt | (time <= limit + SLACK), rule, fault, at=time, limit=limit)
