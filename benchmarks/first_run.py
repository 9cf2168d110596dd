"""What a newcomer waits for: each command's CPU time on first use, and when it is repeated.

The kernels go to a new, empty folder. Each command finds those of the commands before it.
"""

import os
import tempfile
from pathlib import Path

import tomli_w
from measuring import run_desim
from roads import write_grid

STREETS_AND_BATTERIES = {
    "claims": {"rate": "120/h", "until": "3h"},
    "couriers": {"count": 20, "speed": "20km/h", "max_claims": 3, "battery": "20km"},
    "charging": {"chargers": [{"x": "1km", "y": "1km", "places": 4}], "full_in": "20min"},
    "travel": {"network": "grid.graphml"},
}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NUMBA_CACHE_DIR"] = folder
        streets = Path(folder, "streets-and-batteries.toml")
        streets.write_text(tomli_w.dumps(STREETS_AND_BATTERIES))
        write_grid(Path(folder, "grid.graphml"), 30, mixed=True)
        for scenario, *options in (["city"], [streets], ["city", "-d", "hungarian"]):
            first, again = (run_desim("run", scenario, *options).cpu_seconds for _ in range(2))
            name = " ".join([Path(scenario).stem, *options])
            print(f"desim run {name}: {first:.1f} s at first, then {again:.1f} s", flush=True)


if __name__ == "__main__":
    main()
