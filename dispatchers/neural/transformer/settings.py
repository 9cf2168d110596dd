"""The options of the network and of its training."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from desim.errors import InputError, suggestion
from desim.learning.features import FEATURES, GROUPS
from desim.settings import Section

POLICY = "transformer"
FEATURE_NAMES = {kind: list(columns) for kind, columns in FEATURES.items()}
# The clock misleads in hours that training never saw. Rivalry is by distance alone, and ties PPO
# to the teacher's choices.
_USUAL_GROUPS = [group for group in GROUPS if group not in ("clock", "rivalry")]


class Size(NamedTuple):
    width: int
    heads: int
    layers: int


SIZES = {"tiny": Size(16, 2, 2), "medium": Size(64, 4, 4), "big": Size(128, 4, 6)}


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

    size: Literal["tiny", "medium", "big"] = "tiny"
    coordinates: Literal["linear", "fourier", "grid"] = "linear"
    features: Annotated[list[str], BeforeValidator(_groups)] = _USUAL_GROUPS
    candidates: Annotated[int, Field(ge=1, le=256)] = 4  # couriers for each claim
    reach: Annotated[int, Field(ge=1)] = 8  # claims for each courier
    insert: bool = True  # whether couriers who hold claims are candidates too
