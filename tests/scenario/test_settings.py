"""Scenario files: what is refused, and with what message."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import desim
from desim.registry import load_dispatcher
from desim.scenario.parsing import parse_override
from desim.scenario.specs import parse_spec
from desim.units import parse_quantity

FUZZ = settings(max_examples=300, derandomize=True, deadline=None)


@pytest.mark.parametrize(
    ("text", "dimension", "value"),
    [
        ("1.5 Hours", "duration", 5400),
        ("250min", "duration", 15_000),
        ("1e3ms", "duration", 1),
        ("18km/h", "speed", 5),
        ("30 mph", "speed", 13.4112),
        ("600/h", "rate", 1 / 6),
        ("2.5km", "length", 2500),
    ],
)
def test_quantities(text, dimension, value):
    assert parse_quantity(text, dimension) == pytest.approx(value)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"horizn": "1h"}, "unknown key 'horizn'. Did you mean 'horizon'"),
        ({"claims.dedline": "1h"}, "claims: unknown key 'dedline'. Did you mean .*deliver_within"),
        ({"horizon": 250}, "horizon: 250 has no unit"),
        ({"horizon": "5m"}, "horizon: 'm' .* not a unit of duration"),
        ({"couriers.speed": "-3km/h"}, "couriers.speed: .*greater than 0"),
        ({"couriers.speed": None}, "couriers.speed is missing"),
        ({"couriers.max_claims": "2"}, "couriers.max_claims: .*integer"),
        ({"claims.patience": "-1s"}, "claims.patience: .*negative"),
        ({"claims.patience": {"distribution": "gama"}}, "Did you mean 'gamma'"),
        ({"claims.patience": {"distribution": "gamma", "scale": "1s"}}, "takes `shape`"),
        ({"claims.patience": {"distribution": "expon"}}, "needs a `scale`"),
        ({"claims.file": "absent.csv"}, "absent.csv"),
        ({"claims.rate": None}, "claims: give just one of"),
        ({"horizon": None}, "arrivals never end"),
        ({"area": None}, "need an area"),
        ({"warm_up": "9h"}, "shorter than the horizon"),
        ({"format": 2}, "Upgrade desim"),
        ({"couriers.count": 3, "couriers.shift": "1h"}, "couriers.shift would have no effect"),
        ({"claims.rate": "1e12/h"}, "past the limit of 20,000,000"),
        ({"couriers.count": 10**12}, "past the limit of 2,000,000"),
        ({"dispatch_interval": "1ns"}, "past the limit of 20,000,000 ticks"),
        ({"horizon": "1000 years"}, "1,000 years long"),
    ],
)
def test_a_bad_setting_is_named(overrides, message):
    with pytest.raises(desim.InputError, match=f"^easy: .*{message}"):
        desim.load_scenario("easy", overrides)


def test_a_run_that_its_data_makes_endless_is_refused():
    overrides = {"horizon": None, "claims.until": "1min", "couriers.speed": "1e-9m/s"}
    with pytest.raises(desim.InputError, match="the slowest delivery"):
        desim.simulate(desim.load_scenario("easy", overrides), "greedy")


def test_a_missing_or_broken_file(tmp_path):
    with pytest.raises(desim.InputError, match="Did you mean 'hard'"):
        desim.load_scenario("hrad")
    (tmp_path / "day.toml").write_text("horizon = 2h")
    with pytest.raises(desim.InputError, match=r"day.toml.*line 1.*quotes"):
        desim.load_scenario(tmp_path / "day.toml")


def test_overrides_reach_into_lists_and_switch_origins():
    city = desim.load_scenario("city", dict([parse_override("couriers.shifts.1.count=0")]))
    assert len(city.day().couriers["start"]) == 156
    assert len(city.with_overrides({"couriers.count": 7}).day().couriers["start"]) == 7


WORDS = st.lists(
    st.sampled_from([*"=:,.[]{}\"' -/e0159\n\0é", "min", "km", "inf", "nan", "none", "scale"])
    | st.sampled_from(["hungarian", "lookahead", "completion", "claims", "couriers", "rate"]),
    max_size=8,
).map("".join)
KEYS = st.sampled_from(
    [
        *("horizon", "dispatch_interval", "clock", "claims", "claims.patience", "claims.scale"),
        *("claims.hourly.3", "couriers.shifts.2", "couriers.types.bicycle", "area.width", "format"),
        *("claims.trip.shape", "claims.source.sites", "reveal", "rules.divert", "travel.detour"),
    ]
)


@FUZZ
@given(st.text() | WORDS, st.sampled_from(["duration", "length", "speed", "rate"]))
def test_any_text_is_a_finite_quantity_or_a_clear_error(text, dimension):
    with contextlib.suppress(desim.InputError):
        assert abs(parse_quantity(text, dimension)) < float("inf")


@FUZZ
@given(KEYS | WORDS, WORDS)
def test_any_override_gives_a_scenario_or_a_clear_error(key, value):
    with contextlib.suppress(desim.InputError):
        assert desim.load_scenario("city", dict([parse_override(f"{key}={value}")])).settings


@FUZZ
@given(st.sampled_from(["", "hungarian:", "lookahead:completion="]), WORDS)
def test_any_spec_gives_a_dispatcher_or_a_clear_error(start, rest):
    with contextlib.suppress(desim.DesimError):
        assert callable(load_dispatcher(start + rest))


def test_spec_options():
    spec = parse_spec("C:/work/mine.py:Mine:radius=2km, sizes=[1,2],eager=true")
    assert spec == ("C:/work/mine.py:Mine", {"radius": "2km", "sizes": [1, 2], "eager": True})
