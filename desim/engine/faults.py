"""The rules that an assignment can break, and how each is explained."""

from ..routing import timing

(
    NONE,
    UNKNOWN_CLAIM,
    UNKNOWN_COURIER,
    USED_TWICE,
    NOT_WAITING,
    OFF_SHIFT,
    TOO_MANY_CLAIMS,
    UNSUITED,
    ALREADY_REFUSED,
    BAD_POSITION,
    LOCKED_STOP,
    PICKUP_BEGUN,
    STOP_ORDER,
    LEFT_OUT,
    NOT_IDLE,
    NO_INSERTING,
    NO_REPLACING,
    NO_MOVING,
    NO_REPOSITIONING,
    NO_DIVERTING,
    LIMIT,  # plus the limit's code in `timing`
) = range(21)

EXPLANATIONS = {
    UNKNOWN_CLAIM: "unknown claim: no such claim has appeared",
    UNKNOWN_COURIER: "unknown courier",
    USED_TWICE: "the claim is used twice",
    NOT_WAITING: "the claim is not waiting (to take it from another courier, use `move`)",
    OFF_SHIFT: "the courier is off shift",
    TOO_MANY_CLAIMS: "over capacity: the courier would hold more than `max_claims`",
    UNSUITED: "the courier may not take this claim: over capacity, weight or range, or wrong type",
    ALREADY_REFUSED: "the courier has already refused this claim",
    BAD_POSITION: "positions must keep 0 <= pickup_at <= dropoff_at <= the number of stops",
    LOCKED_STOP: "the first stop is locked (in service, or `rules.divert` is off) and stays first",
    PICKUP_BEGUN: "the claim's pickup is done or locked",
    STOP_ORDER: "a route needs the claim's pickup and then its drop-off",
    LEFT_OUT: "the new route leaves out a stop of a claim that is given to nobody else",
    NOT_IDLE: "only an idle courier can be repositioned",
    NO_INSERTING: "`rules.insert` forbids adding claims to a route under way",
    NO_REPLACING: "`rules.replace` forbids replacing a route",
    NO_MOVING: "`rules.move` (or, within one route, `rules.replace`) forbids moving a claim",
    NO_REPOSITIONING: "`rules.reposition` forbids repositioning",
    NO_DIVERTING: "`rules.divert` forbids turning a moving courier",
    LIMIT + timing.TOO_LATE: "the claim would miss its `pickup_by` or `deliver_by`",
    LIMIT + timing.TOO_LONG_ABOARD: "the claim would be aboard longer than `rules.max_aboard`",
    LIMIT + timing.OVER_CAPACITY: "over capacity: the weight aboard would exceed `capacity`",
    LIMIT + timing.PICKUP_AFTER_SHIFT: "`rules.pickup_within_shift` forbids so late a pickup",
    LIMIT + timing.MIXED_SOURCES: "`rules.single_source` forbids a pickup with parcels aboard",
}
