"""For each setting: whether it was measured, searched or assumed, and what else fits as well."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ...scenario.parsing import value_at
from ...scenario.specs import parse_spec
from ..fit.measured import Setting, overlaps
from ..phrases import listed
from ..provenance import Alternative
from ..variants import DISPATCHER, value_text
from .model import Model
from .searching import Found, tolerance
from .solving import Fit

_OPTIONS = {
    DISPATCHER: "Dispatcher most like yours",
    "couriers.max_claims": "Orders held at once",
    "dispatch_interval": "Time between ticks",
    "rules.single_source": "Batches have one source",
    "rules.max_aboard": "Longest time aboard",
    "rules.reposition": "Idle couriers are sent ahead",
    "rules.move": "Orders move, and routes change",
}
_UNINFORMED = 0.8  # of the doubt that a knob started with


def settings_of(
    model: Model, found: Found, keys: dict[str, Any], given: Mapping[str, Any]
) -> list[Setting]:
    """`keys` are those of the finished scenario."""
    settings = [*model.measures.settings, *_kitchens(model), *_searched(model, found)]
    settings += [Setting(key, key, value_text(value), "given") for key, value in given.items()]
    named = [setting.key for setting in settings]
    settings += [each for each in _assumed(model, keys) if not overlaps(each.key, named)]
    return settings


def _kitchens(model: Model) -> Iterator[Setting]:
    recorded = model.measures.kitchens is not None
    if model.sites is not None and np.ptp(model.sites) > 0.02:
        low, high = np.quantile(model.sites[model.orders["site"]], [0.05, 0.95])
        shown = f"{low:.2f} to {high:.2f} times"
        basis = "for nine orders in ten; those with few orders stay near the mean"
        source: Any = "measured" if recorded else "searched"
        yield Setting("claims.source", "Preparation by restaurant", shown, source, basis=basis)
    if np.ptp(model.hourly) > 0.02:
        shown = f"{model.hourly.min():.2f} to {model.hourly.max():.2f} times"
        basis = "what else the hours differ by, whatever its real cause"
        yield Setting("kitchens.hourly", "Preparation by hour", shown, "searched", basis=basis)


def _searched(model: Model, found: Found) -> Iterator[Setting]:
    best, fits = found.best, [found.best, *found.others]
    for key, meaning in _OPTIONS.items():
        if key in best.options and not overlaps(key, model.given):
            values = dict.fromkeys(
                value_text(fit.options[key]) for fit in fits if key in fit.options
            )
            value, *others = values
            basis = _rivals(found) if key == DISPATCHER else ""
            yield Setting(
                key, meaning, value, "searched", "or " * bool(others) + ", ".join(others), basis
            )
    for at, (name, knob) in enumerate(model.knobs.items()):
        steps = [*found.spans[name], *(fit.steps[at] for fit in fits)]
        low, high = (knob.show(knob.at(each)) for each in (min(steps), max(steps)))
        low, high = low.partition(" ")[0], high.partition(" ")[0]  # The value has the unit.
        width = np.ptp(found.spans[name]) / 2 / np.sqrt(tolerance(best.loss)) * knob.step
        informed = width < _UNINFORMED * knob.doubt
        value, basis = knob.show(knob.at(best.steps[at])), ""
        if name == "fleet" and model.supply and model.supply.from_activity:
            basis = "the shape is that of the couriers' activity"
        if informed:
            yield Setting(knob.key, knob.meaning, value, "searched", f"{low} to {high}", basis)
        else:
            basis = "searched, but the log says next to nothing"
            yield Setting(knob.key, knob.meaning, value, "assumed", f"{low} to {high}", basis)


def _rivals(found: Found) -> str:
    def name(fit: Fit) -> str:
        return parse_spec(fit.options[DISPATCHER]).target

    alike = {name(fit) for fit in (found.best, *found.others)}
    worse = list(dict.fromkeys(name(fit) for fit in found.rivals if name(fit) not in alike))
    return f"{listed(worse)} fit{'s' * (len(worse) == 1)} less well" if worse else ""


def _assumed(model: Model, keys: dict[str, Any]) -> Iterator[Setting]:
    for key, meaning, show, basis in (
        ("travel.detour", "Streets over straight lines", "{} times", "the speed makes up for it"),
        ("dispatch_interval", "Time between ticks", "{}", ""),
        ("uncertainty.travel", "Spread of travel times", "{:.0%}", ""),
        ("uncertainty.preparation", "Unforeseen spread of preparation", "{:.0%}", ""),
        ("claims.pickup_service", "Time to pick up", "0.8 of the door's", "no pickup is recorded"),
    ):
        if (value := value_at(keys, key)) is not None:
            yield Setting(key, meaning, show.format(value), "assumed", basis=basis)
    if "cancel_at" not in (model.scenario.tables.claims or {}):
        basis = "the log shows next to no lost orders; with far fewer couriers there may be some"
        yield Setting("claims.patience", "Patience", "for ever", "assumed", basis=basis)


def alternatives_of(model: Model, found: Found) -> list[Alternative]:
    best, alternatives = model.keys(found.best.steps, found.best.options), {}
    for fit in found.others:
        own = model.keys(fit.steps, fit.options)
        changes = {k: (best.get(k), own.get(k)) for k in best | own if best.get(k) != own.get(k)}
        if fit.pinned is None:
            label = ", ".join(
                value_text(value) if key == DISPATCHER else f"{key}={value_text(value)}"
                for key, value in fit.options.items()
                if found.best.options.get(key) != value and key in _OPTIONS
            )
        else:
            knob = list(model.knobs.values())[fit.pinned]
            label = f"{knob.meaning.lower()}: {knob.show(knob.at(fit.steps[fit.pinned]))}"
        alternatives[label or "other amounts"] = changes
    return [Alternative(label, changes) for label, changes in alternatives.items() if changes]


def comments_of(settings: list[Setting]) -> dict[str, str]:
    """For the scenario file, by key."""
    lines: dict[str, list[str]] = {}
    for each in settings:
        details = "; ".join(filter(None, [each.range, each.basis]))
        line = f"{each.source.title()}. {each.meaning}: {each.value}"
        lines.setdefault(each.key, []).append(f"{line} ({details})." if details else f"{line}.")
    return {key: "\n".join(text) for key, text in lines.items()}
