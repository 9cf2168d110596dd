"""What behaviours cost in time, on `marketplace` and on towns of many times its size.

python benchmarks/behaviours.py
"""

import math

from measuring import cpu_seconds

import desim

WITHOUT = {"customers": None, "offers": None, "kitchens.cooks": None}


def town(size: int) -> desim.Scenario:
    """As dense as `marketplace`, with restaurants anywhere."""
    side = f"{4.5 * math.sqrt(size)}km"
    keys = {"area": {"width": side, "height": side}, "claims.source": {"sites": 30 * size}}
    keys |= {"claims.scale": size, "couriers.count": 60 * size}
    return desim.load_scenario("marketplace", keys)


def microseconds_a_claim(scenario: desim.Scenario) -> float:
    seconds = cpu_seconds(lambda: desim.simulate(scenario, "greedy", 1))
    return 1e6 * seconds / len(scenario.day(1).claim_ids)


if __name__ == "__main__":
    microseconds_a_claim(town(1))  # loads the kernels
    for size in (1, 10, 100):
        plain, real = map(microseconds_a_claim, (town(size).with_overrides(WITHOUT), town(size)))
        print(f"{size:>3} × marketplace: {real:,.0f} µs a claim, against {plain:,.0f} without")
