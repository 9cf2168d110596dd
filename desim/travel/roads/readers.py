"""Reading network files and NetworkX graphs.

Files are streamed, because NetworkX and OSMnx hold the whole document in memory: gigabytes for a
large city.
"""

import bz2
import gzip
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from ...errors import InputError
from .osm import read_pbf, read_xml
from .survey import ABSENT, Attributes, Survey, as_columns

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}
_FORMATS = "Give GraphML or OpenStreetMap XML, plain or as .gz or .bz2, or .osm.pbf."
_BYTES_AT_A_TIME = 2**16

Batches = Iterator[tuple[Any, list[Any]]]


def read_graph(graph: Any) -> Survey:
    survey = Survey()
    survey.crs = graph.graph.get("crs")
    survey.add_nodes(list(graph.nodes), as_columns([data for _, data in graph.nodes(data=True)]))
    edges = list(graph.edges(data=True))
    ends = [end for edge in edges for end in edge[:2]]
    directed = [graph.is_directed()] * len(edges)
    survey.add_edges(ends, as_columns([edge[2] for edge in edges]), directed)
    return survey


def read_file(path: Path) -> Survey:
    try:
        if path.suffix.lower() == ".pbf":
            return read_pbf(path)
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            batches = _stream(file)
            _, (root,) = next(batches)
            if _name(root) == "graphml":
                return _read_graphml(batches, root.tag.removesuffix("graphml"))
            if _name(root) == "osm":
                return read_xml(element for _, batch in batches for element in batch)
            raise InputError(f"it holds <{_name(root)}>, not a network. {_FORMATS}")
    except FileNotFoundError:
        raise InputError("there is no such file. Check travel.network.") from None
    except (OSError, EOFError, ParseError, zlib.error) as error:
        raise InputError(f"it cannot be read ({error}). {_FORMATS}") from None


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _stream(file: IO[bytes]) -> Batches:
    """The root, then finished children of it or of a <graph>, with their parent.

    `iterparse` would stop at every attribute of every edge, which takes twice as long.
    """
    builder = TreeBuilder()
    top, parser = builder.start("top", {}), XMLParser(target=builder)
    chunk = b"any"
    while chunk:
        had_root = len(top)
        if chunk := file.read(_BYTES_AT_A_TIME):
            parser.feed(chunk)
        else:
            parser.close()
        for root in top:
            if not had_root:
                yield top, [root]
            graphs = [child for child in root if _name(child) == "graph"]
            for parent in (root, *graphs):
                unfinished = bool(chunk) and (parent is root or parent in root[-1:])
                finished = parent[: len(parent) - unfinished]
                del parent[: len(finished)]
                yield parent, finished


def _read_graphml(batches: Batches, space: str) -> Survey:
    survey = Survey()
    node_tag, edge_tag, key_tag = (space + name for name in ("node", "edge", "key"))
    names: dict[str | None, str] = {}
    defaults: dict[str, dict[str, Any]] = {"node": {}, "edge": {}}

    def attributes(elements: list[Any], kind: str) -> Attributes:
        columns: dict[str, list[Any]] = defaultdict(lambda: [ABSENT] * len(elements))
        columns |= {name: [value] * len(elements) for name, value in defaults[kind].items()}
        for row, element in enumerate(elements):
            for data in element:
                columns[names.get(data.get("key"), "")][row] = data.text
        return dict(columns)

    for graph, batch in batches:
        nodes, edges = [], []
        for element in batch:
            if element.tag == edge_tag:
                edges.append(element)
            elif element.tag == node_tag:
                nodes.append(element)
            elif element.tag == key_tag:
                name = names[element.get("id")] = element.get("attr.name", element.get("id"))
                if (default := element.findtext(space + "default")) is not None:
                    defaults.get(element.get("for"), {})[name] = default
            elif names.get(element.get("key")) == "crs":
                survey.crs = element.text
        if nodes:
            survey.add_nodes([node.get("id") for node in nodes], attributes(nodes, "node"))
        if edges:
            usual = graph.get("edgedefault")
            directed = [edge.get("directed", usual) in ("true", "directed") for edge in edges]
            ends = [edge.get(end) for edge in edges for end in ("source", "target")]
            survey.add_edges(ends, attributes(edges, "edge"), directed)
    return survey
