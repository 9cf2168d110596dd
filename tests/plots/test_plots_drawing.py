import io
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from PIL import Image
from small import claim, command, courier, scenario

import desim
from desim import plots
from desim.experiments.compare.plot import plot_trade_off
from desim.experiments.sweep.plot import plot_sweep
from desim.plots import maps, style, timelines
from desim.plots.files import PLOTS

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
AWKWARD = ["$x$", "<script>", r"$\frac{$", "_hidden", "a\x07b", "=1+1"]


def drawn(plot, result, **options):
    ax = style.new_figure().subplots()
    assert plot(result, ax, **options) is ax
    return ax


def words(figure):
    svg = ET.parse(io.BytesIO(style.rendered(figure, "svg")))
    return ["".join(text.itertext()) for text in svg.iterfind(".//{*}text")]


def layers(ax):
    """The heights of each stacked layer."""
    return [data.values - data.baseline for data in (patch.get_data() for patch in ax.patches)]


@pytest.fixture(scope="module")
def small_run():
    orders = [claim(60 * n, 100 * n, (50, 300), id=name) for n, name in enumerate(AWKWARD)]
    fleet = [courier(id=name) for name in AWKWARD]
    day = scenario(orders, fleet, {"clock": "11:58", "name": "$city$"})
    return desim.simulate(day, "greedy")


@pytest.fixture(scope="module")
def easy():
    return desim.simulate(desim.load_scenario("easy"), "hungarian")


@pytest.fixture
def folder(small_run, tmp_path):
    return small_run.save(tmp_path / "run")


@pytest.mark.parametrize("plot", [plots.plot_courier_timeline, plots.plot_claim_timeline])
def test_ids_stay_text_and_times_are_of_the_day(small_run, plot):
    shown = words(drawn(plot, small_run).figure)
    assert {name.replace("\x07", " ") for name in AWKWARD} <= set(shown)
    assert "12:00" in shown


@pytest.mark.parametrize(
    ("orders", "fleet", "says"),
    [
        ([], [], "No claims and no couriers"),
        ([], [courier()], "No claims"),
        ([claim(5, 0, 9, cancel_at=50)], [], "None of the 1 claims was delivered"),
        ([claim(0, 0, 0)], [courier()], "median 0.0 s"),
    ],
)
def test_runs_in_which_little_happens(orders, fleet, says, tmp_path):
    result = desim.simulate(scenario(orders, fleet), "greedy")
    (sheet,) = plots.save_plots(result, tmp_path / "all.svg")
    assert says in sheet.read_text()
    assert Image.open(plots.save_animation(result, tmp_path / "a.gif", frames=2)).format == "GIF"


def test_few_couriers_get_their_own_bars(small_run):
    ax = drawn(plots.plot_courier_timeline, small_run, couriers=["<script>", "$x$"])
    assert [label.get_text() for label in ax.get_yticklabels()] == ["<script>", r"\$x\$"]
    bars = [path.get_extents() for group in ax.collections for path in group.get_paths()]
    assert sum(bar.width for bar in bars) == pytest.approx(2 * small_run.info.end)
    with pytest.raises(desim.InputError, match="no courier 'nobody'"):
        drawn(plots.plot_courier_timeline, small_run, couriers=["nobody"])


def test_bands_hold_all_the_time_of_a_large_fleet(easy):
    ax = drawn(plots.plot_courier_timeline, easy)
    outlines = [path.vertices for group in ax.collections for path in group.get_paths()]
    area = sum(abs(np.trapezoid(outline[:, 1], outline[:, 0])) for outline in outlines)
    on_the_clock = (easy.couriers["on_duty"] + easy.couriers["overtime"]).sum()
    assert area == pytest.approx(timelines.BAND_HEIGHT * on_the_clock, rel=1e-6)
    assert len(outlines) < 200 and "125 couriers" in ax.get_xlabel()


def test_summaries_account_for_every_claim(easy):
    metrics = easy.metrics
    (counts,) = layers(drawn(plots.plot_delivery_times, easy))
    assert counts.sum() == metrics["delivered"]
    # Arrivals are regular, so each step holds as many claims.
    delivered = layers(drawn(plots.plot_service, easy))[0]
    assert delivered.mean() == pytest.approx(metrics["completion_rate"], abs=1e-3)
    ax = drawn(plots.plot_claim_timeline, easy)
    done = easy.claims.dropna(subset="delivered")
    weights = np.histogram(done["created"], ax.patches[0].get_data().edges)[0]
    mean = np.average(sum(layers(ax)), weights=weights)
    assert 60 * mean == pytest.approx(metrics["click_to_delivery_s"])


