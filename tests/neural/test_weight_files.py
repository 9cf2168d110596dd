import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file
from small import claim, courier, scenario

import desim
from desim.dispatchers.neural.weights import SHIPPED, load_weights, save_weights

FORMAT_1 = Path(__file__).parent / "format-1.safetensors"
DAY = scenario([claim(0, 100, 200), claim(0, 900, 800)], [courier(950), courier(50)])


def run(path):
    return desim.simulate(DAY, f"transformer:weights={path}")


def test_the_first_format_still_loads_and_dispatches():
    assert run(FORMAT_1).claims["courier"].tolist() == ["c1", "c0"]


def test_shipped_weights_are_small_and_say_how_they_were_made():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 2_000_000
    assert (
        load_weights(SHIPPED / "transformer.safetensors", "transformer").origin["scenario"]
        == "hard"
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda w: {"policy": "other"}, "is for 'other'"),
        (lambda w: {"features": w.features | {"pair": ["luck"]}}, r"pair features \['luck'\]"),
        (lambda w: {"settings": w.settings | {"size": "big"}}, "do not fit"),
        (lambda w: {"settings": w.settings | {"size": "huge"}}, "size"),
        (lambda w: {"settings": None}, "lacks its features or settings"),
        (lambda w: {"arrays": w.arrays | {"norm.bias": np.full(16, np.nan)}}, "NaN"),
    ],
)
def test_a_mismatch_is_refused(tmp_path, change, message):
    weights = load_weights(FORMAT_1, "transformer")
    save_weights(replace(weights, **change(weights)), tmp_path / "weights.safetensors")
    with pytest.raises(desim.DispatcherError, match=message):
        run(tmp_path)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "file is missing"),
        (lambda path: path.write_bytes(pickle.dumps({"a": 1})), "Pickled files are never read"),
        (lambda path: path.write_bytes(FORMAT_1.read_bytes()[:-9]), "damaged"),
        (lambda path: save_file({"a": np.ones(1)}, path), "not a safetensors file that"),
        (
            lambda path: save_file({"a": np.ones(1)}, path, {"desim": '{"format": 2}'}),
            "format 2 is newer",
        ),
    ],
)
def test_other_files_are_refused(tmp_path, write, message):
    write(tmp_path / "file")
    with pytest.raises(desim.DispatcherError, match=message):
        run(tmp_path / "file")


def test_an_absent_device_is_refused():
    absent = f"cuda:{torch.cuda.device_count()}"
    with pytest.raises(desim.DispatcherError, match=f"finds no device '{absent}'"):
        desim.simulate(DAY, f"transformer:device={absent}")


WITHOUT_TORCH = """
import sys
sys.modules["torch"] = None
from desim.cli import main
from desim.learning.environment import DispatchEnv
for words in ["list", "run easy -d transformer", "train easy --policy transformer --out out"]:
    sys.argv[1:] = words.split()
    try:
        main()
    except SystemExit as exit:
        print("status", exit.code)
"""


def test_without_torch_every_command_says_what_to_install(tmp_path):
    words = [sys.executable, "-c", WITHOUT_TORCH]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True)
    advice = "needs torch. Install with: pip install 'desim-dispatch[learn]'"
    assert advice in done.stdout
    assert done.stdout.endswith("status 0\nstatus 2\nstatus 2\n")
    assert done.stderr.count(advice) == 2
    assert not list(tmp_path.iterdir())
