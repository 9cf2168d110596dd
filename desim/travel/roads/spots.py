"""Spots: the places on a street between its junctions.

A spot has a node number as a junction has, which says where it is: the numbers after the last
junction's are shared out among the streets, and mark even steps along each. So any place can be
served without a change to the network, and has the same number in every run.
"""

import math
from typing import NamedTuple

import numpy as np

from ...compiled import inline
from ...model import Record, record
from ...references import by_reference
from .streets import GRAIN, Streets

STREET = record(
    tail="u4",
    head="u4",
    step="f8",  # the share of its length from one mark to the next
    seconds=("f8", 2),  # forwards and backwards
    metres=("f8", 2),
)
_NODE_NUMBERS = 2**31


@by_reference
class Spots(NamedTuple):
    first: int  # the lowest number of a spot
    bits: int  # of a number, that give the mark; those above give the street
    streets: np.ndarray  # by courier type and street


class Hop(NamedTuple):
    """A drive along one street or part of it, to or from `node`."""

    node: int
    road: int  # the street's number, plus the count of streets if it is driven backwards
    seconds: float
    metres: float


def number_spots(junctions: int, streets: Streets, lengths: np.ndarray) -> tuple[Spots, np.ndarray]:
    """Also gives the metres between marks: powers of two, so that round distances stay round."""
    bits = ((_NODE_NUMBERS - junctions) // len(lengths)).bit_length() - 1
    lengths = np.maximum(lengths, GRAIN)
    steps = np.ldexp(1.0, np.frexp(lengths)[1] - bits)
    table = np.zeros((len(streets.seconds), len(lengths)), STREET)
    table["tail"], table["head"], table["step"] = streets.tail, streets.head, steps / lengths
    table["seconds"] = streets.seconds.transpose(0, 2, 1)
    table["metres"] = streets.metres.transpose(0, 2, 1)
    return Spots(junctions, bits, table), steps


@inline
def street_and_mark(spots: Spots, spot: int) -> tuple[int, int]:
    return (spot - spots.first) >> spots.bits, (spot - spots.first) & ((1 << spots.bits) - 1)


@inline
def gates(spots: Spots, vehicle: int, node: int, leaving: bool) -> tuple[Hop, Hop]:
    """The two hops by which a place is left or else reached. A junction is its own first gate."""
    if node < spots.first:
        return Hop(node, -1, 0.0, 0.0), Hop(node, -1, math.inf, math.inf)
    number, mark = street_and_mark(spots, node)
    street = spots.streets[vehicle, number]
    share = mark * street.step
    return (
        _hop(spots, street, number, street.tail + 0, 0.0, share, leaving),
        _hop(spots, street, number, street.head + 0, share, 1.0, not leaving),
    )


@inline
def direct_hop(spots: Spots, vehicle: int, origin: int, target: int) -> Hop:
    """From one spot to another without leaving their street. Any other hop takes for ever."""
    number, start = street_and_mark(spots, origin)
    other, end = street_and_mark(spots, target)
    if number < 0 or number != other:
        return Hop(target, -1, math.inf, math.inf)
    street = spots.streets[vehicle, number]
    low, high = min(start, end) * street.step, max(start, end) * street.step
    return _hop(spots, street, number, target, low, high, end < start)


@inline
def _hop(
    spots: Spots, street: Record, number: int, node: int, low: float, high: float, backwards: bool
) -> Hop:
    side = 1 if backwards else 0
    road, seconds = number + side * spots.streets.shape[1], street.seconds[side]
    if seconds == math.inf:
        return Hop(node, road, math.inf, math.inf)
    return Hop(node, road, _part(seconds, low, high), _part(street.metres[side], low, high))


@inline
def _part(whole: float, low: float, high: float) -> float:
    """Rounded so that the parts of a street add up to exactly the whole."""
    grains = whole / GRAIN
    return (np.floor(grains * high + 0.5) - np.floor(grains * low + 0.5)) * GRAIN
