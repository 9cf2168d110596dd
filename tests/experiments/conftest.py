import textwrap

import pytest

import desim

TOWN = """
horizon = "2h"
dispatch_interval = "1min"
area = { width = "4km", height = "4km" }
claims = { rate = "40/h", patience = "10min", dropoff_service = "1min" }
couriers = { count = 6, speed = "5m/s" }
"""


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DESIM_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file in the working folder, which is the test's own."""
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(textwrap.dedent(text))

    return write


@pytest.fixture
def town(write):
    """About 80 claims, in town.toml."""
    write("town.toml", TOWN)
    return desim.load_scenario("town.toml")
