"""The claims whose place can change in this tick."""

from desim.compiled import inner
from desim.model import Record, record
from desim.routing.editing import insert_claim
from desim.routing.plan import Plan
from desim.routing.timing import time_route

NOBODY = -1

(
    KEPT,  # where an earlier tick put it
    UNMATCHED,
    PASSED_OVER,  # nobody made it an offer worth taking
    QUEUED,  # behind a courier who has no room yet, so it cannot be assigned now
    PLACED,  # in a route of the draft, in this tick
    PUT_OFF,  # taken out again, since a later tick will do
    SETTLED,  # to be part of the assignment
    LISTED,  # in the assignment so far
) = range(8)

ENTRY = record(
    claim="i8",
    holder="i8",  # in the draft
    owner="i8",  # before this tick
    worth="f8",
    bonus="f8",  # for its priority
    state="i8",
)


@inner
def place(plan: Plan, entry: Record, courier: Record, pickup_at: int, dropoff_at: int) -> None:
    insert_claim(plan, courier, entry.claim, pickup_at, dropoff_at)
    time_route(plan, courier, False)
    entry.holder, entry.state = courier.number, PLACED
