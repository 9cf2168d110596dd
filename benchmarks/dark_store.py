"""`lookahead` on `dark-store`, against a dispatcher that has PyVRP plan afresh at every tick.

python benchmarks/dark_store.py [--first 100] [--seeds 3] [--iterations 100]

PyVRP is given every order that is due within 90 minutes, and each rider's time back at the store.
It plans several trips for each, to be as little late as it can and then to ride least.
"""

import argparse
import math
import time
import warnings
from itertools import takewhile

import numpy as np
import pyvrp
from pyvrp.stop import MaxIterations

import desim

AHEAD, GRACE = 5400, 1800  # A rider may be back this many seconds after their shift.
MARGIN = 180  # seconds that it plans to be early, as services take longer at times
METRES_A_SECOND = 5  # If a rider's time were free, they would be left waiting at doors.
# A second's lateness costs as much as 50 m, from the first iteration on.
PENALTY = pyvrp.PenaltyParams(min_penalty=50, max_penalty=50)


class LeastBad(pyvrp.IteratedLocalSearchCallbacks):
    """PyVRP's own `best` ignores plans that are late, and at a peak every plan may be."""

    cost, plan = math.inf, None

    def on_iteration(self, current, candidate, best, evaluator) -> None:
        for plan in (candidate, best):
            if (cost := evaluator.penalised_cost(plan)) < self.cost:
                self.cost, self.plan = cost, plan


class Replanner:
    """For one store, with one kind of rider."""

    def __init__(self, scenario: desim.Scenario, iterations: int) -> None:
        couriers = scenario.settings.couriers
        self._detour, self._speed = scenario.settings.travel.detour, couriers.speed
        self._break = max(each.length for each in couriers.breaks)
        self._iterations = iterations

    def __call__(self, gamble: desim.Gamble) -> desim.Assignment:
        claims, assignment = gamble.claims, desim.Assignment()
        claims = claims[claims.deliver_after < gamble.now + AHEAD]
        if not len(claims) or not (stints := list(self._stints(gamble))):
            return assignment
        data = self._problem(gamble.now, claims, stints)
        found = LeastBad()
        params = pyvrp.SolveParams(pyvrp.IteratedLocalSearchParams(callbacks=found), PENALTY)
        pyvrp.solve(data, MaxIterations(self._iterations), collect_stats=False, params=params)
        for route in found.plan.routes():
            courier, available, _ = stints[route.vehicle_type()]
            start, *visits = route.schedule()
            trip = list(takewhile(lambda visit: visit.is_client(), visits))
            if not trip or courier.claims or not courier.accepts:
                continue
            # PyVRP may start late to shorten the whole route. Leaving sooner keeps more promises.
            orders = claims[[visit.idx for visit in trip]]
            sooner = min(
                trip[0].start_time - orders.deliver_after[0], start.start_time - orders.ready.max()
            )
            sets_out = max(start.start_time - sooner, available) < gamble.now + gamble.interval
            fits = len(trip) <= courier.max_claims and orders.volume.sum() <= courier.max_volume
            done = trip[-1].end_time + sum(visit.time_warp for visit in [start, *trip])
            if sets_out and fits and done + gamble.interval <= courier.break_at:
                stops = [(claims[v.idx], kind) for kind in ("pickup", "dropoff") for v in trip]
                assignment.replace_route(courier, stops)
        return assignment

    def _stints(self, gamble: desim.Gamble):
        """Each rider with a time at which they are at the store, and one to be back by."""
        for courier in gamble.fleet:
            way = math.dist((courier.free_x, courier.free_y), (courier.depot_x, courier.depot_y))
            back, end = courier.free_at + way * self._detour / self._speed, courier.end + GRACE
            spans = [(back, min(courier.break_at, end)), (courier.break_at + self._break, end)]
            yield from (
                (courier, a, b) for a, b in spans if a < min(b, courier.end, gamble.now + AHEAD)
            )

    def _problem(self, now: float, claims, stints) -> pyvrp.ProblemData:
        places = np.vstack([claims.source[0], claims.destination])
        metres = self._detour * np.linalg.norm(places[:, None] - places, axis=2)
        seconds, loading = np.ceil(metres / self._speed).astype(int), claims.pickup_service.max()
        soonest = min(stint[1] for stint in stints)
        clients = []
        for place, claim in enumerate(claims, 1):
            earliest = max(
                max(soonest, claim.ready) + loading + seconds[0, place], claim.deliver_after
            )
            closes = max(claim.promised - claim.dropoff_service - MARGIN, earliest)
            times = claim.dropoff_service, max(claim.deliver_after, 0), closes, claim.ready
            load = [math.ceil(claim.volume * 10), 1000]
            clients.append(pyvrp.Client(place, load, [], *map(math.ceil, times)))
        vehicles = [
            pyvrp.VehicleType(
                capacity=[int(courier.max_volume * 10), 1000 * courier.max_claims],
                tw_early=math.ceil(max(since, now)),
                tw_late=math.ceil(max(until, since, now)),
                start_late=math.ceil(max(min(until, courier.end), since, now)),
                unit_duration_cost=METRES_A_SECOND,
                reload_depots=[0],
            )
            for courier, since, until in stints
        ]
        return pyvrp.ProblemData(
            [pyvrp.Location(x, y) for x, y in places],
            clients,
            [pyvrp.Depot(0, service_duration=math.ceil(loading))],
            vehicles,
            [metres.round().astype(int)],
            [seconds],
        )


def figures(scenario: desim.Scenario, dispatcher, seed: int) -> list[float]:
    began = time.process_time()
    result = desim.simulate(scenario, dispatcher, seed)
    seconds, claims, metrics = time.process_time() - began, result.claims, result.metrics
    on_time = (claims["delivered"] <= claims["promised"]).mean()
    shares = [100 * share for share in (metrics["completion_rate"], on_time)]
    return [*shares, metrics["click_to_delivery_s"] / 60, metrics["distance_m"] / 1000, seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=100, help="those below 100 were tuned on")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--iterations", type=int, default=100, help="of PyVRP at each tick")
    given, scenario = parser.parse_args(), desim.load_scenario("dark-store")
    warnings.simplefilter("ignore", pyvrp.exceptions.PenaltyBoundWarning)
    desim.simulate(scenario, "lookahead")  # It may have to compile.
    entrants = {"lookahead": "lookahead", "PyVRP": Replanner(scenario, given.iterations)}
    print(f"{'':>10}{'CR %':>10}{'on time %':>10}{'CTD min':>10}{'km':>10}{'CPU s':>10}")
    for name, dispatcher in entrants.items():
        seeds = range(given.first, given.first + given.seeds)
        means = np.mean([figures(scenario, dispatcher, seed) for seed in seeds], axis=0)
        print(f"{name:>10}" + "".join(f"{mean:10.2f}" for mean in means), flush=True)


if __name__ == "__main__":
    main()
