"""Whether what-if answers can be trusted: variants' intervals, tunings, and a week's roster."""

import argparse
import math
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from known_truth import OPENS, Operation

import desim
from desim.units import WEEKDAYS, parse_clock

HOW = {"workers": 1, "cache": False}
COVERED = ("CR", "CTD", "p95", "cost_per_delivery")
UNSEEN = range(10_000, 10_100)


def town(rate=40, couriers=6, side=4, **claims):
    claims = {"rate": f"{rate}/h", "until": "2h", "patience": "12min"} | claims
    pay = {"per_claim": 1.5, "per_km": 0.3, "hourly_guarantee": 13}
    return desim.Scenario(
        {
            "dispatcher": "hungarian",
            "dispatch_interval": "1min",
            "area": {"width": f"{side}km", "height": f"{side}km"},
            "claims": claims | {"dropoff_service": "1min"},
            "couriers": {"count": couriers, "speed": "18km/h", "pay": pay},
        }
    )


def coverage(seeds=3000):
    """The truth is the mean difference over all seeds, and each interval has a few of them."""
    variants = {
        "a courier more": {"couriers.count": 7},
        "3% quicker": {"couriers.speed": "18.54km/h"},
        "a fifth more claims": {"claims.scale": 1.2},
    }
    every = desim.compare(town(), seeds=seeds, variants=variants, **HOW)
    print("Share of 95% intervals that hold the truth: CR, CTD, 95th percentile, cost per delivery")
    for count in (5, 20):
        for name in variants:
            hits, truths = [], [every.difference(name, "unchanged", m).mean for m in COVERED]
            for first in range(0, seeds, count):
                part = slice(first, first + count)
                values = {label: every.values[label][part] for label in ("unchanged", name)}
                few = replace(every, seeds=every.seeds[part], values=values)
                _, low, high, _ = np.transpose(
                    [few.difference(name, "unchanged", m) for m in COVERED]
                )
                hits.append((low <= truths) & (truths <= high))
            shares = "  ".join(f"{share:.1%}" for share in np.mean(hits, axis=0))
            print(f"  {len(hits)} times {count} seeds, {name}: {shares}", flush=True)


def all_in_cost(result):
    """Pay, 12 for each lost claim, and 0.25 for each minute that a customer waits."""
    m = result.metrics
    waiting = 0.25 * m["delivered"] * m["click_to_delivery_s"] / 60
    return (m["cost"] + 12 * (m["claims"] - m["delivered"]) + waiting) / m["claims"]


def steps(low, high, unit="", count=9):
    return [f"{value:g}{unit}" for value in np.linspace(low, high, count)]


PROBLEMS = {
    "cost with waiting": (
        town(50, 16, 5, preparation="7min"),
        {
            "couriers.count": (8, 24),
            "dispatch_interval": "15s..255s",
            "dispatcher.lead": "0min..12min",
        },
        [range(8, 25, 2), steps(15, 255, "s"), steps(0, 12, "min")],
        all_in_cost,
        (),
    ),
    "delivery time": (
        town(55, 13, 3.5, preparation="12min", patience="30min"),
        {
            "dispatcher.lead": "0min..16min",
            "dispatch_interval": "15s..255s",
            "dispatcher.scale": "0.5km..8.5km",
        },
        [steps(0, 16, "min"), steps(15, 255, "s"), steps(0.5, 8.5, "km")],
        "click_to_delivery_s",
        "CR>=0.95",
    ),
    "cost under a target": (
        town(90, 30, 3.5, preparation="5min"),
        {
            "couriers.count": (12, 28),
            "dispatch_interval": "15s..255s",
            "dispatcher.lead": "0min..8min",
        },
        [range(12, 29, 2), steps(15, 255, "s"), steps(0, 8, "min")],
        "cost_per_delivery",
        "CR>=0.96 and CTD<=14min",
    ),
}


