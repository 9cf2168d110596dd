"""Scenarios paired with the unchanged one, and the price of a gain."""

import json

import numpy as np
import pytest
from scipy import stats
from small import claim, courier, log_of_days, scenario

import desim
from desim.cli import app
from desim.experiments.compare.entries import parse_variants
from desim.experiments.compare.result import Comparison


def compare(day, variants, dispatchers="greedy", seeds=4, **options):
    return desim.compare(day, dispatchers, seeds, variants=variants, workers=1, **options)


def test_a_variant_that_changes_nothing_differs_by_exactly_zero(town):
    noisy = town.with_overrides({"uncertainty": {"travel": 0.3, "refusal": 0.2, "no_show": 0.1}})
    same = {"empty": {}, "restated": {"couriers.speed": "18km/h"}, "named": {"description": "x"}}
    found = compare(noisy, same, "random", cache=False)
    defined = found.differences.query("seeds > 0")
    assert set(defined["variant"]) == set(same)
    assert (defined[["difference", "low", "high"]] == 0).all(axis=None)
    assert "no difference between 'restated' and the unchanged" in found.summary()


def test_variants_are_paired_with_the_unchanged_under_each_dispatcher(town, tmp_path):
    found = compare(town, "fewer:couriers.count=4", ["greedy", "hungarian"], confidence=0.8)
    assert found.pairs == [
        ("hungarian", "greedy"),
        ("fewer with greedy", "greedy"),
        ("fewer with hungarian", "hungarian"),
        ("fewer with hungarian", "fewer with greedy"),
    ]
    after, before = (
        [desim.simulate(day, "hungarian", seed).metrics["completion_rate"] for seed in range(4)]
        for day in (town.with_overrides({"couriers.count": 4}), town)
    )
    expected = stats.ttest_rel(after, before).confidence_interval(1 - 0.2 / 4)
    gap = found.difference("fewer with hungarian", "hungarian", "CR")
    assert gap[1:3] == pytest.approx(tuple(expected))
    loaded = desim.load_comparison(found.save(tmp_path / "out"))
    assert loaded.summary() == found.summary()
    assert len(loaded.example("fewer with greedy").couriers) == 4


def test_the_days_of_a_log_are_the_replicates():
    whole = log_of_days("2024-05-01", 3)
    found = compare(whole, {"quick": {"couriers.speed": "9m/s"}}, seeds=50)
    assert found.days == ["2024-05-01", "2024-05-02", "2024-05-03"]
    days = [whole.with_overrides({"log.day": day, "couriers.speed": "9m/s"}) for day in found.days]
    alone = [desim.simulate(day, "greedy").metrics["click_to_delivery_s"] for day in days]
    assert found.series("quick", "CTD") == pytest.approx(alone)
    assert "log.day=none" in compare(days[0], None, seeds=1).summary()
    assert "On 3 days of the log" in found.summary()
    assert len(compare(whole, {"quick": {"couriers.speed": "9m/s"}}, whole_log=True).seeds) == 1


def test_a_variant_with_other_days_is_run_whole_and_says_so():
    found = compare(log_of_days("2024-05-01", 3), {"short": {"log.end": "2024-05-03"}})
    assert not found.days
    assert any("run in one piece" in note for note in found.notes)


def test_the_lead_says_who_wins_by_how_much_and_what_gets_worse():
    def runs(rate, minutes, overtime):
        noise = np.random.default_rng(overtime).normal(size=9) * 1e-4
        names = "completion_rate", "click_to_delivery_s", "overtime_s"
        return [
            dict(zip(names, (rate + e, 60 * minutes, overtime + e), strict=True)) for e in noise
        ]

    values = {"old": runs(0.6, 40, 6000), "new": runs(0.7, 38, 10500)}
    (lead,) = Comparison("", list(range(9)), values, values["new"], 0.95, "claims").account().lead
    assert lead.startswith("new does better than old: completion is 10.00 points higher")
    assert "the mean delivery is 2.00 min quicker (38.00 min against 40.00 min)" in lead
    assert lead.endswith("The price: overtime rises by 75%.")


def test_scheduled_claims_are_judged_by_their_windows():
    day = scenario([claim(0, 0, 100, deliver_after=60, promised=150)], [courier()])
    (lead,) = compare(day, {"slow": {"couriers.speed": "0.5m/s"}}).account().lead
    assert "'slow' does worse" in lead and "in the window is 100.00 points lower" in lead


def test_the_price_has_lateness_and_cost_where_the_scenario_has_them():
    day = scenario([claim(0, 0, 100, promised=80)], [courier(end=60)], {"couriers.pay.per_km": 10})
    found = compare(day, {"slow": {"couriers.speed": "0.5m/s"}})
    changes = {each.metric: each.estimate.mean for each in found.changes("slow", "unchanged")}
    assert changes == {
        "completion_rate": 0,
        "click_to_delivery_s": 100,
        "click_to_delivery_p95_s": 100,
        "late_share": 0,
        "lateness_s": 100,
        "overtime_s": 100,
        "distance_per_delivery_m": 0,
        "cost_per_delivery": 0,
    }
    assert "On this one day" in found.summary()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a:x.y=1, z=2min", {"a": {"x.y": 1, "z": "2min"}}),
        ("x=1", {"x=1": {"x": 1}}),
        ("late start:clock=05:30", {"late start": {"clock": "05:30"}}),
        ("a:x=[1,2],y={p=1,q=2}", {"a": {"x": [1, 2], "y": {"p": 1, "q": 2}}}),
        ('a:dispatcher="hungarian:a=1,b=2"', {"a": {"dispatcher": "hungarian:a=1,b=2"}}),
    ],
)
def test_variants_as_they_are_typed(text, expected):
    assert parse_variants(text) == expected


@pytest.mark.parametrize(
    ("variants", "message"),
    [
        ("fewer", "NAME:KEY=VALUE"),
        ("a:couriers.cont=1", "variant 'a'.*Did you mean 'count'"),
        (["a:couriers.count=1", "a:couriers.count=2"], "name is taken"),
        ("unchanged:couriers.count=1", "name is taken"),
        ("a:couriers.count=1,couriers.count=2", "twice"),
        ("a:dispatcher.hungarian.scale=1km", "no effect"),
        ({"a": 3}, "keys and their values"),
        ({str(n): {} for n in range(200)}, "past the limit"),
    ],
)
def test_a_bad_variant_is_refused_before_any_run(town, variants, message):
    with pytest.raises(desim.DesimError, match=message):
        compare(town, variants, progress=pytest.fail)


def test_the_command_takes_variants_and_own_metrics(town, write, capfd):
    write("mine.py", "def fleet(result):\n return len(result.couriers)")
    words = "compare town.toml -d greedy --variant two:couriers.count=2 --metric mine.py:fleet"
    app([*words.split(), "--seeds=2", "-j1", "--json"], standalone_mode=False)
    rows = json.loads(capfd.readouterr().out)["differences"]
    assert [(r["variant"], r["difference"]) for r in rows if r["metric"] == "fleet"] == [
        ("two", -4)
    ]
