"""Replays that hold only a part of a run."""

import re

import pytest
from small import claim, courier, scenario

import desim
from desim.report import coverage


def look_up(page, name):
    page.fill("#find", name)
    page.press("#find", "Enter")
    return " ".join(page.inner_text("#panel").split())


def test_a_large_run_says_what_its_replay_covers(show, monkeypatch):
    monkeypatch.setattr(coverage, "MOST_CLAIMS", 400)
    result = desim.simulate(desim.load_scenario("easy"), "greedy")
    page = show(result)
    said = page.inner_text(".covered")
    shown = page.evaluate("replay.run.claims.id.filter((_, row) => replay.run.claims.played[row])")
    assert re.search(
        rf"cover 0\d:\d\d to 0\d:\d\d, sampled 1 in \d+: {len(shown)} of the 2,500", said
    )
    start, end = page.evaluate("[replay.data.start, replay.data.end]")
    claims = result.claims[result.claims["created"].between(start, end)]
    theirs = claims["id"][claims["courier"].isin(page.evaluate("replay.run.couriers.id"))]
    assert set() < set(theirs) <= set(shown) and len(shown) <= 400


def test_a_chosen_period_is_kept_or_refused(monkeypatch):
    monkeypatch.setattr(coverage, "MOST_CLAIMS", 10)
    orders = [claim(600 * number, 0, 10) for number in range(60)]
    result = desim.simulate(scenario(orders, [courier()]), "greedy")
    assert coverage.choose_coverage([result], "02:00", "03:00") == ((7200, 10800), 1)
    assert coverage.choose_coverage([result], "02:00", None) == ((7200, 10800), 1)
    with pytest.raises(desim.InputError, match="Choose a shorter period"):
        coverage.choose_coverage([result], "02:00", "09:00")


def test_panels_keep_to_the_period_and_histories_are_whole(show):
    orders = [claim(0, 0, 5000), claim(0, 0, 100), claim(1000, 1000, 1200)]
    orders += [claim(5000, 5000, 5100), claim(6000, 5100, 20_000)]
    result = desim.simulate(scenario(orders, [courier()], {"couriers.max_claims": 3}), "insertion")
    assert result.claims["delivered"].tolist() == [5000, 100, 1200, 5100, 20_900]
    page = show(result, start=900, end=1500)
    assert page.locator("#panel li button").first.inner_text() == "q4"

    told = look_up(page, "c0")
    assert "From 00:15:00 to 00:25:00: 1 delivered, 600 m, 100% busy." in told
    assert re.findall(r"(?:Picks up|Drops off) (q\d)", told) == ["q2", "q2"]
    assert re.findall(r"Drops off (q\d)", look_up(page, "q0")) == ["q1", "q2"]

    told = look_up(page, "q4")
    assert "Delivered in 4.1 h" in told and "Assigned to c0" in told
    start, end = re.search(r'--from "(.+)" --until "(.+)"', told).groups()
    assert "does not cover" not in look_up(show(result, start=start, end=end, overwrite=True), "q4")


def test_every_claim_can_be_followed_from_one_dispatcher_to_another(show, monkeypatch):
    monkeypatch.setattr(coverage, "MOST_CLAIMS", 40)
    day = desim.load_scenario("city", {"horizon": "4h"})
    found = desim.compare(day, ["greedy", "insertion"], seeds=1, workers=1, cache=False)
    page = show(found)
    assert "sampled 1 in" in page.locator(".covered").first.inner_text()
    for table in ("claims", "couriers"):
        first, second = page.evaluate(f"replay.runs.map((run) => run.{table}.id)")
        assert first == second
    played = page.evaluate("replay.runs.map((run) => run.claims.played)")
    names = page.evaluate("replay.run.claims.id")
    name = next(name for name, one, other in zip(names, *played, strict=True) if one > other)
    look_up(page, name)
    page.click("nav button:text('insertion')")
    theirs = found.example("insertion").claims.set_index("id").loc[name]
    assert page.inner_text("#panel h3") == f"Claim {name}"
    assert f"Assigned to {theirs['courier']}" in page.inner_text("#panel")
