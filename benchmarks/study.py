"""`easy` and `hard` with `hungarian`, in bare SimPy timeouts of CPU time, and start-up times.

The Delivery-RL simulator takes as long as 2.6 million and 1.9 million such timeouts.
"""

from functools import partial
from statistics import median

import simpy
from measuring import cpu_seconds, run_desim

import desim

DELIVERY_RL = {"easy": 2_600_000, "hard": 1_900_000}
TIMEOUTS, REPEATS = 100_000, 15


def bare_timeouts() -> None:
    environment = simpy.Environment()

    def sleeper():
        for _ in range(TIMEOUTS):
            yield environment.timeout(1)

    environment.process(sleeper())
    environment.run()


def whole_run(name: str, seed: int) -> None:
    """Reading the scenario, drawing the day, simulating and computing metrics."""
    assert desim.simulate(desim.load_scenario(name), "hungarian", seed).metrics["delivered"]


def main() -> None:
    for name, theirs in DELIVERY_RL.items():
        whole_run(name, 0)
        ours = TIMEOUTS * median(
            cpu_seconds(partial(whole_run, name, seed)) / cpu_seconds(bare_timeouts)
            for seed in range(1, REPEATS + 1)
        )
        print(f"{name}: {ours:,.0f} timeouts, {theirs / ours:.1f} times as fast as Delivery-RL")
    for words in (["--help"], ["run", "easy", "-d", "hungarian"], ["run", "easy"]):
        seconds = median(run_desim(*words).seconds for _ in range(5))
        print(f"desim {' '.join(words)}: {seconds:.2f} s as a whole process")


if __name__ == "__main__":
    main()
