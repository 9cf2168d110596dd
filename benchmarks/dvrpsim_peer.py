"""A day in dvrpsim, with the rule of `greedy`, and with its logging switched off."""

import math
from collections.abc import Iterator
from typing import Any

import dvrpsim
import numpy as np
import pandas as pd
from dvrpsim.utils.order_providers import order_provider
from dvrpsim.utils.updaters import periodic_updater


class _Silence:
    def __getattr__(self, name: str) -> Any:
        setattr(self, name, lambda *_, **__: None)
        return getattr(self, name)

    def error(self, message: str) -> None:
        raise RuntimeError(message)


class _Vehicle(dvrpsim.Vehicle):
    def travel_time(self, origin: Any, destination: Any) -> float:
        return math.hypot(origin.x - destination.x, origin.y - destination.y) / self.aux["speed"]

    def _wait_for_earliest_service_start(self) -> Iterator[Any]:
        for order in self.current_visit.pickup_list:
            if "cooking" in order.aux:
                yield order.aux["cooking"]


class _Day(dvrpsim.Model):
    def __init__(self, on_arrival: bool, stoves: int | None) -> None:
        super().__init__()
        self.on_arrival, self.waiting = on_arrival, []
        self.stoves = stoves and self.create_resource(stoves)

    def _init_logger(self) -> None:
        self.log = _Silence()

    def place(self, name: str, x: float, y: float) -> dvrpsim.Location:
        self.add_location(location := dvrpsim.Location(name, x=x, y=y))
        return location

    def on_order_request(self, order: dvrpsim.Order) -> None:
        self.waiting.append(order)
        if self.stoves:
            order.aux["cooking"] = self.env.process(self.cook(order))

    def cook(self, order: dvrpsim.Order) -> Iterator[Any]:
        with self.stoves.request() as turn:
            yield turn
            yield self.env.timeout(order.aux["seconds"])

    def on_order_delivery(self, order: dvrpsim.Order) -> None:
        if self.on_arrival and self.waiting:
            self.request_for_routing()

    def routing_callback(self) -> dict[str, Any]:
        decision: dict[str, Any] = {"vehicles": {}, "orders": {}}
        idle = [v for v in self.vehicles if v.is_idle and not v.next_visits] if self.waiting else []
        places = np.array([complex(v.current_location.x, v.current_location.y) for v in idle])
        served, self.waiting = self.waiting[: len(idle)], self.waiting[len(idle) :]
        for order in served:
            source, destination = order.pickup_location, order.delivery_location
            nearest = np.abs(places - complex(source.x, source.y)).argmin()
            places[nearest] = np.inf
            visits = [
                {"location": source.id, "pickup_list": [order.id]},
                {"location": destination.id, "delivery_list": [order.id]},
            ]
            decision["vehicles"][idle[nearest].id] = {"next_visits": visits}
            decision["orders"][order.id] = {"status": "accepted"}
        return decision


def run(
    claims: pd.DataFrame, couriers: pd.DataFrame, interval: float | None, stoves: int | None
) -> tuple[float, float]:
    """The completion rate and the mean delivery time. With stoves, claims need `cooking`."""
    day, orders = _Day(interval is None, stoves), []
    for row in couriers.itertuples():
        vehicle = _Vehicle(f"c{row.Index}")
        vehicle.initial_location = day.place(vehicle.id, row.x, row.y)
        vehicle.aux["speed"] = row.speed
        day.add_vehicle(vehicle)
    for row in claims.itertuples():
        orders.append(order := dvrpsim.Order(f"q{row.Index}"))
        order.release_date, order.aux["seconds"] = row.created, row.cooking
        order.pickup_location = day.place(f"s{row.Index}", row.source_x, row.source_y)
        order.delivery_location = day.place(f"d{row.Index}", row.destination_x, row.destination_y)
        order.pickup_duration, order.delivery_duration = row.pickup_service, row.dropoff_service
    day.env.process(order_provider(day, orders, interval is None))
    if interval:
        day.env.process(periodic_updater(day, interval, stop_after_last_order_request=False))
    day.run()
    times = [order.delivery_time - order.release_date for order in orders if order.is_delivered]
    return len(times) / len(orders), float(np.mean(times))
