"""CPU time to load a log, beside what pandas takes to read the same file without checking it."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measuring import cpu_seconds

from desim.logs.load import TableInput, load_tables
from desim.logs.settings import LogSettings, TableFile

TIMES = ["created", "promised"]
PLACES = ["source_lat", "source_lon", "destination_lat", "destination_lon"]


def month_of_orders(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    seconds = np.sort(rng.integers(0, 30 * 86_400, rows))
    created = np.datetime64("2024-04-01T00:00:00") + seconds
    log = pd.DataFrame(rng.normal([40.7, -74.0] * 2, 0.03, (rows, 4)).round(6), columns=PLACES)
    return log.assign(id=np.arange(rows), created=created, promised=created + 2400, fare=9.5)


def main(rows: int) -> None:
    log = month_of_orders(rows)
    settings = LogSettings(time_zone="America/New_York")
    american = "%m/%d/%Y %I:%M:%S %p"
    csv = partial(pd.read_csv, parse_dates=TIMES)
    kinds: dict[str, tuple[Callable, Callable]] = {
        "iso.csv": (log.to_csv, csv),
        "12-hour.csv": (
            partial(log.to_csv, date_format=american),
            partial(csv, date_format=american),
        ),
        "log.parquet": (log.to_parquet, pd.read_parquet),
    }
    with TemporaryDirectory() as folder:
        for name, (write, read) in kinds.items():
            write(path := Path(folder) / name, index=False)
            ours = cpu_seconds(partial(load_tables, TableInput(TableFile(), path), None, settings))
            theirs = cpu_seconds(partial(read, path))
            print(f"{rows:,} rows, {name:12} {ours:5.2f} s, {ours / theirs:.1f} times pandas")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