def against_grid():
    """Both run on the same five seeds. The grid's best is then whichever of its 10 most promising
    does best on 100 other seeds, which flatters it; the tuned point runs on those too."""
    for name, (scenario, ranges, axes, metric, target) in PROBLEMS.items():
        tuned = desim.tune(scenario, ranges, metric, target=target, trials=95, **HOW)
        aim, how = tuned.aim, HOW | {"metrics": [metric] if callable(metric) else []}
        grid = desim.sweep(scenario, dict(zip(ranges, axes, strict=True)), seeds=5, **how)
        cells = sorted(grid.cells, key=lambda cell: aim.loss(cell.values, 0))[:10]
        points = {str(cell.point): cell.point for cell in cells} | {"tune": tuned.best}
        later = desim.compare(scenario, seeds=UNSEEN, variants=points, **how).values
        best = min(list(points)[:-1], key=lambda label: aim.loss(later[label], 0))
        ratio = aim.value(later["tune"]) / aim.value(later[best])
        print(f"{name}: tune is {ratio - 1:+.2%} from the grid's best")
        for label, runs in ((best, len(grid.runs)), ("tune", tuned.runs)):
            met = "misses" if aim.shortfall(later[label]) else "meets"
            print(f"  {runs:,} runs: {points[label]} {met} the targets", flush=True)


def salted(gamble, salt=0.0, pepper=0.0, attempt=0):
    """Gives each claim to a random free courier. Its options only change which."""
    spice = [round(1e6 * salt), round(1e6 * pepper), attempt]
    rng = np.random.default_rng([gamble.rng.integers(2**32), *spice])
    return gamble.match(rng.random((len(gamble.claims), len(gamble.couriers))))


def without_effect(attempts=200):
    ranges, signs = {"dispatcher.salt": "0.0..1.0", "dispatcher.pepper": "0.0..1.0"}, []
    for at in range(attempts):
        scenario = town(30 + at % 20, 8, until="20min")
        how = HOW | {"dispatcher": partial(salted, attempt=at), "trials": 8, "seeds": 1}
        signs.append(desim.tune(scenario, ranges, "CTD", **how).gain.sign)
    print(
        f"Options that only reshuffle chance: a gain in {signs.count(-1)} of {attempts} tunings, "
        f"and a loss in {signs.count(1)}"
    )


def week(numbers=range(2), true_days=range(14, 154)):
    """Calibrated on two weeks. The target is about what the operation did on its first day."""
    for number in numbers:
        operation = Operation(number, 250)
        with tempfile.TemporaryDirectory() as scratch:
            log = operation.write_log(range(14), Path(scratch, "log.csv"))
            roster = operation.write_roster(range(14), Path(scratch, "roster.csv"))
            model = desim.calibrate(log, roster, **HOW).save(Path(scratch, "model"))
            minutes = 5 * math.ceil(waits(operation.run(0)).quantile(0.9) / 300)
            found = desim.size(model, f"90% within {minutes}min on 9 days in 10", **HOW)
        plan, met = found.plan.roster, []
        for day in true_days:
            result = operation.run(day, shifts_on(day, plan, operation))
            met.append((waits(result) <= 60 * minutes).mean() >= 0.9)
        print(
            f"{operation}, {operation.record}: 90% within {minutes} min on {np.mean(met):.0%} "
            f"of true days, with {found.total(found.plan, 'courier_hours'):,.0f} hours a week, "
            f"from {found.runs:,} runs",
            flush=True,
        )


def waits(result):
    return result.claims["delivered"] - result.claims["created"]


def shifts_on(day, plan, operation):
    """The plan as that day's table of couriers, who start where the operation's own do."""
    rows = plan[plan["weekday"] == WEEKDAYS[day % 7]] if "weekday" in plan else plan
    rows = rows.loc[rows.index.repeat(rows["count"])].reset_index(drop=True)
    start, end = (rows[name].map(parse_clock) for name in ("start", "end"))
    homes = operation.roster(day).sample(len(rows), replace=True, random_state=day)
    shifts = homes[["x", "y"]].reset_index(drop=True).join(rows.filter(["type"]))
    opened = start - 3600 * OPENS
    shifts["start"], shifts["end"] = opened.clip(lower=0), opened + (end - start) % 86_400
    return shifts[shifts["end"] > 0]


PARTS = {"coverage": coverage, "grid": against_grid, "null": without_effect, "week": week}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"Some of: {', '.join(PARTS)}. Default: all.")
    for name in parser.parse_args().parts or PARTS:
        PARTS[name]()


if __name__ == "__main__":
    main()
