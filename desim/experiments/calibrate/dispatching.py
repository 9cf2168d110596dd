"""The built-in dispatchers that may stand in for the real one, and their options."""

from ...registry import dispatcher_of
from ..fit.measured import overlaps
from ..search.space import Choice, Space, Span
from ..variants import DISPATCHER, Point
from .model import Model

_CLAIMS = "couriers.max_claims"
# If it may not revise its plans, `lookahead` is like operations' own batching rules.
_PLAIN = {f"rules.{name}": False for name in ("reposition", "move", "replace", "divert")}


def candidates(model: Model) -> list[Point]:
    """The first is quick to run, since most of the search is done with it."""
    measures, roster = model.measures, model.scenario.tables.couriers or {}
    lead = f"hungarian:lead={_seconds(2 * model.unit)}"
    # No operation dispatches at random, so only couriers who are seen to come from afar suggest it.
    far = ["random"] * ("courier" in model.orders)
    alone = [lead, "hungarian", "greedy", *far, "lookahead"]
    known = _CLAIMS in measures.keys or overlaps(_CLAIMS, model.given) or "max_claims" in roster
    if known:
        limits = measures.keys.get(_CLAIMS) or model.scenario.day().couriers["max_claims"].max()
        names = alone if limits == 1 else [*alone[:3], "insertion", "lookahead"]
        found: list[Point] = [{DISPATCHER: name} for name in names]
    else:
        found = [{DISPATCHER: name, _CLAIMS: 1} for name in alone[:-1]]
        found += [{DISPATCHER: "insertion", _CLAIMS: 2}, {DISPATCHER: "lookahead", _CLAIMS: 3}]
    if not known or limits > 1:
        found.append({DISPATCHER: "lookahead", **_PLAIN} | ({} if known else {_CLAIMS: 2}))
    if measures.sample:  # Its few orders would give no dispatcher a batch to make.
        found = [point for point in found if point[DISPATCHER] in alone[:-1]]
    if overlaps(DISPATCHER, model.given):
        own = {DISPATCHER: dispatcher_of(model.scenario)}
        return [own] if known else [own | {_CLAIMS: most} for most in (1, 2, 3)]
    return found


def options_of(model: Model, point: Point) -> Space:
    """What else is tried with a dispatcher that does well. A switch's default comes last."""
    name, unit, seen = point[DISPATCHER], model.unit, model.orders.columns
    space: dict[str, Span | Choice] = {}
    if name.startswith("hungarian"):
        leads = [f"hungarian:lead={_seconds(lead * unit)}" for lead in (0, 1, 2, 4, 7, 11)]
        space[DISPATCHER] = Choice([*leads, "hungarian"], ordered=True)
    pooled = point.get(_CLAIMS, model.measures.keys.get(_CLAIMS, 1)) > 1
    if pooled and name in ("insertion", "lookahead"):
        if _CLAIMS in point:
            space[_CLAIMS] = Choice([2, 3], ordered=True)
        if "courier" not in seen or "picked_up" not in seen:
            space["rules.single_source"] = Choice([True, False])
    if pooled and name == "insertion":
        limits = [_seconds(limit * unit) for limit in (15, 20, 27)]
        longest = (model.orders["trip"].max() / model.speed + model.door) * 1.5
        usable = [limit for limit in limits if float(limit[:-1]) > longest]
        space["rules.max_aboard"] = Choice([*usable, None], ordered=True)
    if name == "lookahead":
        space["rules.reposition"] = Choice([False, True])
    settled = [*model.given, *model.measures.keys]
    return {
        k: values for k, values in space.items() if values.count > 1 and not overlaps(k, settled)
    }


def other_options(model: Model) -> Space:
    """The choices that are neither a dispatcher's nor knobs: a distribution and the tick."""
    space = {}
    if "spread" in model.knobs:
        space["family"] = Choice(["lognorm", "gamma", "weibull_min"], ordered=True)
    settled = [*model.given, *model.measures.keys]
    if "assigned" in model.orders and not overlaps("dispatch_interval", settled):
        space["dispatch_interval"] = Choice(["30s", "60s", "120s"], ordered=True)
    return space


def _seconds(seconds: float) -> str:
    return f"{round(seconds / 10) * 10 if seconds > 50 else round(seconds)}s"
