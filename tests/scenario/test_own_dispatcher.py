import shutil

import pytest
from small import ROOT, claim, courier, scenario

import desim
from desim.scenario.specs import Spec, parse_spec

DAY = [claim(0, 0, 50), claim(0, 90, 0)], [courier(80), courier(-100)]


def test_the_scenarios_dispatcher_runs_unless_another_is_named(tmp_path):
    day = scenario(*DAY, {"dispatcher": "hungarian:scale=1km"})
    result = desim.simulate(day)
    assert result.info.dispatcher == "hungarian:scale=1km"
    assert result.metrics == desim.simulate(scenario(*DAY), "hungarian:scale=1km").metrics
    assert result.metrics != desim.simulate(day, "greedy").metrics
    assert desim.simulate(result.save(tmp_path / "run")).metrics == result.metrics


@pytest.mark.parametrize("text", ["mine.py:Mine", "os:system", "a/b", "greddy", {"name": "greedy"}])
def test_a_scenario_names_no_code(text):
    with pytest.raises(desim.InputError, match=r"never names code|Did you mean 'greedy'"):
        desim.simulate(scenario(*DAY, {"dispatcher": text}))


def test_its_files_are_relative_to_the_scenario(tmp_path):
    shutil.copy(ROOT / "dispatchers" / "tabular" / "zone-value.json", tmp_path / "own.json")
    keys = desim.load_scenario("city").keys | {"horizon": "1h"}
    day = desim.Scenario(keys | {"dispatcher": "zone-value:table=own.json"}, folder=tmp_path)
    assert desim.simulate(day).info.dispatcher.endswith(str(tmp_path / "own.json"))


def test_options_are_written_as_they_are_read():
    spec = Spec("own", {"a": "3min", "b": 0.5, "c": True, "d": None, "e": "7", "f": [1, "x"]})
    assert parse_spec(spec.text) == spec
