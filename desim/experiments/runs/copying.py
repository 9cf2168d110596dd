"""Copies of a dispatcher or other object that share nothing with it, not even its class."""

import io
import pickle
import sys
from contextlib import ExitStack
from typing import Any

import cloudpickle

from ...errors import DispatcherError
from ...registry import name_of
from .user_code import is_installed


def snapshot(code: Any) -> bytes:
    """With the user's modules by value: workers may lack them, and their globals are state."""
    registered = cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as undo:
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__")
            ours = not file or name in registered or is_installed(file)
            if not ours and module.__name__ == name:
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return cloudpickle.dumps(code)
        except Exception as error:
            raise DispatcherError(
                f"'{name_of(code)}' cannot be copied ({error}), and each run needs its own. "
                "Pass a class or a plain function, or FILE.py:NAME."
            ) from error


def clone(taken: bytes) -> Any:
    return _Cloner(io.BytesIO(taken)).load()


class _Cloner(pickle.Unpickler):
    """cloudpickle would find the original class by an id, and overwrite its attributes."""

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        if name not in ("_make_skeleton_class", "_make_skeleton_enum"):
            return found
        return lambda *parts: found(*parts[:-2], None, parts[-1])
