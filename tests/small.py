"""Tiny scenarios whose outcome can be worked out on paper, and ways to run things."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import desim
from desim.cli import app

ROOT = Path(__file__).parent.parent


def claim(created, source, destination, **more):
    """Places are (x, y), or x alone for a place on the x axis."""
    (source_x, source_y), (destination_x, destination_y) = _point(source), _point(destination)
    return {
        "created": created,
        "source_x": source_x,
        "source_y": source_y,
        "destination_x": destination_x,
        "destination_y": destination_y,
        **more,
    }


def courier(place=0, start=0, end=100_000, **more):
    x, y = _point(place)
    return {"start": start, "end": end, "x": x, "y": y, **more}


def _point(place):
    return place if isinstance(place, tuple) else (place, 0)


def scenario(claims, couriers, overrides=None):
    """Couriers go at 1 m/s and ticks fall every 10 s. Ids are q0, q1, … and c0, c1, …"""
    built = desim.Scenario(
        {"dispatch_interval": "10s", "couriers": {"speed": "1m/s"}},
        claims=pd.DataFrame(claims, columns=None if claims else list(claim(0, 0, 0))),
        couriers=pd.DataFrame(couriers, columns=None if couriers else list(courier())),
    )
    return built.with_overrides(overrides) if overrides else built


def log_of_days(first="2024-03-29", days=4, opens=10, hours=9, keys=None, roster=True):
    """Claims and shifts over the days on which Europe's clocks change."""
    rng, claims, couriers = np.random.default_rng(0), [], []
    for midnight in pd.date_range(first, periods=days):
        seconds = 3600 * (opens + hours * rng.random(rng.integers(25, 40)))
        places = dict(
            zip(("source_x", "source_y"), rng.random((2, len(seconds))) * 2e3, strict=True)
        )
        created = midnight + pd.to_timedelta(seconds.round(), "s")
        claims.append(pd.DataFrame({"created": created, **places}))
        start = midnight + pd.Timedelta(hours=opens)
        couriers += [{"start": start, "end": start + pd.Timedelta(hours=hours), "x": 0, "y": 0}] * 2
    table = pd.concat(claims).assign(destination_x=900, destination_y=0)
    table["promised"] = table["created"] + pd.Timedelta("8min")
    settings = {"couriers": {"speed": "5m/s"}, "claims": {"length_unit": "m"}}
    given = {"couriers": pd.DataFrame(couriers)} if roster else {}
    settings["couriers"] |= {} if roster else {"count": 2}
    return desim.Scenario(settings, claims=table, **given).with_overrides(keys or {})


def scripted(script):
    """A dispatcher that at each time in `script` calls that function with an empty assignment."""

    def dispatch(gamble):
        return script.get(gamble.now, lambda assignment: assignment)(desim.Assignment())

    return dispatch


def command(*arguments, cwd=None):
    """Run `desim` as a process of its own."""
    words = [sys.executable, "-m", "desim", *map(str, arguments)]
    return subprocess.run(words, cwd=cwd, capture_output=True, text=True, check=False)


def third_party(name):
    """A path under DESIM_DATA. The test is skipped without it: that data is not ours to ship."""
    path = Path(os.environ.get("DESIM_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        pytest.skip(f"third-party data {name} is absent; set DESIM_DATA")
    return path


def assert_same_run(one, other):
    assert one.metrics == other.metrics
    for table in ("claims", "couriers", "legs", "ticks"):
        frames = (
            r.read_table(table).drop(columns="dispatcher_seconds", errors="ignore")
            for r in (one, other)
        )
        pd.testing.assert_frame_equal(*frames, check_exact=True)


def invoke(*arguments):
    """Run `desim` in this process. Its errors are raised, and not printed."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def delivered(day, dispatcher="greedy"):
    """When each claim is delivered, in a run that passes the audit."""
    result = desim.simulate(day, dispatcher)
    assert desim.audit(result) == []
    return result.claims["delivered"].tolist()
