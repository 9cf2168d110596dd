"""Random scenarios, and a dispatcher that tries anything that an assignment can say."""

import networkx as nx
import numpy as np
import pandas as pd

import desim
from desim.registry import load_dispatcher

SIDE = 400


def random_scenario(seed, streets=False):
    """Few places and round times, so that ties, shared stops and limits all come up."""
    rng = np.random.default_rng(seed)

    def maybe(share=0.5):
        return bool(rng.random() < share)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def seconds(most, size=None):
        return rng.integers(0, most // 10 + 1, size) * 10.0 + (
            0 if round_times else rng.random(size)
        )

    def places(count, prefix, among):
        chosen = among[rng.integers(len(among), size=count)]
        return {f"{prefix}x": chosen[:, 0], f"{prefix}y": chosen[:, 1]}

    round_times, certain = maybe(), maybe(0.6)
    spots = rng.integers(0, 5, (8, 2)) * SIDE / 4
    count, fleet = pick(0, 5, *[30] * 8), pick(0, 1, 2, 2, 3, 3, 4, 6)
    created, start = seconds(600, count), seconds(200, fleet)
    claims = {"created": created, "weight": rng.choice([0, 1, 1, 2, 3.5], count)}
    claims |= places(count, "source_", spots[: pick(1, 3, 8)]) | places(
        count, "destination_", spots
    )
    for name, most in [
        ("cancel_at", 600),
        ("ready", 200),
        ("pickup_by", 800),
        ("deliver_by", 1200),
    ]:
        if maybe(0.4):
            claims[name] = created + seconds(most, count)
    if maybe():
        claims |= {f"{stop}_service": seconds(40, count) for stop in ("pickup", "dropoff")}
    if maybe(0.3):
        claims["priority"] = rng.integers(0, 2, count)
    couriers = {"start": start, "end": start + seconds(2000, fleet), **places(fleet, "", spots)}
    vehicles = {"speed": pick("10m/s", "7.3m/s"), "max_claims": pick(1, 2, 4, 4, 6)}
    if maybe():
        vehicles["capacity"] = pick(2, 4)
    if maybe(0.4):
        slow = {"speed": "4m/s", "max_weight": 1, "range": "300m", "pay": {"per_km": 2}}
        vehicles["types"] = {"walker": slow, "van": {"pay": {"hourly_guarantee": 9}}}
        claims["courier_types"] = rng.choice(["", "", "van", "Walker|van"], count)

    switches = ("insert", "replace", "move", "reposition", "divert")
    rules = {name: maybe(0.75) for name in switches}
    rules |= {name: maybe(0.25) for name in ("single_source", "pickup_within_shift")}
    rules["shared_service"] = pick("never", "pickups", "always")
    if maybe(0.4):
        rules["max_aboard"] = pick("80s", "200s")
    if maybe():
        doors = ("pickup_entry", "pickup_exit", "dropoff_entry", "dropoff_exit")
        rules |= {name: f"{seconds(30)}s" for name in doors}

    travel, uncertainty = {}, {}
    if not streets:
        travel = {"metric": pick("straight", "manhattan"), "detour": pick(1, 1.3)}
        travel["round_up"] = pick("0s", "0s", "20s")
    if not certain:
        spreads = ("travel", "preparation", "service", "refusal", "no_show", "withdrawal")
        uncertainty = {name: 0.3 for name in spreads if maybe()} | {"withdrawal_after": "70s"}
        if maybe():
            travel["hourly_speed"] = rng.uniform(0.4, 1.5, 24).tolist()
        if maybe():
            local = {"x": "100m", "y": "200m", "radius": "150m"}
            travel["slowdowns"] = [
                {"start": "100s", "end": "400s", "factor": 0.6},
                {"start": "250s", "end": "700s", "factor": 0.3, **local},
            ]
    settings = {
        "dispatch_interval": pick("10s", "30s", "on_arrival"),
        "clock": "23:55",
        "warm_up": pick("0s", "100s"),
        "reveal": ["service"] * (certain or maybe()) + ["patience", "schedule"] * maybe(),
        "couriers": vehicles,
        "rules": rules,
        "travel": travel,
        "uncertainty": uncertainty,
    }
    if maybe():
        settings["horizon"] = pick("500s", "900s")
    if streets and maybe():
        vehicles["battery"] = "2.5km"
        settings["charging"] = {"full_in": "200s", "chargers": [{"x": "200m", "y": "200m"}]}
        travel["congestion"] = {"spacing": "40m", "shared": maybe()}
    return desim.Scenario(
        settings,
        claims=pd.DataFrame(claims),
        couriers=pd.DataFrame(couriers),
        network=_streets(rng) if streets else None,
    )


