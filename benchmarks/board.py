"""Every dispatcher, reader and output, through Python and the command line, at three sizes.

python benchmarks/board.py [--sizes 1 10 100] [--only WORD ...] [--no-commands]

Size 1 is a food-delivery afternoon of 1,000 claims. Larger ones cover more ground at the same
density. Figures are CPU seconds; `growth` is the last size's time over the one before.
"""

import argparse
import math
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd
import tomli_w
from measuring import cpu_seconds, run_desim

import desim
from desim.plots import save_animation, save_plots
from desim.registry import BUILT_IN

Job = tuple[str, Callable[[], object], list[object]]
LOG_COLUMNS = ["id", "created", "ready", "source_x", "source_y", "destination_x", "destination_y"]


def write_scenario(folder: Path, size: int) -> Path:
    side = f"{7 * math.sqrt(size)}km"
    claims = {
        "rate": f"{250 * size}/h",
        "until": "4h",
        "source": {"sites": 60 * size},
        "trip": {"distribution": "gamma", "shape": 3, "scale": "700m"},
        "preparation": {"distribution": "gamma", "shape": 4, "scale": "2min"},
        "patience": "20min",
        "pickup_service": "90s",
        "dropoff_service": "2min",
    }
    couriers = {"count": 75 * size, "speed": "20km/h", "max_claims": 2}
    keys = {"area": {"width": side, "height": side}, "claims": claims, "couriers": couriers}
    (folder / "day.toml").write_text(tomli_w.dumps(keys))
    return folder / "day.toml"


def jobs(folder: Path, size: int, only_runs: bool) -> Iterator[Job]:
    """Each job's name, its Python call, and its command."""
    day, run = write_scenario(folder, size), folder / "run"
    for name in BUILT_IN:
        if name != "warehouse-policy":  # It needs batteries; warehouse.py times it.
            yield f"run {name}", partial(desim.simulate, day, name), ["run", day, "-d", name]
    if only_runs:
        return

    result = desim.simulate(day, "hungarian")
    result.save(run)
    save = ["run", day, "-d", "hungarian", "--out", run, "--overwrite"]
    yield "save", partial(result.save, run, overwrite=True), save
    yield "audit", partial(desim.audit, run), ["audit", run]

    log = result.claims[LOG_COLUMNS]
    writers = {
        "csv": log.to_csv,
        "csv.gz": log.to_csv,
        "parquet": log.to_parquet,
        "xlsx": log.to_excel,
    }
    for ending, write in writers.items():
        write(folder / f"log.{ending}", index=False)
        replay = folder / f"{ending}.toml"
        keys = {"claims": {"file": f"log.{ending}"}, "couriers": {"count": 1, "speed": "1m/s"}}
        replay.write_text(tomli_w.dumps(keys))
        yield f"read {ending}", partial(desim.load_scenario, replay), ["validate", replay]

    csv = folder / "log.csv"
    yield "propose", partial(desim.propose, csv), ["init", "--from", csv, *into(folder, "a.toml")]
    yield "fit", partial(desim.fit_log, csv), ["fit", csv, *into(folder, "b.toml")]
    plots = partial(save_plots, result, folder / "plots", overwrite=True)
    yield "plot", plots, ["plot", run, *into(folder, "plots")]
    gif = partial(save_animation, result, folder / "a.gif", overwrite=True)
    yield "animate", gif, ["plot", run, "--animate", *into(folder, "a.gif")]
    report = partial(desim.write_report, run, folder / "report.html", overwrite=True)
    yield "report", report, ["report", run, *into(folder, "report.html")]

    on_the_globe = desim.load_scenario(day, {"origin": {"lat": 52.0, "lon": 4.4}})
    desim.simulate(on_the_globe, "hungarian").save(run, overwrite=True)
    for kind, out in (("csv", "tables"), ("geojson", "run.geojson")):
        export = partial(desim.export, run, folder / out, kind, overwrite=True)
        yield f"export {kind}", export, ["export", run, "--format", kind, *into(folder, out)]


def into(folder: Path, name: str) -> list[object]:
    return ["--out", folder / name, "--overwrite"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 10, 100])
    parser.add_argument("--only", nargs="+", default=[""], help="jobs with such a word in the name")
    parser.add_argument("--no-commands", action="store_true", help="time only the Python calls")
    options = parser.parse_args()
    rows: dict[str, dict[str, float]] = {}
    only_runs = all(word.startswith("run") for word in options.only)
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            for name, call, command in jobs(Path(folder), size, only_runs):
                if not any(word in name for word in options.only):
                    continue
                if name not in rows:
                    call()  # It imports, and may compile.
                found = {"python": cpu_seconds(call)}
                if not options.no_commands:
                    found["command"] = run_desim(*command).cpu_seconds
                row = rows.setdefault(name, {})
                row |= {f"{way} {size}×": value for way, value in found.items()}
                print(f"{size}× {name}: {found['python']:.2f} s", flush=True)
    table = pd.DataFrame(rows).T
    table = table[sorted(table, key=lambda column: column.split()[0], reverse=True)]
    if len(options.sizes) > 1:
        before, last = (table[f"python {size}×"] for size in options.sizes[-2:])
        table["growth"] = last / before
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
