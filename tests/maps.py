"""Street networks for tests, and the plain geometry to check them with."""

import math
from itertools import pairwise

import networkx as nx

import desim


def cut_at(graph, points):
    """A directed graph of straight edges between (x, y) nodes, with more nodes on those edges."""
    cut = nx.DiGraph()
    for tail, head, edge in graph.edges(data=True):
        whole = math.dist(tail, head)
        on_edge = [p for p in points if math.dist(tail, p) + math.dist(p, head) < whole + 1e-9]
        stops = sorted({tail, head, *on_edge}, key=lambda point: math.dist(tail, point))
        for one, other in pairwise(stops):
            share = math.dist(one, other) / whole
            cut.add_edge(one, other, travel_time=edge["travel_time"] * share)
    return cut


def osm(nodes, *ways):
    """XML of nodes {id: (lat, lon) or (lat, lon, tags)} and of ways (node ids, tags)."""

    def tagged(tags=""):
        return "".join('<tag k="{}" v="{}"/>'.format(*tag.split("=")) for tag in tags.split())

    lines = [
        f'<node id="{name}" lat="{lat}" lon="{lon}">{tagged(*tags)}</node>'
        for name, (lat, lon, *tags) in nodes.items()
    ]
    for name, (members, tags) in enumerate(ways, 1):
        references = "".join(f'<nd ref="{member}"/>' for member in members)
        lines.append(f'<way id="{name}">{references}{tagged(tags)}</way>')
    return "\n".join(['<osm version="0.6">', *lines, "</osm>"])


def one_trip(network, source, destination, **couriers):
    """A scenario of one claim between two (lat, lon) on the network in a file."""
    log = network.with_name("orders.csv")
    row = ",".join(map(str, (0, *source, *destination)))
    log.write_text(f"created,source_lat,source_lon,destination_lat,destination_lon\n{row}\n")
    keys = {"claims": {"file": str(log)}, "couriers": {"count": 1, "speed": "30km/h", **couriers}}
    return desim.Scenario(keys | {"travel": {"network": str(network)}})
