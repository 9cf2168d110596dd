"""How well `desim calibrate` finds a known truth, and how well it reproduces real logs.

calibration.py truth 300..309   invented operations with these numbers
calibration.py wolt             needs the data folder, as in DESIM_DATA
calibration.py sendy
"""

import os
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from known_truth import Operation

import desim

FITTED, LATER, REPEATS = range(10), range(10, 17), 5
STAFFING = {"same": 1.0, "a sixth fewer": 5 / 6, "a quarter more": 1.25}
LOGS = {"wolt": "wolt_august_2020.csv", "sendy": "sendy_first_half.csv"}
DATA = Path(os.environ.get("DESIM_DATA", Path(__file__).parents[2] / "shared" / "data"))


@contextmanager
def timed():
    spent, wall, cpu = {}, time.perf_counter(), sum(os.times()[:4])
    yield spent
    spent |= {"wall": time.perf_counter() - wall, "cpu": sum(os.times()[:4]) - cpu}


def truth(number, folder):
    """CR and CTD in minutes on later days: as they are on average, and as the model has them."""
    operation, how = Operation(number), {"workers": 1, "cache": False}
    log = operation.write_log(FITTED, folder / "log.csv")
    with timed() as spent:
        found = desim.calibrate(log, operation.write_roster(FITTED, folder / "roster.csv"), **how)
    later, true_times, model = operation.write_log(LATER, folder / "later.csv"), {}, {}
    for name, staffing in STAFFING.items():
        claims = pd.concat(
            operation.run(day, operation.roster(day, staffing), repeat).claims
            for day in LATER
            for repeat in range(REPEATS)
        )
        true_times[name] = claims["delivered"] - claims["created"]
        roster = operation.write_roster(LATER, folder / "shifts.csv", staffing)
        replayed = desim.backtest(found.scenario(), later, roster, REPEATS, **how)
        model[name] = replayed.claims["simulated"]

    cells, met = [], True
    for name in STAFFING:
        base = [0 if name == "same" else each["same"].mean() for each in (true_times, model)]
        true, told = (
            (each[name].mean() - b) / 60 for each, b in zip((true_times, model), base, strict=True)
        )
        met &= abs(told - true) <= (1 if name == "same" else max(0.25 * abs(true), 0.4))
        sign, rates = (
            "+" * (name != "same"),
            [each[name].notna().mean() for each in (true_times, model)],
        )
        cells.append(f"{true:{sign}.1f}, {told:{sign}.1f} ({rates[0]:.0%}, {rates[1]:.0%})")
    about = [number, operation, operation.record, found.scenario().settings.dispatcher]
    row = [*about, *cells, "yes" if met else "no", f"{spent['cpu']:.0f}"]
    print(f"| {' | '.join(map(str, row))} |", flush=True)


def real(name):
    """Every fourth day is held out, which of Wolt's are the 4th, 8th, 12th and so on."""
    with timed() as spent:
        found = desim.calibrate(DATA / "outcomes" / LOGS[name], cache=False)
    print(found.summary(), found.check.to_dict(), spent, sep="\n\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1] == "truth":
            for numbers in sys.argv[2:]:
                first, _, last = numbers.partition("..")
                for each in range(int(first), int(last or first) + 1):
                    truth(each, Path(scratch))
        else:
            real(sys.argv[1])
