"""desim list"""

import inspect
import json
from typing import Any

from ..display import aligned, printable
from ..errors import DispatcherError
from .options import JsonOption


def list_all(as_json: JsonOption = False) -> None:
    """Show the bundled scenarios, and the dispatchers' options."""
    from importlib.metadata import entry_points

    from ..registry import BUILT_IN, ENTRY_POINT_GROUP, plugin_names
    from ..scenario.loading import bundled_scenarios
    from ..scenario.parsing import read_toml

    installed = entry_points(group=ENTRY_POINT_GROUP)
    sections: dict[str, dict[str, dict[str, Any]]] = {
        "scenarios": {
            name: {"summary": read_toml(path).get("description", "")}
            for name, path in bundled_scenarios().items()
        },
        "dispatchers": {
            name: {"summary": known.summary, **_options_of(name)}
            for name, known in BUILT_IN.items()
        },
        "plug-ins": {name: {"summary": installed[name].value} for name in plugin_names()},
    }
    if as_json:
        print(json.dumps(sections, indent=2, default=str))
        return
    for title, entries in sections.items():
        rows = []
        for name, entry in entries.items():
            rows.append((printable(name), printable(entry["summary"])))
            if options := entry.get("options"):
                rows.append(("", "options: " + ", ".join(map(_option, options.items()))))
            if "unavailable" in entry:
                rows.append(("", f"unavailable: {entry['unavailable']}"))
        print(f"{title.capitalize()}\n{aligned(rows, left=2) or '  none installed'}\n")
    print("Set options as in -d hungarian:scale=50km. Your own dispatcher is -d FILE.py:NAME.")


def _options_of(name: str) -> dict[str, Any]:
    from ..registry import find_code
    from ..scenario.specs import Spec

    try:
        found = find_code(Spec(name, {}))
    except (ImportError, DispatcherError) as error:
        return {"unavailable": str(error)}
    parameters = list(inspect.signature(found).parameters.values())
    if parameters and parameters[-1].kind is inspect.Parameter.VAR_KEYWORD:  # for its base class
        parameters[-1:] = inspect.signature(found.__base__).parameters.values()
    return {"options": {p.name: None if p.default is p.empty else p.default for p in parameters}}


def _option(option: tuple[str, Any]) -> str:
    name, default = option
    if default is None:
        return name
    return f"{name}={str(default).lower() if isinstance(default, bool) else default}"
