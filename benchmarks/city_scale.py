"""A 24-hour day of a million claims and 20,000 couriers, and a tenth of it at the same density.

python benchmarks/city_scale.py [hungarian] [lookahead]

Each figure is a whole process that also saves the run.
"""

import json
import math
import sys
import tempfile
from pathlib import Path

from measuring import run_desim

SCENARIO = """
horizon = "24h"
area = {{ width = "{side}km", height = "{side}km" }}
couriers = {{ count = {couriers}, speed = "8m/s" }}

[claims]
rate = "{claims}/day"
trip = {{ distribution = "gamma", shape = 4, scale = "750m" }}
patience = "15min"
"""


def write_city(folder: Path, share: float) -> Path:
    """That share of the full day's claims, couriers and area."""
    path = folder / f"city-{share:g}.toml"
    sizes = {"claims": round(1_000_000 * share), "couriers": round(20_000 * share)}
    path.write_text(SCENARIO.format(side=60 * math.sqrt(share), **sizes))
    return path


def main(dispatchers: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for dispatcher in dispatchers:
            run_desim("run", write_city(folder, 0.001), "-d", dispatcher)  # It may compile.
            for share in (0.1, 1):
                out = folder / f"{dispatcher}-{share}"
                city = write_city(folder, share)
                run = run_desim("run", city, "-d", dispatcher, "--json", "--out", out)
                audit, metrics = run_desim("audit", out), json.loads(run.output)
                print(
                    f"{dispatcher}: {metrics['claims']:9,} claims in {run.cpu_seconds:5.1f} CPU s "
                    f"and {run.megabytes:,.0f} MB; CR {metrics['completion_rate']:.4f}, "
                    f"CTD {metrics['click_to_delivery_s']:.0f} s; audit passed in "
                    f"{audit.cpu_seconds:.1f} s and {audit.megabytes:,.0f} MB",
                    flush=True,
                )


if __name__ == "__main__":
    main(sys.argv[1:] or ["hungarian", "lookahead"])
