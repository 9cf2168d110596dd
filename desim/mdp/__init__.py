"""Finite Markov decision processes: state them or estimate them, then solve or learn them.

The diagnostic plots are in `desim.mdp.plots`.
"""

from .bins import Bins, StateSpace
from .estimation import Counts, Estimate, estimate
from .exact import Solution, action_values, evaluate_policy, policy_iteration, value_iteration
from .experience import END, Experience, Sampler
from .grid import grid_world
from .process import MDP, epsilon_greedy, greedy_policy
from .sampling import explore, monte_carlo, q_learning, temporal_difference

__all__ = [
    "END",
    "MDP",
    "Bins",
    "Counts",
    "Estimate",
    "Experience",
    "Sampler",
    "Solution",
    "StateSpace",
    "action_values",
    "epsilon_greedy",
    "estimate",
    "evaluate_policy",
    "explore",
    "greedy_policy",
    "grid_world",
    "monte_carlo",
    "policy_iteration",
    "q_learning",
    "temporal_difference",
    "value_iteration",
]
