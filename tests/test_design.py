"""Imports go one way, heavy libraries stay where they belong, and the wheel holds everything."""

import ast
import shutil
import subprocess
import sys
import zipfile

import networkx as nx
import pytest
from small import ROOT

LAYERS = [
    {"version", "errors", "units", "settings", "model", "geography", "prices", "saving", "display"}
    | {"compiled", "compiler", "references", "kernel_cache", "vectorising", "formats", "rows"},
    {"travel"},
    {"routing"},
    {"gamble"},
    {"logs"},
    {"scenario"},
    {"registry"},
    {"engine"},
    {"behaviours"},
    {"simulation"},
    {"results"},
    {"running"},
    {"statistics"},
    {"plots"},
    {"experiments"},
    {"mdp", "learning", "training"},
    {"report"},
    {"cli", "__init__", "__main__"},
    {"dispatchers"},
]
HOMES = {"simpy": ("desim/engine/", "desim/behaviours/"), "torch": "dispatchers/neural/"}
SOURCES = [path for top in ("desim", "dispatchers") for path in sorted((ROOT / top).rglob("*.py"))]


def layer_of(module):
    return next(depth for depth, names in enumerate(LAYERS) if module[1] in names)


def module_of(path):
    parts = list(path.relative_to(ROOT).with_suffix("").parts)
    return parts if parts[0] == "desim" else ["desim", *parts]


def imports():
    """Each source file, its module and a module that it imports, as lists of names."""
    for path in SOURCES:
        own = module_of(path)
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                found = [alias.name.split(".") for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                base = own[: -node.level] if node.level else []
                base += node.module.split(".") if node.module else []
                found = [[*base, alias.name] for alias in node.names]
            else:
                continue
            for imported in found:
                yield path.relative_to(ROOT).as_posix(), own, imported


def test_imports_point_one_way():
    upward = [
        f"{path} imports {'.'.join(imported)}"
        for path, own, imported in imports()
        if imported[0] == "desim" and layer_of(imported) > layer_of(own)
    ]
    assert upward == []


def cycles_in(edges):
    """Among modules, and among the folders and modules of any one package."""
    graph = nx.DiGraph(edges)
    for importer, imported in edges:
        parted = [at for at, (a, b) in enumerate(zip(importer, imported, strict=False)) if a != b]
        if parted:
            graph.add_edge(*((*module[: parted[0] + 1], "*") for module in (importer, imported)))
    knots = (knot for knot in nx.strongly_connected_components(graph) if len(knot) > 1)
    return [sorted(map(".".join, knot)) for knot in knots]


def test_no_imports_form_a_cycle_even_late_or_for_types():
    def named(parts):
        return tuple(part for part in parts if part != "__init__")

    modules = {named(module_of(path)) for path in SOURCES}
    edges = set()
    for _, own, imported in imports():
        beginnings = (tuple(imported[:length]) for length in range(len(imported), 0, -1))
        if module := next((each for each in beginnings if each in modules), None):
            edges.add((named(own), module))
    assert cycles_in(edges) == []


def test_cycles_of_modules_and_of_folders_are_seen():
    a, b, other = ("p", "a"), ("p", "b"), ("q", "c")
    assert cycles_in({(a, b), (b, other)}) == []
    assert ["p.a", "p.b"] in cycles_in({(a, b), (b, a)})
    assert cycles_in({(a, other), (other, b)}) == [["p.*", "q.*"]]


def test_simpy_and_torch_stay_at_home():
    strays = {
        path for path, _, imported in imports() if not path.startswith(HOMES.get(imported[0], ""))
    }
    assert strays == set()


def test_built_in_dispatchers_do_not_reach_into_the_engine():
    found = {
        path
        for path, own, imported in imports()
        if own[1] == "dispatchers" and own[2] != "neural" and imported[:2] == ["desim", "engine"]
    }
    assert found == set()


@pytest.mark.parametrize(
    ("program", "absent"),
    [
        ("import desim, desim.cli", ["torch", "numba", "matplotlib", "numpy", "pydantic"]),
        (
            "import desim; desim.simulate('easy', 'hungarian'); desim.load_scenario('hard').day()",
            ["torch", "matplotlib", "pandas", "scipy.stats", "duckdb", "networkx"],
        ),
    ],
)
def test_only_what_is_needed_is_loaded(program, absent):
    check = f"{program}; import sys; print(*[name for name in {absent} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).split() == []


def test_the_wheel_holds_every_file(tmp_path):
    folders = {"desim": "desim", "dispatchers": "desim/dispatchers", "scenarios": "desim/scenarios"}
    for folder in folders:
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pyc*"))
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    expected = {
        f"{home}/{path.relative_to(tmp_path / folder).as_posix()}"
        for folder, home in folders.items()
        for path in (tmp_path / folder).rglob("*.*")
    }
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True, capture_output=True)
    with zipfile.ZipFile(next((tmp_path / "dist").glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if "dist-info" not in name} == expected
        (entry_points,) = (name for name in wheel.namelist() if name.endswith("entry_points.txt"))
        assert b"desim = desim.cli:main" in wheel.read(entry_points)
