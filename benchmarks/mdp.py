"""Value iteration on a million states, and beside QuantEcon's `DiscreteDP` at the same accuracy.

python benchmarks/mdp.py [--states 100000]    (the comparison needs `pip install quantecon`)
"""

import argparse
import resource
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from desim.mdp import MDP, grid_world, value_iteration

GAMMA, TOLERANCE, ACTIONS, SUCCESSORS = 0.95, 1e-6, 4, 5


def random_process(states: int, reach: int | None = None) -> MDP:
    """Each pair leads to five states: any five, or five within `reach`, which mixes slowly."""
    random = np.random.default_rng(0)
    shape = (states * ACTIONS, SUCCESSORS)
    low, high = (0, states) if reach is None else (-reach, reach + 1)
    successors = random.integers(low, high, shape, np.int32)
    successors += np.arange(shape[0], dtype=np.int32)[:, None] // ACTIONS
    successors %= states
    chances = random.random(shape)
    chances /= chances.sum(axis=1, keepdims=True)
    row_starts = np.arange(0, chances.size + 1, SUCCESSORS, dtype=np.int32)
    matrix = sparse.csr_array((chances.ravel(), successors.ravel(), row_starts), (shape[0], states))
    return MDP(matrix, random.random((states, ACTIONS)))


KINDS: dict[str, Callable[[int], MDP]] = {
    "random": random_process,
    "local": partial(random_process, reach=10),
    "grid": lambda states: grid_world(round(states**0.5), slip=0.1),
}


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The least CPU seconds of the repeats, and the result."""
    seconds = []
    for _ in range(repeats):
        began = time.process_time()
        result = work()
        seconds.append(time.process_time() - began)
    return min(seconds), result


def million_states() -> None:
    for kind, build in KINDS.items():
        seconds, solution = timed(partial(value_iteration, build(1_000_000), GAMMA))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        sweeps = len(solution.value_changes)
        print(f"{kind:7} 1,000,000 states: {seconds:5.2f} s, {sweeps} sweeps, peak {peak:.2f} GB")


def as_peer(mdp: MDP) -> Any:
    from quantecon.markov import DiscreteDP

    # QuantEcon has no terminal states: there, the first action stays put and earns nothing.
    staying = mdp.terminal[:, None] & (np.arange(mdp.actions) == 0)
    state, action = np.nonzero(mdp.legal | staying)
    rows = sparse.vstack([mdp.transitions, sparse.eye_array(mdp.states)], format="csr")
    row = np.where(mdp.terminal[state], mdp.legal.size + state, state * mdp.actions + action)
    rewards = np.where(mdp.legal, mdp.rewards, 0)[state, action]
    return DiscreteDP(rewards, sparse.csr_matrix(rows[row]), GAMMA, state, action)


def side_by_side(states: int) -> None:
    for kind, build in KINDS.items():
        mdp = build(states)
        truth = value_iteration(mdp, GAMMA, tolerance=1e-11).values
        ours, solution = timed(partial(value_iteration, mdp, GAMMA, tolerance=TOLERANCE), 5)
        error = abs(solution.values - truth).max()
        print(f"{kind:7} {mdp.states:,} states: desim {ours:.3f} s, error {error:.0e}")
        peer = as_peer(mdp)
        for method in ("value_iteration", "modified_policy_iteration"):
            # QuantEcon's values are within epsilon / 2 of the optimum.
            solve = partial(peer.solve, method, epsilon=2 * TOLERANCE, max_iter=10_000)
            theirs, result = timed(solve, 3)
            error = abs(result.v - truth).max()
            print(f"  QuantEcon {method}: {theirs:.3f} s, error {error:.0e}, {theirs / ours:.1f}×")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--states", type=int, default=100_000, help="the size of the comparison")
    size = parser.parse_args().states
    value_iteration(grid_world(), GAMMA)  # Compile first.
    million_states()
    side_by_side(size)
