"""The tables of a run, and the columns that each always has."""

OUTCOMES = ("assigned", "picked_up", "delivered", "cancelled")
HANDLING = ("last_assigned", "moves", "refusals", "batch", "arrival_distance")
CLAIM_FACTS = (
    *("source_x", "source_y", "destination_x", "destination_y", "trip", "weight", "priority"),
    *("ready", "pickup_by", "deliver_by", "promised", "cancel_at"),
    *("pickup_service", "dropoff_service", "pickup_travel", "dropoff_travel"),
)
OPTIONAL_CLAIM_FACTS = ("source_id", "destination_id", "courier_types")
LIMITS_IF_ANY = ("deliver_after", "max_aboard", "volume")
COURIER_FACTS = (
    *("type", "start", "end", "x", "y", "speed", "max_claims", "capacity", "max_weight", "range"),
    "no_show",
)
COURIER_TOTALS = ("delivered", "distance", "on_duty", "busy", "overtime", "pay")
EQUIPMENT_TOTALS = ("charging", "charger_queue", "congestion_delay", "on_break")  # where any
MOMENTS = ("departed", "arrived", "entered", "started", "finished", "left")

TABLES = {
    "claims": ("id", "status", "courier", "created", *OUTCOMES, "reason", *HANDLING, *CLAIM_FACTS),
    "couriers": ("id", *COURIER_FACTS, *COURIER_TOTALS),
    "legs": (
        *("courier", "claim", "kind", "served", *MOMENTS),
        *("from_x", "from_y", "to_x", "to_y", "from_node", "to_node", "distance", "aboard", "load"),
    ),
    "ticks": ("time", "waiting", "under_way", "idle", "busy", "assigned", "dispatcher_seconds"),
    "skipped": ("table", "row", "id", "reason"),
    "shifts": ("courier", "start", "end", "x", "y", "no_show"),
    "breaks": ("courier", "due", "seconds"),
    "actions": ("time", "process", "action", "claim", "courier", "seconds"),
    "streets": ("street", "x", "y"),
    "paths": ("leg", "x", "y", "share"),
    "answers": ("from_x", "from_y", "to_x", "to_y", "seconds", "metres"),  # of a travel function
}
OWN_TABLES = "tables/"  # before the name of one that a process recorded
ROTA_TABLES = ("shifts", "breaks")  # kept only with split shifts, and with breaks
STREET_TABLES = ("streets", "paths")
TEXT_COLUMNS = {"id", "status", "courier", "claim", "reason", "kind", "type", "table"}
TEXT_COLUMNS |= {"process", "action", "returns"}
TEXT_COLUMNS |= {*OPTIONAL_CLAIM_FACTS}