def test_the_queue_obeys_littles_law():
    result = desim.simulate(desim.load_scenario("hard"), "greedy")
    ax = drawn(plots.plot_fleet_state, result)
    claims, end = result.claims, result.info.end
    waited = claims["assigned"].fillna(claims["cancelled"]).fillna(end) - claims["created"]
    assert ax.figure.axes[1].lines[0].get_ydata().mean() == pytest.approx(waited.sum() / end)


def test_the_map_keeps_its_scale_and_shows_every_place(easy):
    ax = drawn(plots.plot_map, easy)
    ax.figure.draw_without_rendering()
    corners = ax.transData.transform([(0, 0), (50_000, 34_000)])
    assert all(ax.bbox.contains(*corner) for corner in corners)
    assert np.divide(*(corners[1] - corners[0])) == pytest.approx(50 / 34, rel=0.01)


def test_a_crowded_map_shows_completion_by_place(monkeypatch):
    monkeypatch.setattr(maps, "_MOST_DOTS", 10)
    served = [claim(0, 0, 1)] * 12
    lost = [claim(0, 5000, 1, cancel_at=5)] * 6
    result = desim.simulate(scenario(served + lost, [courier()]), "greedy")
    best, *_, worst = drawn(plots.plot_map, result).collections
    assert best.get_offsets().tolist() == [[0, 0]] and worst.get_offsets().tolist() == [[5000, 0]]
    assert best.get_sizes() == 2 * worst.get_sizes()


@pytest.mark.parametrize("patience", [5, 5000])
def test_axes_of_completion_stay_between_none_and_all(patience):
    day = scenario([claim(0, 0, 50), claim(1, 0, 9, cancel_at=patience)], [courier()])
    once = {"seeds": 2, "workers": 1, "cache": False}
    found = desim.compare(day, ["greedy", "hungarian"], **once)
    swept = desim.sweep(day, {"dispatch_interval": ["1s", "10s"]}, ["greedy"], **once)
    figure = style.new_figure()
    for ax in (plot_trade_off(found, figure.subplots()), plot_sweep(swept, ax=figure.subplots())):
        low, high = ax.get_ylim()
        assert 0 <= low < high <= 100


def test_days_are_named_in_a_long_run():
    day = scenario([claim(0, 0, 1)], [], {"horizon": "3d", "dispatch_interval": "1h"})
    assert "day 3" in words(drawn(plots.plot_fleet_state, desim.simulate(day, "greedy")).figure)


@pytest.mark.parametrize(("suffix", "begins"), [("svg", b"<?xml"), ("PDF", b"%PDF")])
def test_formats_and_plotting_twice(small_run, tmp_path, suffix, begins):
    for _ in range(2):
        (path,) = plots.save_plots(small_run, tmp_path / f"map.{suffix}", only=["map"])
    assert path.read_bytes().startswith(begins)


def test_nothing_is_written_if_one_file_is_the_users(small_run, tmp_path):
    (tmp_path / "map.png").write_text("mine")
    with pytest.raises(desim.InputError, match="already exists"):
        plots.save_plots(small_run, tmp_path, only=["service", "map"])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    plots.save_plots(small_run, tmp_path, only="map", overwrite=True)
    assert Image.open(tmp_path / "map.png").format == "PNG"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.jpg", {}, "Choose from: png, svg, pdf"),
        ("a.png", {"format": "svg"}, "not a svg file"),
        ("out", {"only": ["servce"]}, "Did you mean 'service'"),
        ("out", {"start": "noon"}, "not a duration"),
    ],
)
def test_bad_requests(small_run, tmp_path, name, options, message):
    with pytest.raises(desim.InputError, match=message):
        plots.save_plots(small_run, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_the_animation_moves(folder, tmp_path):
    gif = Image.open(plots.save_animation(folder, tmp_path / "a.gif", start=0, end=400, frames=8))
    first = np.asarray(gif.convert("RGB"))
    gif.seek(4)
    above_the_caption = slice(0, -40)
    assert gif.n_frames == 8
    assert (np.asarray(gif.convert("RGB")) != first)[above_the_caption].any()


def test_the_command_needs_only_a_run(folder):
    done = command("plot", folder)
    assert (done.returncode, done.stderr) == (0, "")
    assert {path.name for path in (folder / "plots").iterdir()} == {f"{n}.png" for n in PLOTS}
    failed = command("plot", folder / "plots")
    assert failed.returncode == 2 and "not a run folder" in failed.stderr
