"""Quotes, customers who do not order, and orders that are turned down."""

import numpy as np
import pandas as pd
import pytest
from small import claim, courier, scenario

import desim
from desim.registry import load_dispatcher

LOST = "customer_did_not_order"


def test_customers_balk_as_in_a_queue():
    """One courier, and stops at one place with exponential service: an M/M/1 queue.

    A customer who finds n others is quoted n + 1 mean services, less what has passed of the first.
    So one who tolerates just under k services orders if n < k: a birth and death process.
    """
    count, service, load = 3000, 60, 1.2
    created = np.random.default_rng(0).exponential(service / load, count).cumsum()
    stay = {"distribution": "expon", "scale": "60s"}
    shares = {2: 0.3, 3: 0.3, 5: 0.4}
    tolerance = {
        "mix": [{"value": f"{n * service - 0.001}s", "share": s} for n, s in shares.items()]
    }
    keys = {"claims.dropoff_service": stay, "claims.expected_dropoff_service": "60s"}
    keys |= {"customers.tolerance": tolerance, "dispatch_interval": "on_arrival"}
    day = scenario([claim(at, 0, 0) for at in created], [courier(end=10**7)], keys)
    result = desim.simulate(day, "greedy")

    joins = np.array([sum(s for most, s in shares.items() if most > n) for n in range(6)])
    finds = np.cumprod([1, *(load * joins[:-1])])
    finds /= finds.sum()
    claims = result.claims
    ordered = claims[claims.reason != LOST]
    ahead = np.searchsorted(ordered.created, created) - np.searchsorted(ordered.delivered, created)
    assert np.bincount(ahead) / count == pytest.approx(finds, abs=0.03)
    assert (claims.reason != LOST).groupby(ahead).mean().tolist() == pytest.approx(joins, abs=0.05)
    assert result.metrics["lost_share"] == pytest.approx(1 - finds @ joins, abs=0.03)
    in_system = service * (finds * joins) @ np.arange(1, 7) / (finds @ joins)
    assert result.metrics["click_to_delivery_s"] == pytest.approx(in_system, rel=0.08)


def test_the_quote_becomes_the_promise_and_the_lost_count_against_completion():
    claims = [claim(0, 0, 100), claim(0, 100, 300), claim(5, 0, 900), claim(6, 0, 9, ready=4000)]
    keys = {"customers": {"tolerance": "10min", "padding": "20s"}}
    result = desim.simulate(scenario(claims, [courier()], keys), "greedy")
    assert result.claims.promised.tolist()[:2] == [120, 320]
    assert result.claims.reason.fillna("").tolist() == ["", "", LOST, ""]
    assert (result.metrics["completion_rate"], result.metrics["lost_share"]) == (0.75, 0.25)
    assert "25.0%" in next(line for line in result.summary().splitlines() if "Lost demand" in line)


def test_a_standing_promise_is_the_shortest_quote():
    keys = {"customers.tolerance": "10min", "claims.promise": "11min"}
    result = desim.simulate(scenario([claim(0, 0, 1)], [courier()], keys), "greedy")
    assert result.claims.reason.tolist() == [LOST]


@pytest.mark.parametrize("name", ["lookahead", "insertion"])
def test_to_a_dispatcher_the_lost_never_existed(name):
    keys = {"claims.until": "2h", "claims.preparation": "8min", "offers": None, "kitchens": None}
    keys |= {"uncertainty": None, "claims.patience": None, "customers.promise": False}
    keys |= {"claims.pickup_service": "1min", "claims.dropoff_service": "1min"}
    market = desim.load_scenario("marketplace", keys | {"customers.tolerance.loc": "15min"})
    dispatch, seen, heard = load_dispatcher(name), set(), set()

    def spy(gamble):
        seen.update(gamble.history.id)
        return dispatch(gamble)

    def listen(model):
        queue = model.watch("created")
        while True:
            heard.add((yield queue.get()).claim.id)

    result = desim.simulate(market, spy, processes=[listen])
    orders = result.claims[result.claims.reason != LOST]
    assert seen == heard == set(orders.id) and result.metrics["lost"] > 20

    places = ["id", "created", "source_x", "source_y", "destination_x", "destination_y"]
    log = {
        "claims": {k.removeprefix("claims."): keys[k] for k in keys if "claims.p" in k and keys[k]}
    }
    log["claims"]["dropoff_service"] = "1min"
    same = {k: market.keys[k] for k in ("travel", "rules", "money")} | log
    same["couriers"] = {"speed": "19km/h", "max_claims": 2, "pay": market.keys["couriers"]["pay"]}
    fleet = result.couriers[["id", "start", "end", "x", "y"]]
    replay = desim.simulate(desim.Scenario(same, claims=orders[places], couriers=fleet), name)
    assert replay.claims.delivered.tolist() == pytest.approx(orders.delivered.tolist())


def test_far_orders_are_turned_down_only_under_load():
    claims = [claim(0, 0, 500), claim(20, 0, 500), claim(30, 0, 50), claim(5000, 0, 500)]
    rules = [{"trip": "400m", "load": 1}, {"quote": "1200s"}]
    for rule in rules:
        result = desim.simulate(scenario(claims, [courier()], {"admission": rule}), "greedy")
        assert result.claims.reason.fillna("").tolist() == ["", "rejected", "", ""]
        assert desim.audit(result) == []


def test_experiments_show_lost_demand_and_margin_and_reuse_their_runs(tmp_path):
    day = desim.load_scenario("marketplace", {"claims.until": "30min"})
    variants = {"fussy": {"customers.tolerance": "22min"}}
    found = desim.compare(day, ["greedy"], variants=variants, seeds=3, workers=1, cache=tmp_path)
    text = " ".join(found.summary().split())
    assert "Lost demand" in text and "lost demand rises" in text and "earns less" in text
    assert len(list(tmp_path.glob("*/*.json"))) >= 6 and not list(tmp_path.glob("own-*"))


def test_every_dispatcher_meets_the_same_customers():
    """One who orders at a long quote under one dispatcher orders at a shorter under another."""
    market = desim.load_scenario("marketplace", {"claims.until": "2.5h", "claims.scale": 1.3})
    both = pd.concat(desim.simulate(market, name).claims for name in ("greedy", "insertion"))
    both = both.assign(lost=both.reason == LOST).sort_values("promised").groupby("id").lost
    assert both.is_monotonic_increasing.all() and (both.nunique() == 2).sum() > 5
