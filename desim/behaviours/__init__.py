"""How people behave: processes on the public `model`, switched on by scenario keys."""

from collections.abc import Iterator
from functools import partial

from ..registry import NamedProcess
from ..scenario.scenario import Scenario
from .admission import admission
from .couriers import couriers
from .customers import customers
from .kitchens import kitchens


def behaviours_of(scenario: Scenario) -> Iterator[NamedProcess]:
    """With their names, in the order in which they hear of a request."""
    settings = scenario.settings
    if settings.admission:
        yield NamedProcess("admission", partial(admission, rule=settings.admission))
    if settings.kitchens.cooks or "cooks" in scenario.tables.sites.get("claims.source", {}):
        yield NamedProcess("kitchens", partial(kitchens, settings=settings.kitchens))
    if settings.customers:
        yield NamedProcess("customers", partial(customers, settings=settings.customers))
    if settings.offers:
        pay = {name: kind.pay for name, kind in scenario.types.items()}
        yield NamedProcess("couriers", partial(couriers, offers=settings.offers, pay=pay))
