"""desim init"""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from ..display import printable
from ..errors import InputError
from .options import OverwriteOption, SetOption, key_values

CouriersOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The couriers' shifts that go with the log.")
]


def init(
    log: Annotated[
        Path | None,
        typer.Option("--from", metavar="LOG", help="An order log: CSV, Parquet or Excel."),
    ] = None,
    couriers: CouriersOption = None,
    overrides: SetOption = None,
    sample: Annotated[
        bool,
        typer.Option("--sample", help="Write a generated log and roster to try desim on instead."),
    ] = False,
    out: Annotated[Path, typer.Option(metavar="PATH", help="The file to write.")] = Path(
        "scenario.toml"
    ),
    overwrite: OverwriteOption = False,
) -> None:
    """Write a scenario to start from, or one that replays your log."""
    from ..saving import check_target, new_file

    out = scenario_path(out)
    if sample:
        if log or couriers or overrides:
            raise InputError("--sample goes without --from, --couriers and --set. Leave them out.")
        return _write_sample(out.parent, overwrite)
    check_target(out, overwrite)
    if log is None:
        if couriers or overrides:
            raise InputError("--couriers and --set go with --from LOG. Add it, or leave them out.")
        with new_file(out, overwrite) as staged:
            staged.write_bytes((files("desim.scenario") / "starter.toml").read_bytes())
    else:
        from ..experiments.propose.run import propose

        with keys_by_option():
            proposal = propose(log, couriers, key_values(overrides))
            proposal.check()
        proposal.save(out, overwrite)
        print("\n".join(map(printable, proposal.summary().split("\n"))) + "\n")
    print(printable(f"Wrote {out}. Next: desim run {shlex.quote(str(out))} --out run"))


def _write_sample(folder: Path, overwrite: bool) -> None:
    import gzip

    from ..saving import write_files

    paths = [folder / name for name in ("orders.csv", "shifts.csv")]
    packed = {path: files("desim.scenarios") / f"sample-{path.name}.gz" for path in paths}
    write_files(
        {path: gzip.decompress(own.read_bytes()) for path, own in packed.items()}, overwrite
    )
    orders, shifts = (shlex.quote(str(path)) for path in paths)
    print(f"Wrote {orders} and {shifts}. Next: desim calibrate {orders} --couriers {shifts}")


@contextmanager
def keys_by_option() -> Iterator[None]:
    """Advice to set a key also says how, since there is no scenario file to edit yet."""
    try:
        yield
    except InputError as error:
        if key := re.search(
            r"(?<!-)\b[Ss]et ((?:claims|couriers|log|travel)\.[\w.]*\w)", str(error)
        ):
            raise InputError(f"{error} Add it as --set {key[1]}=VALUE.") from None
        raise


def scenario_path(out: Path) -> Path:
    """A folder stands for the scenario.toml in it."""
    out = out.expanduser()
    if out.is_dir() or not out.suffix:
        return out / "scenario.toml"
    if out.suffix.lower() != ".toml":
        raise InputError(f"{out}: a scenario is a .toml file. Give --out such a name, or a folder.")
    return out
