"""The built-in dispatchers that may stand in for the real one, and their options."""

from ..fit.measures import overlaps
from ..search.space import Choice, Space, Span
from ..variants import DISPATCHER, Point
from .knobs import Model

_CLAIMS = "couriers.max_claims"
_MOSTLY_ALONE = 0.15


def candidates(model: Model) -> list[Point]:
    """The first is quick to run, since most of the search is done with it."""
    measures, roster = model.measures, model.scenario.tables.couriers or {}
    lead = f"hungarian:lead={_seconds(2 * model.unit)}"
    alone = ["hungarian", lead, "greedy", "random", "lookahead"]
    pooling = ["insertion", "lookahead"]
    known = _CLAIMS in measures.keys or overlaps(_CLAIMS, model.given) or "max_claims" in roster
    if known:
        limits = measures.keys.get(_CLAIMS) or model.scenario.day().couriers["max_claims"].max()
        names = alone if limits == 1 else pooling
        if limits > 1 and (measures.pooled or 0) < _MOSTLY_ALONE:
            names = [*alone[:3], *pooling]
        found = [{DISPATCHER: name} for name in names]
    else:
        found = [{DISPATCHER: name, _CLAIMS: 1} for name in alone[:-1]]
        pooled = [{DISPATCHER: name, _CLAIMS: 2} for name in pooling]
        if measures.pooled is not None and measures.pooled > _MOSTLY_ALONE:
            found = []
        found = [*found, *pooled]
    if overlaps(DISPATCHER, model.given):
        limits = {point.get(_CLAIMS) for point in found}
        return [{_CLAIMS: most} if most else {} for most in sorted(limits, key=str)]
    return found


def options_of(model: Model, point: Point) -> Space:
    """What else is tried with a dispatcher that does well."""
    name, unit, seen = point.get(DISPATCHER, ""), model.unit, model.orders.columns
    space: dict[str, Span | Choice] = {}
    if name.startswith("hungarian"):
        leads = [f"hungarian:lead={_seconds(lead * unit)}" for lead in (0, 1, 2, 4, 7, 11)]
        space[DISPATCHER] = Choice([*leads, "hungarian"], ordered=True)
    pooled = point.get(_CLAIMS, model.measures.keys.get(_CLAIMS, 1)) > 1
    if pooled and name in ("insertion", "lookahead", ""):
        if _CLAIMS in point:
            space[_CLAIMS] = Choice([2, 3], ordered=True)
        if "courier" not in seen or "picked_up" not in seen:
            space["rules.single_source"] = Choice([False, True])
    if pooled and name == "insertion":
        limits = [_seconds(limit * unit) for limit in (15, 20, 27)]
        longest = (model.orders["trip"].max() / model.speed + model.door) * 1.5
        usable = [limit for limit in limits if float(limit[:-1]) > longest]
        space["rules.max_aboard"] = Choice([*usable, None], ordered=True)
    if name == "lookahead":
        space["rules.reposition"] = Choice([True, False])
        space["rules.move"] = Choice([True, False])
    settled = [*model.given, *model.measures.keys]
    return {k: values for k, values in space.items() if values.count > 1 and not overlaps(k, settled)}


def other_options(model: Model) -> Space:
    """What is no matter of the dispatcher, and no amount either."""
    space = {}
    if "spread" in model.knobs:
        space["family"] = Choice(["lognorm", "gamma", "weibull_min"], ordered=True)
    settled = [*model.given, *model.measures.keys]
    if "assigned" in model.orders and not overlaps("dispatch_interval", settled):
        space["dispatch_interval"] = Choice(["10s", "30s", "60s"], ordered=True)
    return space


def _seconds(seconds: float) -> str:
    return f"{round(seconds / 10) * 10 if seconds > 50 else round(seconds)}s"
