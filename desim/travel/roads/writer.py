"""Writing a NetworkX graph as GraphML that reads back as the same network."""

from pathlib import Path
from typing import Any

import networkx as nx

from .readers import read_graph
from .survey import shape_of
from .vehicles import GRAPH_TAGS

_USED = {"highway", "length", "distance", "travel_time", "speed_kph", "maxspeed", *GRAPH_TAGS}


def write_graph(graph: Any, path: Path) -> None:
    survey = read_graph(graph)
    plain = nx.MultiDiGraph() if graph.is_directed() else nx.MultiGraph()
    if crs := survey.stated_crs():
        plain.graph["crs"] = str(crs)
    numbers = {name: number for number, name in enumerate(graph)}
    for number, (x, y) in enumerate(survey.places().T.tolist()):
        plain.add_node(number, x=x, y=y)
    for tail, head, given in graph.edges(data=True):
        kept = {key: _text(given[key]) for key in given if key in _USED and given[key] is not None}
        if shape := shape_of(given.get("geometry")):
            points = (f"{x} {y}" for x, y in zip(shape[::2], shape[1::2], strict=True))
            kept["geometry"] = f"LINESTRING ({', '.join(points)})"
        plain.add_edge(numbers[tail], numbers[head], **kept)
    nx.write_graphml(plain, path)


def _text(value: Any) -> str:
    return str(value.item() if hasattr(value, "item") else value)
