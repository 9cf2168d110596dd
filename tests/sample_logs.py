"""Small logs written for the tests, and the real ones where they are at hand."""

from small import third_party

from desim.logs.load import TableInput, load_tables
from desim.logs.settings import LogSettings, TableFile

PLACES = "source_x,source_y,destination_x,destination_y"
DEGREES = "source_lat,source_lon,destination_lat,destination_lon"


def read(folder, claims=None, couriers=None, log=None, **settings):
    """Each table is a file's text, a path or a DataFrame. `settings` are the first one's."""
    inputs = []
    for name, source in (("claims", claims), ("couriers", couriers)):
        if isinstance(source, str):
            (folder / f"{name}.csv").write_text(source, "utf-8", newline="")
            source = folder / f"{name}.csv"
        inputs.append(None if source is None else TableInput(TableFile(**settings), source))
        settings = settings if source is None else {}
    return load_tables(*inputs, LogSettings(**(log or {})))


def timed(*rows, header="created"):
    return f"{header},{PLACES}\n" + "".join(f"{row},0,0,300,400\n" for row in rows)


def shifts(*rows):
    return "start,end,x,y\n" + "".join(f"{row},0,0\n" for row in rows)


def placed(*rows, header=DEGREES):
    return f"created,{header}\n" + "".join(f"0,{row}\n" for row in rows)


def real_log(name):
    return third_party(f"logs/{name}")
