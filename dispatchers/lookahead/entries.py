"""The claims whose place can change in this tick."""

from desim.compiled import inline, inner
from desim.model import Record, record
from desim.routing.editing import insert_claim
from desim.routing.plan import Plan, take_in_hand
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
    TURNED_DOWN,  # It would cost more than it is worth, even with a courier at its source.
) = range(8)

ENTRY = record(
    claim="i8",
    holder="i8",  # in the draft
    owner="i8",  # before this tick
    worth="f8",
    promised="f8",  # the time that it is planned against
    bonus="f8",  # for its priority
    state="i8",
    first_near="i8",  # where its neighbours are listed, once they have been looked for
    near="i8",  # and how many
)


@inline
def take_up(plan: Plan, entry: Record) -> None:
    take_in_hand(plan, entry.claim)
    plan.spare[1].promised = entry.promised


@inner
def place(plan: Plan, entry: Record, courier: Record, pickup_at: int, dropoff_at: int) -> None:
    insert_claim(plan, courier, entry.claim, pickup_at, dropoff_at)
    plan.routes[courier.number, dropoff_at + 1].promised = entry.promised
    time_route(plan, courier, False)
    entry.holder, entry.state = courier.number, PLACED
