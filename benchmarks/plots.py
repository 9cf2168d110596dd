"""What plots, the report and a GIF cost beside the run itself, as runs grow.

python benchmarks/plots.py [CLAIMS ...]
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import desim
from desim import plots


def timed(work, *arguments):
    began = time.process_time()
    return work(*arguments), time.process_time() - began


def day_of(claims):
    """Ten hours of a city whose area and fleet grow with its demand."""
    side = f"{(claims / 20) ** 0.5:.1f}km"
    return desim.Scenario(
        {
            "area": {"width": side, "height": side},
            "claims": {
                "rate": f"{claims / 10}/h",
                "until": "10h",
                "patience": "10min",
                "trip": "2km",
                "pickup_service": "2min",
                "dropoff_service": "2min",
            },
            "couriers": {"count": claims // 20, "speed": "20km/h"},
        }
    )


def main(sizes):
    desim.simulate(day_of(100), "greedy")
    print("   claims   run s  plots s  report s  GIF s  report MB  peak MB")
    for claims in sizes:
        result, run = timed(desim.simulate, day_of(claims), "greedy")
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            _, drawing = timed(plots.save_plots, result, folder)
            page, writing = timed(desim.write_report, result, folder / "report.html")
            _, animating = timed(plots.save_animation, result, folder / "replay.gif")
            size = page.stat().st_size / 1e6
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"{len(result.claims):9,} {run:7.1f} {drawing:8.1f} {writing:9.1f} {animating:6.1f} "
            f"{size:10.1f} {peak:8,.0f}"
        )


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]] or [10_000, 100_000, 1_000_000])
