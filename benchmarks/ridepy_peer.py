"""RidePy's C++ insertion dispatcher on a folder of tables. It runs in RidePy's own environment.

ridepy_peer.py FOLDER SPEED CAPACITY [SIDE BLOCK]    on open ground, or on a square street grid
"""

import csv
import json
import sys
import time
from pathlib import Path

from ridepy.data_structures_cython import TransportationRequest
from ridepy.fleet_state import SlowSimpleFleetState
from ridepy.util.dispatchers_cython import BruteForceTotalTravelTimeMinimizingDispatcher
from ridepy.util.spaces_cython import Euclidean2D, Graph
from ridepy.vehicle_state_cython import VehicleState

Row = dict[str, float]


def read_rows(path: Path) -> list[Row]:
    with path.open() as file:
        return [{key: float(text) for key, text in row.items()} for row in csv.DictReader(file)]


def main(folder: Path, speed: float, capacity: int, side: int = 0, block: float = 0.0) -> None:
    def place(row: Row, prefix: str) -> int | tuple[float, float]:
        x, y = row[f"{prefix}x"], row[f"{prefix}y"]
        return round(x / block) * side + round(y / block) if side else (x, y)

    claims, couriers = read_rows(folder / "claims.csv"), read_rows(folder / "couriers.csv")
    began = time.process_time()
    nodes = range(side * side)
    edges = [(n, n + 1) for n in nodes if (n + 1) % side] + [(n, n + side) for n in nodes[:-side]]
    space = Graph(list(nodes), edges, block, velocity=speed) if side else Euclidean2D(speed)
    fleet = SlowSimpleFleetState(
        initial_locations=dict(enumerate(place(row, "") for row in couriers)),
        vehicle_state_class=VehicleState,
        space=space,
        dispatcher=BruteForceTotalTravelTimeMinimizingDispatcher(space.loc_type),
        seat_capacities=capacity,
    )
    requests = [
        TransportationRequest(
            number,
            row["created"],
            place(row, "source_"),
            place(row, "destination_"),
            pickup_timewindow_max=row["pickup_by"],
            delivery_timewindow_max=row["deliver_by"],
        )
        for number, row in enumerate(claims)
    ]
    times = [
        event["timestamp"] - claims[event["request_id"]]["created"]
        for event in fleet.simulate(requests)
        if event["event_type"] == "DeliveryEvent"
    ]
    found = {
        "completion_rate": len(times) / len(claims),
        "click_to_delivery_s": sum(times) / len(times),
        "cpu_seconds": time.process_time() - began,
    }
    print(json.dumps(found))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(json.loads, sys.argv[2:]))
