"""Runs on street grids. Each figure is a whole process: imports, files and set-up included.

python benchmarks/roads.py small [--ridepy PYTHON]    100 x 100, beside RidePy in its environment
python benchmarks/roads.py large [--mixed] [--trip 3km] [-d NAME]    448 x 448, 20,000 claims
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import tomli_w
from measuring import run_process

BLOCK_M, SPEED, CAPACITY = 100.0, 10.0, 4


def write_grid(path: Path, side: int, mixed: bool = False) -> None:
    """GraphML as OSMnx lays it out. `mixed` gives every block its own speed, from 20 to 50 km/h."""
    random = np.random.default_rng(0)
    keys = {"x": "node", "y": "node", "length": "edge", "highway": "edge", "speed_kph": "edge"}

    def data(**values: object) -> str:
        return "".join(f'<data key="{key}">{value}</data>' for key, value in values.items())

    with path.open("w") as file:
        print('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">', file=file)
        for key, owner in keys.items():
            print(f'<key id="{key}" for="{owner}" attr.name="{key}"/>', file=file)
        print('<graph edgedefault="directed">', file=file)
        for node in range(side * side):
            x, y = node // side * BLOCK_M, node % side * BLOCK_M
            print(f'<node id="{node}">{data(x=x, y=y)}</node>', file=file)
        for node in range(side * side):
            for other in [node + 1] * bool((node + 1) % side) + [node + side]:
                kph = round(random.uniform(20, 50), 1) if mixed else 50
                road = data(length=BLOCK_M, highway="tertiary", speed_kph=kph)
                for tail, head in [(node, other), (other, node)] * (other < side * side):
                    print(f'<edge source="{tail}" target="{head}">{road}</edge>', file=file)
        print("</graph></graphml>", file=file)


def write_pooling_day(folder: Path, side: int, claims: int, seed: int) -> None:
    """Requests with time windows, rejected at once if they fit nowhere, as RidePy has them."""
    random = np.random.default_rng(seed)
    created = random.exponential(3.0, claims).cumsum().round(3)
    source = random.integers(side, size=(2, claims))
    destination = (source + random.integers(1, side, (2, claims))) % side
    direct = np.abs(source - destination).sum(axis=0) * BLOCK_M / SPEED
    table = {"created": created, "cancel_at": created, "pickup_by": created + 500}
    table["deliver_by"] = created + 500 + 1.5 * direct
    for name, places in (("source", source), ("destination", destination)):
        table[f"{name}_x"], table[f"{name}_y"] = places * BLOCK_M
    pd.DataFrame(table).to_csv(folder / "claims.csv", index=False)
    x, y = random.integers(side, size=(2, 100)) * BLOCK_M
    couriers = pd.DataFrame({"start": 0, "end": created[-1] + 86_400, "x": x, "y": y})
    couriers.to_csv(folder / "couriers.csv", index=False)


def desim_command(
    folder: Path, claims: dict, couriers: dict, interval: str, dispatcher: str
) -> list[str]:
    keys = {"dispatch_interval": interval, "claims": claims, "couriers": couriers}
    path = folder / "scenario.toml"
    path.write_text(tomli_w.dumps(keys | {"travel": {"network": "grid.graphml"}}))
    return [sys.executable, "-m", "desim", "run", str(path), "-d", dispatcher, "--json"]


def measure(name: str, command: list[str], claims: int) -> float:
    usage = run_process(*command)
    seconds, metrics = usage.cpu_seconds, json.loads(usage.output)
    print(
        f"{name:8} {seconds:6.1f} CPU s, {claims / seconds:5.0f} claims/s, "
        f"{usage.megabytes:5.0f} MB; CR {metrics['completion_rate']:.3f}, "
        f"CTD {metrics['click_to_delivery_s']:.0f} s"
    )
    return seconds


def small(folder: Path, ridepy: str | None, seed: int) -> None:
    side, claims = 100, 1500
    write_grid(folder / "grid.graphml", side)
    write_pooling_day(folder, side, claims, seed)
    fleet = {"file": "couriers.csv", "speed": f"{SPEED}m/s", "capacity": CAPACITY, "max_claims": 16}
    command = desim_command(folder, {"file": "claims.csv"}, fleet, "on_arrival", "insertion")
    measure("1st run", command, claims)  # compiles whatever is not cached yet
    ours = measure("desim", command, claims)
    if ridepy:
        script = str(Path(__file__).with_name("ridepy_peer.py"))
        grid = map(str, (SPEED, CAPACITY, side, BLOCK_M))
        theirs = measure("RidePy", [ridepy, script, str(folder), *grid], claims)
        print(f"desim handles {theirs / ours:.1f} times as many claims a second")


def large(folder: Path, mixed: bool, trip: str | None, seed: int, dispatcher: str) -> None:
    claims = 20_000
    write_grid(folder / "grid.graphml", 448, mixed)
    # Trips between any two nodes average 30 km, so the fleet can serve fewer an hour.
    hourly = 2500 if trip else 500
    demand = {"rate": f"{hourly}/h", "until": f"{claims / hourly}h", "arrivals": "regular"}
    fleet = {"count": 1000, "speed": "50km/h", "max_claims": 4}
    command = desim_command(
        folder, demand | ({"trip": trip} if trip else {}), fleet, "30s", dispatcher
    )
    measure("desim", [*command, "--seed", str(seed)], claims)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", choices=["small", "large"])
    parser.add_argument("--ridepy", help="a Python interpreter that has RidePy")
    parser.add_argument("--mixed", action="store_true", help="a random speed on every block")
    parser.add_argument("--trip", help="the length of trips; default: between any two nodes")
    parser.add_argument("-d", "--dispatcher", default="insertion", help="for the large grid")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.size == "small":
            small(Path(folder), options.ridepy, options.seed)
        else:
            large(Path(folder), options.mixed, options.trip, options.seed, options.dispatcher)


if __name__ == "__main__":
    main()
