"""Writes the log and roster that `desim init --sample` hands out: twelve invented evenings."""

import gzip
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from known_truth import OPENS, Operation

DAYS = range(12)
EVENING = [0] * 7 + [25, 50, 60, 40, 15]  # orders an hour, from opening


def sample():
    operation = Operation(5, record="every stage")
    operation.hourly, operation.following, operation.ease = np.array(EVENING, float), 1.0, 1.25
    operation.demand["claims"]["hourly"][OPENS : OPENS + len(EVENING)] = EVENING
    operation.rules["dispatch_interval"] = "60s"
    return operation


if __name__ == "__main__":
    operation, home = sample(), Path(__file__).parents[1] / "scenarios"
    with tempfile.TemporaryDirectory() as folder:
        orders = pd.read_csv(operation.write_log(DAYS, Path(folder) / "orders.csv"))
        shifts = pd.read_csv(operation.write_roster(DAYS, Path(folder) / "shifts.csv"))
    orders["items"] = np.random.default_rng(0).geometric(0.4, len(orders))
    for name, table in (("orders", orders), ("shifts", shifts)):
        packed = gzip.compress(table.to_csv(index=False).encode(), mtime=0)
        (home / f"sample-{name}.csv.gz").write_bytes(packed)
