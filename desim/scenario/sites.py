"""Places that come from tables: fixed restaurants, real destinations and couriers' homes."""

from collections.abc import Mapping

import numpy as np

from ..errors import InputError
from ..model import Columns
from ..rows import at, points_of, positions
from .draws import choose, stream

_SAME_DOOR = 25.0  # metres


def draw_sites(sites: Columns, seed: int, name: str, count: int) -> np.ndarray:
    """Rows of the table, in proportion to their `share`."""
    return choose(seed, name, _shares(sites).tolist(), count)


def draw_customers(
    destinations: Columns, sources: Columns, rows: np.ndarray, seed: int
) -> np.ndarray:
    """For claims from these rows of `sources`, rows of `destinations` with their `source_id`."""
    owners = positions(sources["id"], destinations["source_id"])
    order = np.argsort(owners, kind="stable")
    bounds = np.r_[0.0, np.cumsum(_shares(destinations)[order])]
    first, end = (np.searchsorted(owners[order], rows, side) for side in ("left", "right"))
    draws = stream(seed, "claims/destination").random(len(rows))
    chosen = np.searchsorted(bounds, bounds[first] + draws * (bounds[end] - bounds[first]), "right")
    return order[np.clip(chosen - 1, first, end - 1)]


def site_values(sites: Columns | None, column: str, claims: Columns) -> np.ndarray:
    """What the table of sources says for each claim; NaN if it says nothing."""
    if sites is None or column not in sites:
        return np.full(len(claims["source_x"]), np.nan)
    return at(sites[column], sites_of(sites, claims))


def sites_of(sites: Columns, claims: Columns) -> np.ndarray:
    """Each claim's row in the table of sources, by its `source_id` or else its place; or -1."""
    if "id" in sites and "source_id" in claims:
        return positions(sites["id"], claims["source_id"])
    from scipy.spatial import KDTree

    gaps, rows = KDTree(points_of(sites)).query(points_of(claims, "source_"))
    return np.where(gaps <= _SAME_DOOR, rows, -1)


def check_sites(tables: Mapping[str, Columns], claims: Columns | None) -> list[str]:
    """Refuses tables that nothing can be drawn from, and returns notes."""
    for name, sites in tables.items():
        if not _shares(sites).any():
            raise InputError(f"{name}.file: every `share` is 0. Give some place a share above 0.")
    sources, destinations = tables.get("claims.source"), tables.get("claims.destination", {})
    if "source_id" in destinations:
        if sources is None or "id" not in sources:
            raise InputError(
                "claims.destination.file has a `source_id`, which needs a claims.source.file with "
                'those ids. Or leave it unread: claims.destination.ignore = ["source_id"].'
            )
        owners = positions(sources["id"], destinations["source_id"])
        if (owners < 0).any():
            raise InputError(
                f"claims.destination.file: source_id {destinations['source_id'][owners.argmin()]!r}"
                " is no id in claims.source.file. Add it there, or remove its rows."
            )
        served = np.bincount(owners, _shares(destinations), len(sources["id"])) > 0
        if (alone := ~served & (_shares(sources) > 0)).any():
            raise InputError(
                f"claims.destination.file has no row for source {sources['id'][alone.argmax()]!r}. "
                "Add one, or give that source a `share` of 0."
            )
    if sources is None or claims is None:
        return []
    if not sources.keys() & {"preparation", "cooks"}:
        raise InputError(
            "claims.source.file would have no effect: beside a table of claims, it serves only to "
            "give restaurants their `preparation` or `cooks`, and it has neither column."
        )
    unknown = np.count_nonzero(sites_of(sources, claims) < 0)
    return [f"{unknown:,} claims come from no site of claims.source.file."] if unknown else []


def _shares(sites: Columns) -> np.ndarray:
    return np.nan_to_num(sites.get("share", np.ones(len(sites["x"]))), nan=1.0)
