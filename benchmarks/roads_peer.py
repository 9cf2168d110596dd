"""RidePy's C++ insertion dispatcher on a folder written by roads.py, in its own environment."""

import csv
import json
import sys
from pathlib import Path

from ridepy.data_structures_cython import TransportationRequest
from ridepy.fleet_state import SlowSimpleFleetState
from ridepy.util.dispatchers_cython import BruteForceTotalTravelTimeMinimizingDispatcher
from ridepy.util.spaces_cython import Graph
from ridepy.vehicle_state_cython import VehicleState


def main(folder: Path, side: int, block: float, speed: float, capacity: int) -> None:
    def rows(name: str) -> list[dict[str, float]]:
        with (folder / name).open() as file:
            return [{key: float(text) for key, text in row.items()} for row in csv.DictReader(file)]

    def node(row: dict[str, float], place: str) -> int:
        return round(row[f"{place}x"] / block) * side + round(row[f"{place}y"] / block)

    nodes = range(side * side)
    edges = [(n, n + 1) for n in nodes if (n + 1) % side] + [(n, n + side) for n in nodes[:-side]]
    space = Graph(list(nodes), edges, block, velocity=speed)
    fleet = SlowSimpleFleetState(
        initial_locations=dict(enumerate(node(row, "") for row in rows("couriers.csv"))),
        vehicle_state_class=VehicleState,
        space=space,
        dispatcher=BruteForceTotalTravelTimeMinimizingDispatcher(space.loc_type),
        seat_capacities=capacity,
    )
    requests = [
        TransportationRequest(
            number,
            row["created"],
            node(row, "source_"),
            node(row, "destination_"),
            pickup_timewindow_max=row["pickup_by"],
            delivery_timewindow_max=row["deliver_by"],
        )
        for number, row in enumerate(rows("claims.csv"))
    ]
    waits = [
        event["timestamp"] - requests[event["request_id"]].creation_timestamp
        for event in fleet.simulate(requests)
        if event["event_type"] == "DeliveryEvent"
    ]
    rate, wait = len(waits) / len(requests), sum(waits) / len(waits)
    print(json.dumps({"completion_rate": rate, "click_to_delivery_s": wait}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *json.loads(sys.argv[2]))
