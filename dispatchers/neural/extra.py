"""What to say when the `learn` extra is not installed. This file imports none of it."""

from importlib.util import find_spec

from desim.errors import DispatcherError

INSTALL = "pip install 'desim-dispatch[learn]'"
TO_DISPATCH = ("torch",)
TO_TRAIN = (*TO_DISPATCH, "tensorboard")


def require(packages: tuple[str, ...] = TO_DISPATCH) -> None:
    missing = [name for name in packages if find_spec(name) is None]
    if missing:
        raise DispatcherError(f"this needs {' and '.join(missing)}. Install with: {INSTALL}")
