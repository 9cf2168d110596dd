"""Reading OpenStreetMap, as XML or PBF: ways are cut into roads at their junctions."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from itertools import chain, groupby, islice, pairwise
from pathlib import Path
from typing import Any

from ...errors import InputError
from .speeds import is_known, kinds_of
from .survey import Survey, too_large
from .vehicles import ACCESS_TAGS, DIRECTIONS, MAP_TAGS, Signs, Tags

MAX_POINTS = 20_000_000
_ROADS_AT_A_TIME = 1000
MAX_PBF_MEGABYTES = 500

# Unless its tags say otherwise, no motor vehicle passes one of these.
_BLOCKS = {"bollard", "block", "bus_trap", "chain", "cycle_barrier", "jersey_barrier", "planter"}
_BLOCKS |= {"kissing_gate", "stile", "turnstile"}


class _Map:
    def __init__(self) -> None:
        self.points: dict[Hashable, complex] = {}
        self._barriers: dict[Hashable, Tags] = {}
        self._ways: list[tuple[list[Any], Signs, str | None]] = []
        self._signs: dict[Signs, Signs] = {}

    def add_point(self, name: int, lon: float, lat: float) -> None:
        self.points[name] = complex(lon, lat)
        if len(self.points) > MAX_POINTS:
            raise too_large(MAX_POINTS, "points")

    def add_barrier(self, name: int, tags: dict[str, str]) -> None:
        access = {key: tags[key] for key in sorted(tags.keys() & ACCESS_TAGS)}
        if tags.get("barrier") in _BLOCKS and not access.keys() & {"access", "vehicle"}:
            access.setdefault("motor_vehicle", "no")
        if access and "barrier" in tags:
            self._barriers[name] = tuple(access.items())

    def add_way(self, nodes: Iterable[int], tags: dict[str, str]) -> None:
        """`nodes` are read only if the way is a road."""
        kinds = kinds_of(tags.get("highway", ""))
        if not all(map(is_known, kinds)) or tags.get("area") == "yes":
            return
        implied = tags.get("junction") in ("roundabout", "circular") or kinds == ("motorway",)
        direction = DIRECTIONS.get(tags.get("oneway", "yes" if implied else "no"), 0)
        access = tuple((key, tags[key]) for key in sorted(tags.keys() & MAP_TAGS))
        signs = Signs(kinds, direction, access, on_map=True)
        self._ways.append((list(nodes), self._signs.setdefault(signs, signs), tags.get("maxspeed")))

    def survey(self) -> Survey:
        # An extract cuts ways at its border, and a way may come back in: never bridge the gap.
        pieces = [
            (self._set_barriers_apart(list(piece)), signs, maxspeed)
            for nodes, signs, maxspeed in self._ways
            for present, piece in groupby(nodes, self.points.__contains__)
            if present
        ]
        uses = Counter(node for nodes, *_ in pieces for node in (nodes[0], *nodes, nodes[-1]))
        for nodes, *_ in pieces:  # A ring needs a second junction to be a way there and back.
            if nodes[0] == nodes[-1] and all(uses[node] == 1 for node in nodes[1:-1]):
                uses[nodes[len(nodes) // 2]] += 1
        survey, points = Survey(), self.points
        survey.crs = "EPSG:4326"
        names = [node for node, count in uses.items() if count > 1]
        survey.add_nodes(names, {"pos": [(points[node].real, points[node].imag) for node in names]})
        roads = self._roads(pieces, uses)
        while batch := list(islice(roads, _ROADS_AT_A_TIME)):
            ends, signs, limits, shapes = zip(*batch, strict=True)
            attributes = {"maxspeed": limits, "geometry": shapes}
            survey.add_roads([*chain(*ends)], attributes, [*map(survey.number_of, signs)])
        return survey

    def _roads(self, pieces: list[Any], uses: Counter[Any]) -> Iterator[tuple[Any, ...]]:
        """From junction to junction: the ends, signs, speed limit and shape."""
        points = self.points
        for nodes, signs, maxspeed in pieces:
            junctions = [index for index, node in enumerate(nodes) if uses[node] > 1]
            for first, last in pairwise(junctions):
                tail, head = nodes[first], nodes[last]
                shape = [(points[node].real, points[node].imag) for node in nodes[first : last + 1]]
                barrier = self._barriers.get(tail) or self._barriers.get(head)
                own = signs._replace(barrier=barrier) if barrier else signs
                yield (tail, head), own, maxspeed, shape

    def _set_barriers_apart(self, nodes: list[Any]) -> list[Any]:
        """Give a barrier a road of no length on each side, so that couriers can go right up to it.

        A node that is listed twice becomes a junction.
        """
        if self._barriers.keys().isdisjoint(nodes):
            return nodes
        listed = []
        for index, node in enumerate(nodes):
            if node in self._barriers:
                before, after = object(), object()
                self.points[before] = self.points[after] = self.points[node]
                listed += [before] * 2 * (index > 0) + [node] * 2
                listed += [after] * 2 * (index < len(nodes) - 1)
            else:
                listed.append(node)
        return listed


def read_xml(elements: Iterable[Any]) -> Survey:
    found = _Map()
    for element in elements:
        if element.get("action") == "delete" or element.get("visible") == "false":
            continue
        tags = {tag.get("k"): tag.get("v", "") for tag in element if tag.tag == "tag"}
        try:
            if element.tag == "node":
                name = int(element.get("id"))
                found.add_point(name, float(element.get("lon")), float(element.get("lat")))
                if tags:
                    found.add_barrier(name, tags)
            elif element.tag == "way":
                found.add_way((int(nd.get("ref")) for nd in element.iter("nd")), tags)
        except InputError:
            raise
        except (TypeError, ValueError):
            raise InputError(
                f"{element.tag} {element.get('id')} has a missing or malformed id, ref, lat or "
                "lon. Export the map again."
            ) from None
    return found.survey()


def read_pbf(path: Path) -> Survey:
    if path.stat().st_size > MAX_PBF_MEGABYTES * 10**6:
        raise too_large(MAX_PBF_MEGABYTES, "MB")
    try:
        import osmium
    except ImportError:
        raise InputError(
            "reading PBF needs osmium. Run: pip install 'desim-dispatch[osm]'"
        ) from None

    found = _Map()
    file = osmium.io.File(str(path.absolute()), "pbf")
    reader = osmium.FileProcessor(file, osmium.osm.NODE | osmium.osm.WAY).with_locations()
    for kind, key in ((osmium.osm.WAY, "highway"), (osmium.osm.NODE, "barrier")):
        wanted = osmium.filter.KeyFilter(key)
        wanted.enable_for(kind)
        reader.with_filter(wanted)

    def placed(way: Any) -> Iterable[int]:
        for node in way.nodes:
            name, place = node.ref, node.location
            if name < 0:
                raise InputError(f"way {way.id} has nodes with negative ids. Save it as .osm.")
            if place.valid():
                found.add_point(name, place.lon, place.lat)
            yield name

    try:
        for thing in reader:
            if isinstance(thing, osmium.osm.Way):
                found.add_way(placed(thing), dict(thing.tags))
            else:
                found.add_barrier(thing.id, dict(thing.tags))
    except RuntimeError as error:
        raise InputError(f"it cannot be read ({error}). Download it again.") from None
    return found.survey()
