"""`insertion` beside RidePy's C++ dispatcher, on the same claims in a 10 km square.

python benchmarks/pooling.py --ridepy PYTHON

RidePy needs its own environment: `pip install ridepy==2.10.1 'pandas<3'`, with Debian's
libboost-graph-dev. Both are timed in a warm process, from tables in memory to CR and CTD.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import cpu_seconds, run_process

import desim

SIDE, SPEED, CAPACITY = 10_000.0, 10.0, 4
CLAIMS_PER_COURIER_SECOND = 4 / 1000
SIZES = {100: 12_000, 1000: 12_000, 5000: 6000}


def workload(couriers: int, claims: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A claim is rejected at once unless it can be picked up in 500 s, and delivered 750 s late."""
    random = np.random.default_rng(seed)
    created = random.exponential(1 / (CLAIMS_PER_COURIER_SECOND * couriers), claims).cumsum()
    places = random.uniform(0, SIDE, (4, claims))
    names = ["source_x", "source_y", "destination_x", "destination_y"]
    table = pd.DataFrame(dict(zip(names, places, strict=True))).assign(
        created=created,
        cancel_at=created,
        pickup_by=created + 500,
        deliver_by=created + 750 + np.hypot(*(places[:2] - places[2:])) / SPEED,
    )
    x, y = random.uniform(0, SIDE, (2, couriers))
    return table, pd.DataFrame({"start": 0.0, "end": created[-1] + 86_400, "x": x, "y": y})


def run_ours(claims: pd.DataFrame, couriers: pd.DataFrame) -> dict[str, float]:
    fleet = {"speed": f"{SPEED}m/s", "capacity": CAPACITY, "max_claims": 16}
    keys = {"dispatch_interval": "on_arrival", "couriers": fleet}
    found: dict[str, float] = {}

    def work() -> None:
        scenario = desim.Scenario(keys, claims=claims, couriers=couriers)
        found.update(desim.simulate(scenario, "insertion").metrics)

    return {"cpu_seconds": cpu_seconds(work), **found}


def run_ridepy(python: str, claims: pd.DataFrame, couriers: pd.DataFrame) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        claims.to_csv(Path(folder, "claims.csv"), index=False)
        couriers.to_csv(Path(folder, "couriers.csv"), index=False)
        script = Path(__file__).with_name("ridepy_peer.py")
        return json.loads(run_process(python, script, folder, SPEED, CAPACITY).output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ridepy", help="a Python interpreter that has RidePy")
    parser.add_argument("--couriers", type=int, nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    run_ours(*workload(10, 100, 0))
    for couriers in options.couriers:
        tables = workload(couriers, SIZES[couriers], options.seed)
        runs = {"desim": run_ours(*tables)}
        if options.ridepy:
            runs["RidePy"] = run_ridepy(options.ridepy, *tables)
        for name, run in runs.items():
            print(
                f"{couriers:5} couriers, {name:6} {SIZES[couriers] / run['cpu_seconds']:7,.0f} "
                f"claims/s; CR {run['completion_rate']:.4f}, CTD {run['click_to_delivery_s']:.1f} s"
            )
        if options.ridepy:
            print(f"{'':15} {runs['RidePy']['cpu_seconds'] / runs['desim']['cpu_seconds']:.1f}×")


if __name__ == "__main__":
    main()
