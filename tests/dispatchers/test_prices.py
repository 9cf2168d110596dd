"""`lookahead` dispatches to the user's prices, and by the user's forecast."""

import numpy as np
import pytest
from small import claim, courier, scenario

import desim
from desim.dispatchers.lookahead import Lookahead

PRICES = {
    "lost_claim": 6,
    "waiting_minute": 0.2,
    "late_minute": 0.1,
    "km": 0.2,
    "overtime_hour": 5,
}
QUANTITIES = {
    "lost_claim": lambda metrics: metrics["claims"] - metrics["delivered"],
    "waiting_minute": lambda metrics: metrics["click_to_delivery_s"],
    "late_minute": lambda metrics: metrics["lateness_s"],
    "km": lambda metrics: metrics["distance_per_delivery_m"],
    "overtime_hour": lambda metrics: metrics["overtime_s"],
}
BUSY = {
    "area": {"width": "5km", "height": "5km"},
    "claims": {"rate": "70/h", "until": "3h", "patience": "15min", "promise": "25min"},
    "couriers": {
        "speed": "20km/h",
        "max_claims": 3,
        "shifts": [{"start": f"{hour}h", "length": "1h", "count": 10} for hour in range(3)],
    },
}


def mean_of(quantity, day, dispatcher):
    return np.mean([quantity(desim.simulate(day, dispatcher, seed).metrics) for seed in range(4)])


def with_prices(prices):
    return "lookahead:" + ",".join(f"{name}={price}" for name, price in prices.items())


@pytest.mark.parametrize("name", PRICES)
def test_raising_a_price_lowers_its_quantity(name):
    day, factor = desim.Scenario(BUSY), 3 if name in ("lost_claim", "waiting_minute") else 8
    day = day.with_overrides({"claims.scale": 1.4})
    usual, dearer = (
        mean_of(QUANTITIES[name], day, with_prices(PRICES | {name: PRICES[name] * times}))
        for times in (1, factor)
    )
    assert dearer < 0.97 * usual


@pytest.mark.parametrize("change", [{}, {"lost_claim": 60}, {"km": 2}, {"waiting_minute": 0.4}])
def test_knowing_the_prices_lowers_their_total(change):
    money = PRICES | change
    pay = {"overtime_hour": money.pop("overtime_hour")}
    day = desim.Scenario(BUSY | {"money": money}).with_overrides({"couriers.pay": pay})
    blind = desim.load_dispatcher("lookahead")

    def without_prices(gamble):
        gamble._observer.prices = type(gamble.prices)()
        return blind(gamble)

    totals = [
        mean_of(lambda metrics: metrics["priced_cost"], day, dispatcher)
        for dispatcher in ("lookahead", without_prices, "hungarian", "insertion")
    ]
    assert totals[0] == min(totals)


@pytest.mark.parametrize("km", [0.1, 0.4])
def test_repositioning_pays_at_the_prices(km):
    money = {"lost_claim": 20, "waiting_minute": 0.3, "km": km}
    day = desim.load_scenario("commute", {"money": money, "claims.until": "90min"})
    moving, staying = (
        desim.simulate(day.with_overrides({"rules.reposition": allowed}), "lookahead").metrics
        for allowed in (True, False)
    )
    assert moving["priced_cost"] < staying["priced_cost"]


def test_options_and_money_are_the_same_prices():
    keys = {"money": {"revenue": 8, "lost_claim": 1, "waiting_minute": 0.2, "late_minute": 0.1}}
    keys["couriers.pay"] = {"per_claim": 3, "per_km": 0.2, "overtime_hour": 5}
    plain = desim.Scenario(BUSY)
    by_money = desim.simulate(plain.with_overrides(keys), "lookahead")
    by_options = desim.simulate(plain, with_prices(PRICES))
    assert by_money.claims["delivered"].equals(by_options.claims["delivered"])
    # Whatever is saved at those prices is gained as margin.
    metrics = by_money.metrics
    assert metrics["margin"] == pytest.approx(5 * metrics["claims"] - metrics["priced_cost"])
    assert desim.audit(by_money) == []


@pytest.mark.parametrize(
    ("money", "shown"),
    [({"lost_claim": 6, "km": 1}, True), ({"revenue": 8, "lost_claim": 6, "km": 1}, False)],
)
def test_a_comparison_leaves_the_priced_cost_to_the_margin_where_there_is_revenue(money, shown):
    priced = desim.Scenario(BUSY).with_overrides({"money": money})
    assert ("Cost at your prices" in str(desim.compare(priced, ["greedy"], seeds=2))) == shown


def test_a_claim_that_costs_more_than_it_brings_is_turned_down():
    claims = [claim(0, 0, 900), claim(0, 0, 5000), claim(9, 0, 5000, priority=1)]
    result = desim.simulate(scenario(claims, [courier()] * 3), "lookahead:lost_claim=3,km=1")
    assert result.claims["reason"].fillna("").tolist() == ["", "rejected", ""]


def test_unpriced_waiting_is_no_reason_to_leave_a_claim():
    day = scenario(
        [claim(0, 0, 100, ready=3000)], [courier(5000, start=9000)], {"money.revenue": 1}
    )
    assert desim.simulate(day).metrics["delivered"] == 1


@pytest.mark.parametrize(
    ("options", "message"), [("km=1", "cannot be weighed"), ("lost_claim=-1", "price of 0 or more")]
)
def test_bad_prices_are_named(options, message):
    with pytest.raises(desim.DesimError, match=message):
        desim.simulate(desim.Scenario(BUSY), f"lookahead:{options}")


def commute(seed):
    """Demand moves to the other end of town after an hour."""
    rng = np.random.default_rng(seed)
    times = np.sort(rng.uniform(0, 5400, 45))
    sources = np.where(times < 3600, 0, 900) + rng.uniform(-40, 40, len(times))
    claims = [
        claim(time, x, (x, rng.uniform(250, 350))) for time, x in zip(times, sources, strict=True)
    ]
    return scenario(claims, [courier()] * 14)


def test_a_forecast_sends_couriers_ahead_but_may_not_be_the_day_itself():
    today = commute(0)
    blind, warned = (
        desim.simulate(today, Lookahead(forecast=f)).metrics for f in (None, commute(1))
    )
    assert warned["completion_rate"] == blind["completion_rate"] == 1
    assert warned["click_to_delivery_s"] < 0.9 * blind["click_to_delivery_s"]
    with pytest.raises(desim.DesimError, match="the future"):
        desim.simulate(today, Lookahead(forecast=today))
