"""A warehouse floor as a NetworkX graph."""

import networkx as nx
import numpy as np

from .schema.travel import Aisles


def aisle_graph(layout: Aisles) -> nx.Graph:
    """Aisles run north from y = 0 with a node at each bay, joined by evenly spread cross aisles."""
    graph = nx.grid_2d_graph(layout.count, layout.bays + 1)
    crossings = set(np.linspace(0, layout.bays, layout.cross_aisles).round().tolist())
    graph.remove_edges_from(
        [(one, other) for one, other in graph.edges if one[1] == other[1] not in crossings]
    )
    for (aisle, bay), node in graph.nodes(data=True):
        node.update(x=aisle * layout.spacing, y=bay * layout.bay)
    return graph
