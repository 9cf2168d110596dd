"""Users' own dispatchers, from a file, a module or an entry point."""

import pytest
from small import claim, courier, scenario

import desim

SOURCE = """
from dataclasses import dataclass

@dataclass
class Fussy:
    radius: float = 1000

    def __call__(self, gamble):
        return gamble.match(-gamble.distances(), minimum=-self.radius)

def farthest(gamble):
    return gamble.match(gamble.distances())
"""


def chosen(dispatcher):
    day = scenario([claim(0, 0, 1, cancel_at=5)], [courier(50), courier(90)])
    return desim.simulate(day, dispatcher).claims["courier"].fillna("nobody")[0]


@pytest.fixture
def own(tmp_path):
    (tmp_path / "dispatchers.py").write_text(SOURCE)
    return tmp_path / "dispatchers.py"


def test_from_a_file(own):
    assert chosen(f"{own}:Fussy") == "c0"
    assert chosen(f"{own}:Fussy:radius=40") == "nobody"
    assert chosen(f"{own}:farthest") == "c1"


def test_from_a_module_and_an_entry_point(tmp_path, monkeypatch):
    (tmp_path / "acme_dispatch.py").write_text(SOURCE)
    info = tmp_path / "acme-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[desim.dispatchers]\nfar = acme_dispatch:farthest\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert chosen("acme_dispatch:farthest") == chosen("far") == "c1"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("hungarain", "Did you mean 'hungarian'"),
        ("hungarian:scal=1km", "Did you mean 'scale'"),
        ("hungarian:scale=5", "no unit"),
        ("greedy:speed=1", "takes none"),
        ("absent.py:Mine", "no file absent.py"),
        ("{own}:Fusy", "Did you mean 'Fussy'"),
        ("{own}", "name the class or function"),
    ],
)
def test_a_bad_spec_is_explained(own, spec, message):
    with pytest.raises(desim.DispatcherError, match=message):
        chosen(spec.format(own=own))
