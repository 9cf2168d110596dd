"""All behaviours at once: flat, at random, forked, imagined and learnt from."""

import numpy as np
import pytest
from chaos import finish
from small import assert_same_run

import desim
from desim.registry import load_dispatcher

SHORT = {"claims.until": "50min", "clock": "18:30", "claims.scale": 0.4, "claims.source.sites": 6}
SHORT["couriers.count"] = 14
DISPATCHERS = ["random", "greedy", "hungarian", "insertion", "lookahead", "learned", "zone-value"]


def market(**keys):
    return desim.load_scenario("marketplace", SHORT | keys)


def stepped(scenario, ticks):
    simulation, dispatch = desim.Simulation(scenario), load_dispatcher("insertion")
    for _ in range(ticks):
        simulation.step(dispatch(simulation.gamble))
    return simulation


@pytest.mark.parametrize("name", ["hungarian", "insertion", "lookahead"])
def test_flat_responses_change_nothing(name):
    without = market(customers=None, offers=None, **{"kitchens.cooks": None})
    flat = {"customers": {"tolerance": "9h", "promise": False}, "offers": {"least_hourly": 0.01}}
    flat |= {"kitchens.cooks": 99, "admission": {"quote": "9h"}}
    plain, result = (desim.simulate(each, name) for each in (without, without.with_overrides(flat)))
    assert len(result.info.processes) == 4
    assert_same_run(plain, result)


def random_market(rng):
    def either(*choices):
        return choices[rng.integers(len(choices))]

    keys = {
        "dispatch_interval": either("10s", "30s", "3min", "on_arrival"),
        "horizon": either(None, "45min"),
        "warm_up": either("0s", "10min"),
        "couriers.max_claims": either(1, 2, 4),
        "couriers.pay.bonus.peak": {
            "start": "19:00",
            "end": "01:00",
            "per_claim": 1,
            "per_hour": 2,
        },
        "claims.patience": either(None, "6min", "40min"),
        "claims.deliver_within": either(None, "45min"),
        "kitchens": {"cooks": either(1, 3), "tells": either(True, False), "spread": 0.3},
        "customers.tolerance.loc": either("5min", "30min"),
        "offers.least_hourly.scale": either(8, 14, 25),
        "offers.delay": either(None, "30s", {"distribution": "expon", "scale": "2min"}),
        "admission": either(None, {"trip": "2km", "load": 1}, {"quote": "35min"}),
        "claims.booking": either(None, {"ahead": "30min", "window": "20min", "share": 0.3}),
        "couriers.depot": either(None, {"x": "4km", "y": "3km"}),
        "couriers.breaks": either(None, [{"after": "25min", "length": "8min", "spread": "10min"}]),
        "rules.divert": either(True, False),
        "rules.pickup_entry": either("0s", "1min"),
        "uncertainty": either(None, {"refusal": 0.2, "withdrawal": 0.2, "preparation": 0.4}),
    }
    shifts = [{"start": f"{at}min", "length": "40min", "count": 5} for at in (0, 10, 25)]
    return market(**keys, **either({}, {"couriers.count": None, "couriers.shifts": shifts}))


@pytest.mark.filterwarnings("ignore:zone-value has no table")
@pytest.mark.parametrize("number", range(2 * len(DISPATCHERS)))
def test_random_markets_pass_the_audit(number):
    scenario = random_market(np.random.default_rng(number))
    result = desim.simulate(scenario, DISPATCHERS[number % len(DISPATCHERS)], number)
    assert desim.audit(result) == []


def test_a_saved_run_passes_the_audit_and_repeats(tmp_path):
    result = desim.simulate(market(), "insertion")
    result.save(tmp_path / "run")
    assert desim.audit(tmp_path / "run") == []
    assert_same_run(result, desim.simulate(tmp_path / "run", "insertion"))


def test_a_fork_has_the_same_future():
    simulation = stepped(market(), 60)
    assert_same_run(finish(simulation.fork()), finish(simulation))


def test_an_imagined_run_knows_the_orders_and_the_unreliability_so_far():
    gamble = stepped(market(**{"customers.tolerance.loc": "0min"}), 80).gamble
    imagined = gamble.imagine(1)
    assert gamble.uncertainty.refusal > 0 and imagined.gamble.uncertainty == gamble.uncertainty
    orders = gamble.history
    for name in ("id", "ready", "promised"):
        assert getattr(imagined.gamble.history, name).tolist() == getattr(orders, name).tolist()
    carried = {each["id"] for each in gamble.to_dict()["under_way"]}
    assert carried == {stop.claim.id for courier in gamble.fleet for stop in courier.route}
    claims = finish(imagined).claims
    assert len(orders) < (claims.created <= gamble.now).sum()
    assert set(claims[claims.created > gamble.now].trip) <= set(orders.trip)


def test_a_learners_reward_counts_the_lost():
    gymnasium = pytest.importorskip("gymnasium")
    env = gymnasium.make(
        "desim.learning.environment:desim/Dispatch-v0", scenario=market(), reward="densified"
    )
    env.reset(seed=0)
    total, over = 0.0, False
    while not over:
        _, reward, terminated, truncated, info = env.step(0)
        total, over = total + reward, terminated or truncated
    assert info["metrics"]["lost"] > 0
    assert total == pytest.approx(info["metrics"]["completion_rate"])
