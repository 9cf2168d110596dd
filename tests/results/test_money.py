"""Pay, revenue and margin on a day that can be worked out on paper."""

import pytest
from small import claim, courier, scenario

import desim

PAY = {"per_claim": 4, "per_km": 1, "overtime_hour": 36}
PAY["bonus"] = {"night": {"start": "23:50", "end": "00:10", "per_claim": 2, "per_hour": 9}}
MONEY = {"revenue": 10, "revenue_per_km": 2, "lost_claim": 3, "late_delivery": 5}
MONEY |= {"late_minute": 0.6, "waiting_minute": 0.06, "km": 0.2}


def run(**keys):
    claims = [
        claim(0, 0, 500, promised=400),
        claim(10, 0, 100, cancel_at=60),
        claim(1000, 500, 1500, promised=2000),
    ]
    keys |= {"clock": "23:55", "couriers.pay": PAY, "money": MONEY}
    return desim.simulate(scenario(claims, [courier(end=1800)], keys), "greedy")


def test_margin_is_revenue_less_pay_and_other_costs():
    result = run()
    pay = 2 * 4 + 1.5 + 2 + 9 / 4 + 36 * 200 / 3600
    others = 3 + 5 + 0.6 * 100 / 60 + 0.06 * 1500 / 60 + 0.2 * 1.5
    figures = [result.metrics[name] for name in ("revenue", "cost", "other_costs", "margin")]
    assert figures == pytest.approx([23, pay, others, 23 - pay - others])
    assert desim.audit(result) == []


def test_nothing_of_the_warm_up_counts():
    metrics = run(warm_up="10min").metrics
    assert [metrics["revenue"], metrics["cost"]] == pytest.approx([12, 4 + 1 + 9 / 12 + 2])
    assert metrics["other_costs"] == pytest.approx(1 + 0.2)


@pytest.mark.parametrize("name", ["margin", "revenue", "cost"])
def test_the_audit_catches_wrong_money(name):
    result = run()
    result.metrics[name] += 1
    assert [finding.rule for finding in desim.audit(result)] == ["metrics"]
