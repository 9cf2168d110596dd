"""Reading GraphML, OpenStreetMap XML and NetworkX graphs.

Files are streamed, because NetworkX and OSMnx hold the whole document in memory: gigabytes for a
large city.
"""

import bz2
import gzip
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from ...errors import InputError
from .speeds import MOTOR_ROADS, OTHER_WAYS, main_kind
from .survey import Survey, too_large

MAX_OSM_POINTS = 20_000_000

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}
_FORMATS = "Give GraphML or OpenStreetMap XML, plain or as .gz or .bz2."

Elements = Iterator[tuple[Any, Any]]


def read_graph(graph: Any) -> Survey:
    survey = Survey()
    survey.crs = graph.graph.get("crs")
    for name, attributes in graph.nodes(data=True):
        survey.add_node(name, attributes)
    two_way = not graph.is_directed()
    for tail, head, attributes in graph.edges(data=True):
        survey.add_road(tail, head, attributes, two_way=two_way)
    return survey


def read_file(path: Path) -> Survey:
    if path.suffix.lower() == ".pbf":
        raise InputError("PBF is not read. Convert it: osmium cat city.osm.pbf -o city.osm.gz")
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            elements = _stream(file)
            _, root = next(elements)
            if _name(root) == "graphml":
                return _read_graphml(elements, root.tag.removesuffix("graphml"))
            if _name(root) == "osm":
                return _read_osm(elements)
            raise InputError(f"it holds <{_name(root)}>, not a network. {_FORMATS}")
    except FileNotFoundError:
        raise InputError("there is no such file. Check travel.network.") from None
    except (OSError, EOFError, ParseError, zlib.error) as error:
        raise InputError(f"it cannot be read ({error}). {_FORMATS}") from None


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _stream(file: IO[bytes]) -> Elements:
    """The root, then each finished child of it or of a <graph>, with its parent.

    `iterparse` would stop at every attribute of every edge, which takes twice as long.
    """
    builder = TreeBuilder()
    top, parser = builder.start("top", {}), XMLParser(target=builder)
    chunk = b"any"
    while chunk:
        had_root = len(top)
        if chunk := file.read(2**14):
            parser.feed(chunk)
        else:
            parser.close()
        for root in top:
            if not had_root:
                yield top, root
            graphs = [child for child in root if _name(child) == "graph"]
            for parent in (root, *graphs):
                unfinished = bool(chunk) and (parent is root or parent in root[-1:])
                finished = parent[: len(parent) - unfinished]
                del parent[: len(finished)]
                yield from ((parent, child) for child in finished)


def _read_graphml(elements: Elements, space: str) -> Survey:
    survey = Survey()
    node_tag, edge_tag, key_tag = (space + name for name in ("node", "edge", "key"))
    names: dict[str | None, str] = {}
    defaults: dict[str, dict[str, Any]] = {"node": {}, "edge": {}}

    def attributes(element: Element, kind: str) -> dict[Any, Any]:
        return defaults[kind] | {names.get(data.get("key")): data.text for data in element}

    for graph, element in elements:
        if element.tag == edge_tag:
            directed = element.get("directed", graph.get("edgedefault")) in ("true", "directed")
            ends = element.get("source"), element.get("target")
            survey.add_road(*ends, attributes(element, "edge"), two_way=not directed)
        elif element.tag == node_tag:
            survey.add_node(element.get("id"), attributes(element, "node"))
        elif element.tag == key_tag:
            name = names[element.get("id")] = element.get("attr.name", element.get("id"))
            if (default := element.findtext(space + "default")) is not None:
                defaults.get(element.get("for"), {})[name] = default
        elif names.get(element.get("key")) == "crs":
            survey.crs = element.text
    return survey


def _read_osm(elements: Elements) -> Survey:
    points: dict[int, complex] = {}
    ways = []
    for _, element in elements:
        try:
            if element.get("action") == "delete" or element.get("visible") == "false":
                pass
            elif element.tag == "node":
                place = complex(float(element.get("lon")), float(element.get("lat")))
                points[int(element.get("id"))] = place
            elif element.tag == "way":
                tags = {tag.get("k"): tag.get("v", "") for tag in element.iter("tag")}
                if _is_open(tags):
                    ways.append(([int(nd.get("ref")) for nd in element.iter("nd")], _road(tags)))
        except (TypeError, ValueError):
            raise InputError(
                f"{element.tag} {element.get('id')} has a missing or malformed id, ref, lat or "
                "lon. Export the map again."
            ) from None
        if len(points) > MAX_OSM_POINTS:
            raise too_large(MAX_OSM_POINTS, "points")
    return _split_at_junctions(ways, points)


def _is_open(tags: dict[str, str]) -> bool:
    kind = main_kind(tags.get("highway", ""))
    access = tags.get("motor_vehicle", tags.get("vehicle", tags.get("access")))
    if tags.get("area") == "yes":
        return False
    return access != "no" if kind in MOTOR_ROADS else kind in OTHER_WAYS


def _road(tags: dict[str, str]) -> dict[str, Any]:
    implied = tags.get("junction") in ("roundabout", "circular") or tags["highway"] == "motorway"
    one_way = tags.get("oneway", "yes" if implied else "no")
    direction = {"yes": 1, "true": 1, "1": 1, "-1": -1, "reverse": -1}.get(one_way, 0)
    return {"highway": tags["highway"], "maxspeed": tags.get("maxspeed"), "direction": direction}


def _split_at_junctions(
    ways: list[tuple[list[int], dict[str, Any]]], points: dict[int, complex]
) -> Survey:
    # An extract cuts ways at its border, and a way may come back in: never bridge the gap.
    pieces = [
        (list(piece), road)
        for nodes, road in ways
        for present, piece in groupby(nodes[:: road["direction"] or 1], points.__contains__)
        if present
    ]
    uses = Counter(node for nodes, _ in pieces for node in (nodes[0], *nodes, nodes[-1]))
    survey = Survey()
    survey.crs = "EPSG:4326"
    for node, count in uses.items():
        if count > 1:
            survey.add_node(node, {"x": points[node].real, "y": points[node].imag})
    for nodes, road in pieces:
        junctions = [index for index, node in enumerate(nodes) if uses[node] > 1]
        for first, last in pairwise(junctions):
            shape = [(points[node].real, points[node].imag) for node in nodes[first : last + 1]]
            survey.add_road(
                nodes[first],
                nodes[last],
                road | {"geometry": shape},
                two_way=not road["direction"],
                by_request=road["highway"] in OTHER_WAYS,
            )
    return survey
