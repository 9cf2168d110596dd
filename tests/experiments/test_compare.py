import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from small import claim, command, courier, scenario

import desim
from desim.experiments.account import Table

FORMAT_1 = Path(__file__).parent / "comparison-1"


def compare(*arguments, **options):
    return desim.compare(*arguments, workers=1, **options)


def idle(gamble):
    return desim.Assignment()


def test_runs_are_those_of_simulate_and_differences_are_paired(town):
    found = compare(town, ["random", "hungarian"], [3, 4, 5, 9])
    runs = {d: [desim.simulate(town, d, s).metrics for s in found.seeds] for d in found.dispatchers}
    assert found.values == runs
    before, after = ([run["click_to_delivery_s"] for run in each] for each in runs.values())
    expected = stats.ttest_rel(after, before).confidence_interval()
    assert found.difference("hungarian", "random", "CTD")[1:3] == pytest.approx(tuple(expected))


def test_a_dispatcher_differs_from_itself_by_exactly_zero(town):
    found = compare(town, ["random", "random"], 5, cache=False)
    defined = found.differences.query("seeds > 0")
    assert (defined[["difference", "low", "high"]] == 0).all(axis=None)
    assert set(defined["verdict"]) == {"identical"}


def test_it_says_when_a_difference_is_not_established(town):
    found = compare(town, ["hungarian", "hungarian:scale=1km"], 3, confidence=0.9999)
    assert "not established" in found.summary()


def test_seeds_are_added_until_the_precision_or_the_limit(town):
    found = compare(town, ["greedy", "hungarian"], 5, precision={"ctd": "25s"})
    gap = found.difference("hungarian", "greedy", "CTD")
    assert len(found.seeds) > 5
    assert gap.high - gap.mean <= 25
    cut = compare(town, ["greedy", "hungarian"], 5, precision=1e-4, max_seeds=7)
    assert cut.seeds == list(range(7))
    assert "was not reached" in cut.summary()


def test_a_day_without_chance_is_one_observation():
    day = scenario([claim(0, 0, 50), claim(0, 90, 0)], [courier(80), courier(-100)])
    found = compare(day, ["greedy", "hungarian"], 20)
    assert found.seeds == [0]
    assert found.means["low"].isna().all()
    assert found.verdict("hungarian", "greedy", "CTD") == "this day only"
    assert "seeds add no other days" in found.summary()

    found = compare(day, ["greedy", "random"], 12)
    assert np.isnan(found.mean("greedy", "CTD").low)
    assert found.mean("random", "CTD").low < found.mean("random", "CTD").high


def test_a_log_with_drawn_couriers_says_that_its_claims_are_fixed():
    claims = [claim(at, 30 * at, 0) for at in range(9)]
    found = compare(scenario(claims, [courier()], {"couriers.count": 2}), "greedy", 4)
    assert len(found.seeds) == 4
    assert "same claims" in found.summary()


def test_undefined_metrics_stay_undefined(town, tmp_path):
    found = compare(town, ["greedy", idle], 3)
    assert found.verdict("idle", "greedy", "CTD") == "undefined"
    assert found.verdict("idle", "greedy", "CR") == "lower"
    assert "CTD is undefined in 3 runs" in found.summary()
    means = json.loads(found.to_json())["means"]
    assert [m["mean"] for m in means if m["metric"] == "click_to_delivery_s"][1] is None
    nothing = compare(town.with_overrides({"claims.scale": 0}), ["greedy", idle], 2)
    nothing.plot().savefig(tmp_path / "empty.png")
    assert nothing.mean("greedy", "CR").seeds == 0


def test_a_failing_run_loses_no_other(town):
    unlucky = town.day(1).claims["created"][0]

    def fragile(gamble):
        if len(gamble.claims) and gamble.claims.created[0] == unlucky:
            raise ValueError("unlucky")
        return desim.Assignment()

    found = compare(town, ["greedy", fragile], 4)
    assert [failure[:2] for failure in found.failed] == [("fragile", 1)]
    assert "ValueError: unlucky" in found.summary()
    assert found.difference("fragile", "greedy", "CR").seeds == 3
    assert found.runs["error"].notna().sum() == 1
    with pytest.raises(desim.DispatcherError, match="every run failed"):
        compare(town, fragile, [1])


def test_a_saved_comparison_reads_back_with_its_examples(town, tmp_path):
    found = compare(town, {"=1+1": "greedy", r"$\x$ <b>/..": "hungarian"}, 3)
    loaded = desim.load_comparison(found.save(tmp_path / "out"))
    assert loaded == found
    assert loaded.example("=1+1").metrics == found.values["=1+1"][0]
    assert pd.read_csv(tmp_path / "out" / "runs.csv")["dispatcher"][0] == "'=1+1"
    with pytest.raises(desim.InputError, match="already exists"):
        found.save(tmp_path / "out")


def test_format_1_still_loads():
    found = desim.load_comparison(FORMAT_1)
    assert (found.dispatchers, found.seeds) == (["greedy", "hungarian"], [0, 1, 2])
    example = found.example("hungarian")
    delivered = (example.claims["status"] == "delivered").mean()
    assert found.series("hungarian", "CR")[0] == delivered


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"seeds": [0]}), "damaged"),
        (lambda text: json.dumps({"format": 2}), "Upgrade desim"),
    ],
)
def test_a_damaged_or_newer_folder_is_refused(tmp_path, change, message):
    marker = shutil.copytree(FORMAT_1, tmp_path / "copy") / "comparison.json"
    marker.write_text(change(marker.read_text()))
    with pytest.raises(desim.InputError, match=message):
        desim.load_comparison(marker.parent)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seeds": 0}, "seeds"),
        ({"seeds": [1, 1]}, "only once"),
        ({"seeds": 10**15}, "past the limit"),
        ({"seeds": range(10**30)}, "past the limit"),
        ({"confidence": 95}, "such as 0.95"),
        ({"precision": 0}, "above 0"),
        ({"precision": {"CTD": "3km"}}, "not a unit of duration"),
        ({"metrics": ["utilization"]}, "Did you mean 'utilisation'"),
        ({"dispatchers": []}, "from 1 to"),
        ({"dispatchers": ["gredy"]}, "Did you mean 'greedy'"),
    ],
)
def test_bad_options_are_named(town, options, message):
    with pytest.raises(desim.DesimError, match=message):
        compare(town, **{"dispatchers": "greedy", "seeds": 5} | options)


def test_the_command_prints_json_alone(town, write):
    write("noisy.py", "import desim\ndef idle(gamble):\n print('hello'); return desim.Assignment()")
    done = command(
        "compare", "town.toml", "-dgreedy", "-dnoisy.py:idle", "--seeds=2", "--json", "-j1"
    )
    assert done.returncode == 0, done.stderr
    verdicts = {row["metric"]: row["verdict"] for row in json.loads(done.stdout)["differences"]}
    assert verdicts["click_to_delivery_s"] == "undefined"


def test_a_wide_table_goes_on_below_without_its_empty_rows():
    rows = [["", "a" * 60, "b" * 60], ["CR", "1", "2"], ["Overtime", "3", ""]]
    text = Table("means", "", rows).text()
    assert (text.count("CR"), text.count("Overtime")) == (2, 1)