def with_operations(scenario, seed):
    """The scenario with windows, volume, limits aboard, depots, breaks and split shifts."""
    rng, keys = np.random.default_rng([seed, 13]), {}
    claims, couriers = (scenario.given[name].copy() for name in ("claims", "couriers"))

    def some(values, share=0.5):
        return np.where(rng.random(len(values)) < share, values, np.nan)

    def tens(most, size=None):
        return rng.integers(0, most // 10 + 1, size) * 10.0

    if rng.random() < 0.7:
        opens = some(claims["created"] + tens(500, len(claims)))
        claims["deliver_after"] = np.minimum(opens, claims.get("deliver_by", np.inf))
        claims["promised"] = opens + tens(200, len(claims))
    elif rng.random() < 0.5:
        keys["claims.booking"] = {"share": 0.5, "ahead": "200s", "window": "60s", "every": "120s"}
    if rng.random() < 0.5:
        claims["volume"], keys["couriers.max_volume"] = some(tens(30, len(claims)), 0.9), 35
        couriers["max_volume"] = some(tens(60, len(couriers)), 0.3)
    if rng.random() < 0.4:
        claims["max_aboard"] = some(50 + tens(200, len(claims)))
    if rng.random() < 0.6:
        keys["couriers.depot"] = {"x": "100m", "y": "300m"}
        keys["couriers.returns"] = str(rng.choice(["when_empty", "shift_end"]))
    if rng.random() < 0.4:
        place = rng.choice(["depot", "end"])
        couriers[f"{place}_x"] = some(rng.integers(0, 5, len(couriers)) * SIDE / 4)
        couriers[f"{place}_y"] = SIDE - couriers[f"{place}_x"]
    if rng.random() < 0.6:
        rules = [
            {"after": "300s", "length": "50s", "spread": "100s"},
            {"at": "00:00", "length": "90s"},
        ]
        keys["couriers.breaks"] = [rule for rule in rules if rng.random() < 0.7]
    if rng.random() < 0.6:
        couriers["id"] = [f"c{row}" for row in range(len(couriers))]
        shifts = [couriers.assign(end=couriers["start"] + tens(300, len(couriers)))]
        for most in (200, 1500):
            start = shifts[-1]["end"] + tens(100, len(couriers)) * rng.integers(2)
            x = rng.integers(0, 5, len(couriers)) * SIDE / 4
            shifts.append(couriers.assign(start=start, end=start + tens(most, len(couriers)), x=x))
        couriers = pd.concat(shifts).sample(frac=1, random_state=seed)
    elif rng.random() < 0.3:
        couriers = couriers.drop(columns="end")
    if "end" in couriers and rng.random() < 0.3:
        couriers["break_start"] = some((couriers["start"] + couriers["end"]) / 2)
        couriers["break_end"] = np.minimum(couriers["break_start"] + 40, couriers["end"])
    given = scenario.given | {"claims": claims, "couriers": couriers}
    return desim.Scenario(scenario.keys, **given).with_overrides(keys)


def on_stated_times(scenario, seed, kind):
    """The scenario on times that ignore the map: "places", "zones", "hourly" or "function"."""
    rng, keys = np.random.default_rng(seed), dict(scenario.keys)
    keys["travel"] = {k: v for k, v in keys["travel"].items() if k in ("hourly_speed", "slowdowns")}
    if kind == "places":
        keys["couriers"] = keys["couriers"] | {"battery": "2.5km"}
        keys["charging"] = {"full_in": "200s", "chargers": [{"x": "200m", "y": "200m"}]}
    if kind == "function":
        return desim.Scenario(keys, **scenario.given, travel=_erratic)
    marks = np.linspace(0, SIDE, 3 if kind == "zones" else 5)
    places = pd.DataFrame([(f"{x} {y}", x, y) for x in marks for y in marks], columns=["id", *"xy"])
    matrix = pd.merge(places["id"].rename("from"), places["id"].rename("to"), "cross")
    if kind == "places":
        matrix = matrix[matrix["from"] != matrix["to"]]
        matrix = matrix.assign(metres=rng.uniform(100, 200, len(matrix)))
    if kind == "hourly":
        matrix = matrix.merge(pd.Series([0, 1, 23], name="hour"), "cross")
        keys["clock"] = "00:55"
    matrix = matrix.assign(seconds=rng.choice([10, 30, 120], len(matrix)))
    return desim.Scenario(keys, **scenario.given, places=places, matrix=matrix)


def _erratic(origins, destinations):
    return 10 + (origins.x * 7 + destinations.x * 3 + origins.y * destinations.y) // 1 % 110


def _streets(rng):
    graph = nx.grid_2d_graph(range(0, SIDE + 1, 50), range(0, SIDE + 1, 50)).to_directed()
    for _, _, road in graph.edges(data=True):
        road.update(length=rng.uniform(45, 70), speed_kph=rng.uniform(8, 30))
    return graph


def chaotic_run(scenario, seed, accepted=lambda assignment: None):
    """Assignments that the engine accepts are kept. `accepted` is told of each."""
    rng, simulation = np.random.default_rng(seed), desim.Simulation(scenario, seed, "chaos")
    while simulation.gamble is not None and simulation.gamble.now < 900:
        gamble, assignment = simulation.gamble, desim.Assignment()
        for _ in range(rng.choice([1, 1, 2]) if len(gamble.fleet) else 0):
            _add_change(assignment, gamble, rng)
        try:
            simulation.step(assignment)
        except desim.IllegalAssignment:
            simulation.step(assignment := desim.Assignment())
        accepted(assignment)
    return finish(simulation)


def finish(simulation, dispatcher="insertion"):
    dispatch = load_dispatcher(dispatcher) if isinstance(dispatcher, str) else dispatcher
    while simulation.gamble is not None:
        simulation.step(dispatch(simulation.gamble))
    return desim.result_of(simulation)


def _add_change(assignment, gamble, rng):
    def any_of(things):
        return things[int(rng.integers(len(things)))]

    courier, action = any_of(gamble.fleet), rng.random()
    route = [(stop.claim.number, stop.kind) for stop in courier.route]
    locked = int(bool(route) and courier.route[0].locked)
    positions = sorted(rng.integers(locked, len(route) + 1, 2).tolist())
    positions = positions if rng.random() < 0.6 else []
    held = [s.claim.number for c in gamble.orders for s in c.route if s.kind == "pickup"]
    if action < 0.55 and len(gamble.claims):
        if (fits := gamble.feasible(gamble.fleet[gamble.fleet.number == courier.number])).any():
            assignment.assign(any_of(gamble.claims[fits[:, 0]]).number, courier.number, *positions)
    elif action < 0.7 and held and gamble.rules.move:
        assignment.move(any_of(held), courier.number, *positions)
    elif action < 0.85 and gamble.rules.replace:
        loose = [claim for claim, _ in route[locked:]]
        others = [claim for claim in [*held, *gamble.claims.number.tolist()] if claim not in loose]
        loose += [any_of(others)] * 2 if others and rng.random() < 0.3 else []
        loose = rng.permutation(loose).tolist()
        stops = [(c, "pickup" if c in loose[at + 1 :] else "dropoff") for at, c in enumerate(loose)]
        assignment.replace_route(courier.number, route[:locked] + stops)
    elif action > 0.98 and len(gamble.claims):
        assignment.reject(any_of(gamble.claims).number)
    elif not route and gamble.rules.reposition:
        assignment.reposition(courier.number, *(rng.integers(0, 5, 2) * SIDE / 4))


def meddler(model):
    """A process that does everything that a process may, at random."""
    rng, claims = model.rng, []

    def note(queue):
        while True:
            claims.append((yield queue.get()).claim)

    def release(claim):
        yield model.env.timeout(rng.integers(0, 12) * 10)
        model.release(claim, early=rng.random() < 0.3)

    def place():
        return rng.integers(0, 5, 2) * SIDE / 4

    model.env.process(note(model.watch("created")))
    for _ in range(40):
        yield model.env.timeout(rng.integers(0, 4) * 10 + rng.choice([0, 0.5]))
        loose = [claim for claim in claims if claim.picked_up is None and claim.cancelled is None]
        claim = loose[rng.integers(len(loose))] if loose else None
        courier = model.couriers[rng.integers(len(model.couriers))] if model.couriers else None
        deed = rng.integers(12)
        if deed == 0:
            model.add_claim(
                place(), place(), cancel_at=model.env.now + 300, priority=rng.integers(2)
            )
        elif deed == 1:
            model.add_courier(place(), start=model.env.now + rng.choice([0, 15]), max_claims=7)
        elif deed == 2 and claim:
            model.cancel(claim)
        elif deed in (3, 4) and claim and claim.courier is None:
            model.hold(claim)
            model.env.process(release(claim))
        elif deed in (5, 6, 7) and (held := [claim for claim in loose if claim.courier]):
            model.refuse(held[rng.integers(len(held))])
        elif deed in (8, 9) and courier:
            model.pause(courier, rng.integers(1, 9) * 10)
        elif deed == 10 and courier and rng.random() < 0.3:
            model.end_shift(courier)
        elif claim:
            model.record("quotes", claim=claim, quote=model.quote(claim))
