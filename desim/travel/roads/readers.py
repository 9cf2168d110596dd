"""Reading network files and NetworkX graphs.

Files are streamed, because NetworkX and OSMnx hold the whole document in memory: gigabytes for a
large city.
"""

import bz2
import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from ...errors import InputError
from .osm import read_pbf, read_xml
from .survey import Survey

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}
_FORMATS = "Give GraphML or OpenStreetMap XML, plain or as .gz or .bz2, or .osm.pbf."

Elements = Iterator[tuple[Any, Any]]


def read_graph(graph: Any) -> Survey:
    survey = Survey()
    survey.crs = graph.graph.get("crs")
    for name, attributes in graph.nodes(data=True):
        survey.add_node(name, attributes)
    directed = graph.is_directed()
    for tail, head, attributes in graph.edges(data=True):
        survey.add_edge(tail, head, attributes, directed=directed)
    return survey


def read_file(path: Path) -> Survey:
    try:
        if path.suffix.lower() == ".pbf":
            return read_pbf(path)
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            elements = _stream(file)
            _, root = next(elements)
            if _name(root) == "graphml":
                return _read_graphml(elements, root.tag.removesuffix("graphml"))
            if _name(root) == "osm":
                return read_xml(element for _, element in elements)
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
            survey.add_edge(*ends, attributes(element, "edge"), directed=directed)
        elif element.tag == node_tag:
            survey.add_node(element.get("id"), attributes(element, "node"))
        elif element.tag == key_tag:
            name = names[element.get("id")] = element.get("attr.name", element.get("id"))
            if (default := element.findtext(space + "default")) is not None:
                defaults.get(element.get("for"), {})[name] = default
        elif names.get(element.get("key")) == "crs":
            survey.crs = element.text
    return survey
