"""Writing a scenario out with its defaults and its data, so that it needs nothing else."""

import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import tomli_w

from ..logs.fields import CLAIMS, ROW
from ..logs.settings import without_layout
from ..model import Columns
from ..units import format_clock
from .scenario import Scenario
from .specs import with_full_paths

_HEADING = "# The scenario as it was run, defaults included. Tables are in seconds and metres.\n"


def freeze(scenario: Scenario, path: Path, inputs: str) -> None:
    """Write the file `path`, and the data into a folder called `inputs` beside it.

    Tables go as they were understood, so how the user's files were laid out is left behind.
    """
    folder, tables = path.parent, scenario.tables
    keys = scenario.settings.model_dump(mode="json", exclude_none=True)

    def place_for(name: str) -> str:
        (folder / inputs).mkdir(exist_ok=True)
        return f"{inputs}/{name}"

    def write(name: str, columns: Columns) -> str:
        import pandas as pd

        file = place_for(f"{name}.parquet")
        pd.DataFrame(columns, copy=False).to_parquet(folder / file, index=False)
        return file

    keys["name"] = scenario.name
    keys["couriers"].setdefault("max_claims", 1)
    if "dispatcher" in keys:
        keys["dispatcher"] = with_full_paths(keys["dispatcher"], scenario.folder)
    del keys["log"]
    if tables.started and tables.time_zone:
        keys["log"] = {"time_zone": tables.time_zone}
    keys["clock"] = format_clock(scenario.clock)
    if tables.started:
        keys["started"] = tables.started
    # Without tables to place, a network chooses the origin as it did before.
    placed = tables if tables.claims or tables.couriers or tables.sites else scenario.as_read
    if origin := placed.projection:
        keys["origin"] = asdict(origin)

    for name in ("claims", "couriers"):
        if (columns := getattr(tables, name)) is not None:
            columns = {key: column for key, column in columns.items() if not key.endswith("zone")}
            rows = {ROW: tables.rows[name]} if name == "claims" else {}
            record = tables.record_of(rows[ROW]) if rows else {}
            file = write(name, columns | record | rows)
            own = without_layout(keys[name])
            own.pop("shift", None)  # It is in the table's `end` by now.
            units = {"time_unit": "s", "length_unit": "m"}
            units |= {"speed_unit": "m/s"} if "speed" in columns else {}
            keys[name] = {"file": file, **units, **own}
            observed = [key for key in record if key in CLAIMS.observed]
            kept = [key for key in record if key not in CLAIMS.outcomes]
            keys[name] |= {k: v for k, v in (("after_created", observed), ("keep", kept)) if v}

    for dotted, columns in tables.sites.items():
        section, name = dotted.split(".")
        keys[section][name] = {"file": write(name, columns), "length_unit": "m"}

    # On streets they have done their work: the tables above have their coordinates.
    if keys["travel"].pop("places", None) is not None and not scenario.on_streets:
        assert tables.places
        keys["travel"]["places"] = {"file": write("places", tables.places), "length_unit": "m"}
        if tables.matrix:
            stated = {k: v for k, v in tables.matrix.items() if not np.isnan(v).all()}
            ends = {end: tables.places["id"][stated[end]] for end in ("from", "to")}
            keys["travel"]["matrix"] = {"file": write("matrix", stated | ends)}

    if "network" in scenario.given:
        from ..travel.roads.writer import write_graph

        keys["travel"]["network"] = file = place_for("network.graphml")
        write_graph(scenario.given["network"], folder / file)
    elif source := scenario.path_of(scenario.settings.travel.network):
        keys["travel"]["network"] = file = place_for(source.name)
        shutil.copyfile(source, folder / file)
    path.write_text(_HEADING + tomli_w.dumps(keys), "utf-8")
