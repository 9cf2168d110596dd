"""The claims whose place can change in this tick."""

from desim.compiled import inner
from desim.model import Record, record
from desim.routing.editing import insert_claim
from desim.routing.plan import Plan
from desim.routing.timing import time_route

NOBODY = -1

ENTRY = record(
    claim="i8",
    holder="i8",  # in the draft
    owner="i8",  # before this tick
    worth="f8",
    open="?",  # still to be matched
    placed="?",  # its stops were put where they are in this tick
    queued="?",  # behind a courier who has no room yet, so it cannot be assigned now
    told="?",  # it is in the assignment so far
)


@inner
def place(plan: Plan, entry: Record, courier: Record, pickup_at: int, dropoff_at: int) -> None:
    insert_claim(plan, courier, entry.claim, pickup_at, dropoff_at)
    time_route(plan, courier, False)
    entry.holder, entry.placed, entry.open = courier.number, True, False
