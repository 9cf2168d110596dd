"""The options of the network and of its training."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from desim.errors import InputError, suggestion
from desim.learning import features
from desim.learning.prospects import PROSPECTS
from desim.settings import Section

POLICY = "transformer"
GROUPS = (*features.GROUPS, "prospects")
# The clock misleads in hours that training never saw. Rivalry is by distance alone, and ties PPO
# to the teacher's choices.
_USUAL_GROUPS = [group for group in features.GROUPS if group not in ("clock", "rivalry")]


class Size(NamedTuple):
    width: int
    heads: int
    layers: int
    hidden: int  # the width of pairs and of the heads that score them


SIZES = {
    "tiny": Size(16, 2, 2, 32),
    "small": Size(32, 2, 2, 96),
    "medium": Size(64, 4, 4, 64),
    "big": Size(128, 4, 6, 128),
}


def _groups(given: Any) -> Any:
    """A list, or names with commas between them."""
    names = given.replace(",", " ").split() if isinstance(given, str) else given
    if not isinstance(names, list) or not names:
        raise InputError(f"name one or more of the groups {', '.join(GROUPS)}.")
    for name in names:
        if name not in GROUPS:
            raise InputError(f"there is no group '{name}'. {suggestion(str(name), GROUPS)}")
    return [group for group in GROUPS if group in names]


class Architecture(Section):
    """What a weight file records in order to rebuild its network."""

    size: Literal["tiny", "small", "medium", "big"] = "tiny"
    coordinates: Literal["linear", "fourier", "grid"] = "linear"
    features: Annotated[list[str], BeforeValidator(_groups)] = _USUAL_GROUPS
    candidates: Annotated[int, Field(ge=1, le=256)] = 4  # couriers for each claim
    reach: Annotated[int, Field(ge=1)] = 8  # claims for each courier
    insert: bool = True  # whether couriers who hold claims are candidates too
    refill: bool = False  # whether claims choose again while a courier who was taken has room

    @property
    def has_prospects(self) -> bool:
        return "prospects" in self.features

    def columns(self) -> dict[str, dict[str, str]]:
        """Like `FEATURES`: each kind's columns in its offers, and their groups."""
        more = PROSPECTS if self.has_prospects else {}
        return {
            kind: columns | dict.fromkeys(more.get(kind, ()), "prospects")
            for kind, columns in features.FEATURES.items()
        }

    def column_names(self) -> dict[str, list[str]]:
        return {kind: list(columns) for kind, columns in self.columns().items()}
