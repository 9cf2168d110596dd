"""With no distances and a tick on arrival, a scenario is a textbook queue."""

import numpy as np
import pytest
from scipy import stats

import desim

SERVERS, SERVICE, PATIENCE = 4, 100.0, 150.0
BATCHES = 20


def run_queue(rate, **claims):
    keys = {
        "dispatch_interval": "on_arrival",
        "area": {"width": "0m", "height": "0m"},
        "claims": {
            "rate": f"{rate}/s",
            "until": f"{60_000 / rate}s",
            "pickup_service": {"distribution": "expon", "scale": f"{SERVICE}s"},
            **claims,
        },
        "couriers": {"count": SERVERS, "speed": "1m/s"},
    }
    return desim.simulate(desim.Scenario(keys), "greedy").claims


def queue_lengths(rate, abandonment):
    """The stationary distribution of the birth-and-death chain."""
    present = np.arange(1, 400)
    leaving = (
        np.minimum(present, SERVERS) / SERVICE + np.maximum(present - SERVERS, 0) * abandonment
    )
    weights = np.cumprod([1.0, *(rate / leaving)])
    return weights / weights.sum()


def assert_within_sampling_error(samples, truth):
    """Successive waits are correlated, so the error comes from the means of long batches."""
    means = [batch.mean() for batch in np.array_split(np.asarray(samples, float), BATCHES)]
    error = stats.t.ppf(0.9995, BATCHES - 1) * stats.sem(means)
    assert error < 0.25 * truth
    assert np.mean(means) == pytest.approx(truth, abs=error)


def test_erlang_c():
    rate = 0.024
    claims = run_queue(rate)
    chance_of_waiting = queue_lengths(rate, 0)[SERVERS:].sum()
    waits = claims["assigned"] - claims["created"]
    assert_within_sampling_error(waits > 0, chance_of_waiting)
    assert_within_sampling_error(waits, chance_of_waiting / (SERVERS / SERVICE - rate))


def test_erlang_a():
    rate = 0.045
    claims = run_queue(rate, patience={"distribution": "expon", "scale": f"{PATIENCE}s"})
    chances = queue_lengths(rate, 1 / PATIENCE)
    queue = chances @ np.maximum(np.arange(len(chances)) - SERVERS, 0)
    assert_within_sampling_error(claims["status"] == "cancelled", queue / PATIENCE / rate)
    waits = claims["assigned"].fillna(claims["cancelled"]) - claims["created"]
    assert_within_sampling_error(waits, queue / rate)
