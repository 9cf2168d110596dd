"""Sizing by weekday, for a share of days, and for any metric."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats
from small import log_of_days

import desim
from desim.experiments.runs.jobs import Outcome
from desim.experiments.runs.runner import Runner
from desim.statistics.targets import parse_targets, targets_text


def size(day, target, seeds=2, **options):
    return desim.size(day, target, "greedy", seeds, workers=1, cache=False, **options)


def rush(**claims):
    """Claims come within one minute, cannot wait, and keep a courier for most of the hour."""
    claims = {"rate": "6/min", "until": "1min", "patience": "0s", "trip": "0m"} | claims
    return desim.Scenario(
        {
            "clock": "23:00",
            "dispatch_interval": "on_arrival",
            "area": {"width": "1m", "height": "1m"},
            "claims": claims | {"dropoff_service": "50min"},
            "couriers": {"count": 1, "speed": "1km/s", "pay": {"hourly_guarantee": 10}},
        }
    )


def test_each_weekday_gets_its_own_shifts_and_the_roster_reads_back(tmp_path):
    week = rush(arrivals="regular", weekdays={"monday": 0.5, "saturday": 2, "sunday": 0})
    found = size(week, "CR>=100%", shortest_shift="1h")
    assert found.fleet.couriers == 12
    assert "39 courier hours a week, at a cost of 390" in found.summary()
    plotted = found.panels()[0](Figure().subplots())
    assert [int(text.get_text()) for text in plotted.texts] == [3, 6, 12]
    folder = found.save(tmp_path / "plan")
    roster = pd.read_csv(folder / "roster.csv")
    assert roster.iloc[-1].tolist() == ["saturday", "23:00", "00:00", 12]
    assert roster["count"].tolist() == [3, 6, 6, 6, 6, 12]
    for day in (folder, week.with_overrides({"couriers.shifts": str(folder / "roster.csv")})):
        runs = [desim.simulate(day, "greedy", seed).metrics for seed in range(7)]
        assert [run["courier_hours"] for run in runs] == [3, 6, 6, 6, 6, 12, 0]
        assert [run["completion_rate"] for run in runs] == [1] * 6 + [None]


def test_nine_days_in_ten_takes_the_poisson_quantile():
    """A day is met if it has no more claims than couriers."""
    found = size(rush(), "CR>=100% on 9 days in 10", plan=False)
    assert found.feasible
    assert 0.9 <= stats.poisson.cdf(found.fleet.couriers, 6) < 0.985
    assert found.days_met(found.fleet) >= 0.9 * len(found.fleet.seeds)


@pytest.fixture
def stand_ins(monkeypatch):
    """Runs in which each courier adds a point of CR to the luck of the day."""
    luck = {"stream": 0}

    def run(self, setups, seeds):
        def outcome(count, seed):
            rate = count / 100 + np.random.default_rng([luck["stream"], seed]).normal(0, 0.03)
            return Outcome({"completion_rate": rate, "click_to_delivery_s": 1.0})

        return [
            [outcome(s.scenario.settings.couriers.count, seed) for seed in seeds] for s in setups
        ]

    monkeypatch.setattr(Runner, "run", run)
    return luck


def test_two_seeds_get_more_seeds_and_not_more_couriers(stand_ins):
    """51 is the true answer, and two days' luck is worth 2 couriers either way."""
    day, fleets = rush(), []
    for stream in range(12):
        stand_ins["stream"] = stream
        found = size(day, "CR>=0.501", plan=False)
        assert found.feasible
        fleets.append(found.fleet.couriers)
    assert set(fleets) <= {51, 52, 53} and np.mean(fleets) < 52


def test_a_log_of_weeks_gets_a_roster_that_holds_on_its_days(tmp_path):
    log = log_of_days("2024-05-01", 8, opens=21, hours=4)
    found = size(log, "CTD<=12min", longest_shift="5h", shortest_shift="5h")
    assert [len(kind.turns) for kind in found.week] == [1, 1, 2, 1, 1, 1, 1]
    assert any("fitted to these very days" in note for note in found.account().notes)
    folder = found.save(tmp_path / "plan")
    for day in (folder, log.with_overrides({"couriers.shifts": str(folder / "roster.csv")})):
        again = desim.compare(day, "greedy", found.plan.seeds, workers=1)
        assert again.values["greedy"] == found.plan.values
    assert again.mean("greedy", "CTD").mean <= 720
    whole = desim.simulate(folder, "greedy").metrics
    assert whole["completion_rate"] == 1


def test_an_own_metric_is_a_target_and_a_budget_is_checked():
    def turned_away(result):
        return (result.claims["status"] == "cancelled").sum()

    day = rush(arrivals="regular")
    found = size(day, "turned_away<=2 and CR>=0.1", metrics=[turned_away], plan=False)
    assert found.feasible and found.fleet.couriers == 4
    found = size(day, "CR>=1 and cost<=20", plan=False)
    assert found.fleet.couriers == 6 and not found.feasible
    assert "it misses Cost ≤ 20" in found.account().lead[0]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("CR>=0.9 and CTD<30min on 9 days in 10", "CR ≥ 90% and CTD ≤ 30 min on 9 days in 10"),
        (["CR>=0.9", "on 95% of days"], "CR ≥ 90% on 19 days in 20"),
        (
            ["CR>=0.9", "p90<=1h 4 of 5 days"],
            "CR ≥ 90% on the average day, and 90th percentile ≤ 60 min on 8 days in 10",
        ),
    ],
)
def test_shares_of_days_as_they_are_typed(given, expected):
    assert targets_text(parse_targets(given)) == expected


@pytest.mark.parametrize("text", ["CR>=0.9 on 10 days in 10", "CR>=0.9 on 1 in 0", "on 9 in 10"])
def test_unclear_shares_of_days_are_refused(text):
    with pytest.raises(desim.InputError, match="target"):
        parse_targets(text)
