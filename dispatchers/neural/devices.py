"""Where torch computes."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from desim.errors import InputError, suggestion


def find_device(name: str) -> torch.device:
    """The named device, if this machine has it. "auto" prefers an accelerator."""
    counts = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available())}
    present = [kind for kind, count in counts.items() if count]
    present += [f"{kind}:{index}" for kind, count in counts.items() for index in range(count)]
    present.append("cpu")
    wanted = str(name).strip().lower()
    if wanted == "auto":
        return torch.device(present[0])
    if wanted not in present:
        advice = suggestion(wanted, [*present, "auto"])
        raise InputError(f"torch {torch.__version__} finds no device '{name}' here. {advice}")
    return torch.device(wanted)


@contextmanager
def one_thread() -> Iterator[None]:
    """Small networks run quicker so, and their results do not depend on the number of cores."""
    usual = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(usual)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """For building a network on the CPU, leaving torch's global random state as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield
