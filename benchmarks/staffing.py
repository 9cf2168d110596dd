"""How many fewer courier hours `lookahead` needs on `city` than just-in-time `hungarian`.

python benchmarks/staffing.py

`hungarian:lead=3min` works the bundled roster. For `lookahead`, every shift's count is cut by the
same share for as long as CR is no lower, and neither CTD nor its 95th percentile is higher. Hours
include overtime. `hungarian` never shares a trip, so the second figure forbids that to both.
"""

import numpy as np

import desim

RIVAL, SEEDS = "hungarian:lead=3min", range(20)
FIGURES = ["completion_rate", "click_to_delivery_s", "click_to_delivery_p95_s"]


def service(city: desim.Scenario, dispatcher: str, share: float) -> np.ndarray:
    """The figures, and the hours worked."""
    shifts = [s | {"count": round(share * s["count"])} for s in city.keys["couriers"]["shifts"]]
    thinned = city.with_overrides({"couriers.shifts": shifts})
    days = [desim.simulate(thinned, dispatcher, seed).metrics for seed in SEEDS]
    rows = [
        [*map(day.get, FIGURES), day["courier_hours"] + day["overtime_s"] / 3600] for day in days
    ]
    return np.mean(rows, axis=0)


def describe(figures: np.ndarray) -> str:
    rate, mean, tail, hours = figures
    return f"CR {rate:.2%}, CTD {mean / 60:.1f} min, 95th {tail / 60:.1f} min, {hours:.0f} hours"


def main() -> None:
    for name, keys in (("As bundled", {}), ("One claim at a time", {"couriers.max_claims": 1})):
        city = desim.load_scenario("city", keys)
        goal, best, (low, high) = service(city, RIVAL, 1), None, (0.5, 1.0)
        while high - low > 0.02:
            ours = service(city, "lookahead", share := (low + high) / 2)
            if ours[0] >= goal[0] and (ours[1:3] <= goal[1:3]).all():
                best, high = ours, share
            else:
                low = share
        print(f"{name}\n  {RIVAL}: {describe(goal)}")
        if best is not None:
            print(f"  lookahead: {describe(best)}, {1 - best[3] / goal[3]:.1%} fewer", flush=True)


if __name__ == "__main__":
    main()
