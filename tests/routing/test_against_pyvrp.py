"""A static day that PyVRP has planned takes just its times when replayed."""

import numpy as np
import pytest
import pyvrp
from pyvrp.stop import MaxIterations
from small import claim, courier, scenario

import desim

VEHICLES, LOADING = 5, 60


@pytest.mark.parametrize("seed", range(3))
def test_a_plan_with_windows_and_a_depot(seed):
    rng, count = np.random.default_rng(seed), 25
    places = np.vstack([[0, 0], rng.integers(-400, 400, (count, 2))])
    blocks = np.abs(places[:, None] - places).sum(axis=2)  # Whole metres, as PyVRP needs.
    opens, services = rng.integers(800, 5000, count), rng.integers(10, 90, count)
    closes, volumes = opens + rng.integers(100, 900, count), rng.integers(1, 9, count)
    clients = [
        pyvrp.Client(at + 1, [volumes[at]], [], services[at], opens[at], closes[at])
        for at in range(count)
    ]
    data = pyvrp.ProblemData(
        [pyvrp.Location(x, y) for x, y in places],
        clients,
        [pyvrp.Depot(0, service_duration=LOADING)],
        [pyvrp.VehicleType(VEHICLES, [35])],
        [blocks],
        [blocks],
    )
    plan = pyvrp.solve(data, MaxIterations(200), seed).best
    assert plan.is_feasible() and any(route.wait_duration() for route in plan.routes())

    # PyVRP's windows limit the start of a service, and `deliver_by` its end.
    claims = [
        claim(
            0,
            0,
            tuple(places[at + 1]),
            deliver_after=opens[at],
            deliver_by=closes[at] + services[at],
        )
        | {"dropoff_service": services[at], "pickup_service": LOADING, "volume": volumes[at]}
        for at in range(count)
    ]
    keys = {
        "couriers": {"speed": "1m/s", "max_claims": count, "max_volume": 35},
        "couriers.depot": {"x": "0m", "y": "0m"},
        "rules.shared_service": "pickups",
        "travel.metric": "manhattan",
        "dispatch_interval": "1s",
        "reveal": ["service"],
    }
    routes = plan.routes()
    visits = [[visit for visit in route.schedule() if visit.is_client()] for route in routes]

    def dispatch(gamble):
        assignment = desim.Assignment()
        for number, route in enumerate(routes):
            if gamble.now == route.start_time():
                stops = [(v.idx, kind) for kind in ("pickup", "dropoff") for v in visits[number]]
                assignment.replace_route(number, stops)
        return assignment

    result = desim.simulate(scenario(claims, [courier()] * len(routes), keys), dispatch)
    assert desim.audit(result) == []
    for visit in (visit for route in visits for visit in route):
        assert result.claims["delivered"][visit.idx] == visit.end_time
    back = result.legs.query("kind == 'return'")["arrived"]
    assert back.tolist() == [route.end_time() for route in routes]
    assert result.metrics["distance_m"] == plan.distance()
    assert result.couriers["busy"].sum() == plan.duration()
