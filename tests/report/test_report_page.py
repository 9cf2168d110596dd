"""The report, opened in the system's Chromium."""

import re

import networkx as nx
import numpy as np
import pytest
from small import claim, command, courier, scenario, third_party

import desim

AWKWARD = ["<script>alert(1)</script>", "$x$", "</script><img src=x>", "=1+1", "{{ 7*7 }}", "骑手"]


def slide_to(page, time):
    page.locator("#time").fill(f"{time:.10g}")


def positions(page):
    return page.evaluate(
        """() => Object.fromEntries(replay.snapshot.couriers.flat().map(
            (row) => [replay.run.couriers.id[row], replay.run.position(row, replay.now)]))"""
    )


def pixel_of(page, place):
    return dict(zip("xy", page.evaluate("(at) => replay.view.toPixels(at)", place), strict=True))


def colour_at(page, place):
    read = """({x, y}) => {
        const copy = new OffscreenCanvas(1, 1).getContext("2d");
        copy.drawImage(map, -Math.round(x), -Math.round(y));
        return [...copy.getImageData(0, 0, 1, 1).data.slice(0, 3)];
    }"""
    return f"#{bytes(page.evaluate(read, pixel_of(page, place))).hex()}"


def one_delivery(**more):
    order = claim(5, 100, (400, 400), ready=150, pickup_service=20, dropoff_service=30, **more)
    return scenario([order], [courier()], {"clock": "12:00"})


def test_sliding_clicking_playing_and_zooming(show):
    page = show(desim.simulate(one_delivery(promised=600), "greedy"))
    assert page.locator(".headline dd").all_inner_texts()[:2] == ["100.0%", "11.6 min"]
    slide_to(page, 60)
    assert colour_at(page, [50, 0]) == "#7fbfe8"
    slide_to(page, 420)
    assert colour_at(page, [250, 200]) == "#2166ac" != colour_at(page, [50, 0])
    assert page.inner_text("#clock") == "12:07:00"

    page.click("#map", position=pixel_of(page, [250, 200]))
    assert re.search(r"Courier c0.*12:02:50\s+Picks up q0", page.inner_text("#panel"), re.DOTALL)
    page.click("#map", position=pixel_of(page, [400, 400]))
    assert "Delivered in 11.6 min, 100 s late." in page.inner_text("#panel")
    assert [" ".join(row.split()) for row in page.locator(".breakdown li").all_inner_texts()] == [
        *("preparation 2.4 min", "service 50 s", "ride 8.3 min"),
    ]

    gap = pixel_of(page, [400, 0])["x"] - pixel_of(page, [0, 0])["x"]
    page.click("#zoom-in")
    assert pixel_of(page, [400, 0])["x"] - pixel_of(page, [0, 0])["x"] == pytest.approx(1.6 * gap)
    page.select_option("#speed", "1800")
    page.click("#play")
    page.wait_for_function("clock.value === '12:11:40' && play.textContent === 'Play'")


def test_a_comparison_replays_the_recorded_positions_of_each_dispatcher(show, check_widths):
    day = desim.load_scenario("city", {"horizon": "150min"})
    found = desim.compare(day, ["greedy", "lookahead"], seeds=2, workers=1, cache=False)
    page = show(found)
    mean = 100 * found.mean("lookahead", "CR").mean
    assert f"{mean:.2f} ±" in page.inner_text(".means td[data-label=lookahead]")
    assert "lookahead against greedy" in page.inner_text(".differences")
    page.locator("#find").press_sequentially("q100")
    page.press("#find", "Enter")
    for label in found.dispatchers:
        page.click(f"nav button:text('{label}')")
        assert page.inner_text("#panel h3") == "Claim q100"
        assert (
            page.locator("h2:visible", has_text="Plots").inner_text().endswith(f"{label}, seed 0")
        )
        legs = found.example(label).legs
        for now in (3000, 7777.7):
            slide_to(page, now)
            seen, under_way = positions(page), legs[(legs.departed <= now) & (now < legs.left)]
            share = ((now - under_way.departed) / (under_way.arrived - under_way.departed)).clip(
                0, 1
            )
            ends = [under_way[[f"{end}_x", f"{end}_y"]].to_numpy() for end in ("from", "to")]
            recorded = ends[0] + (ends[1] - ends[0]) * share.to_numpy()[:, None]
            assert len(recorded) > 3
            np.testing.assert_allclose(
                [seen[name] for name in under_way.courier], recorded, atol=0.2
            )
    page.locator("summary:visible").evaluate_all("(all) => all.forEach((one) => one.click())")
    check_widths(page)


def test_couriers_follow_streets(show):
    streets = nx.Graph([("a", "b", {"length": 300}), ("b", "c", {"length": 400})])
    for name, (x, y) in {"a": (0, 0), "b": (300, 0), "c": (300, 400)}.items():
        streets.add_node(name, x=x, y=y)
    plain = scenario([claim(0, 0, (300, 400))], [courier()])
    page = show(
        desim.simulate(desim.Scenario(plain.keys, **plain.given, network=streets), "greedy")
    )
    slide_to(page, 350)
    assert positions(page)["c0"] == pytest.approx([300, 50], abs=0.1)
    assert colour_at(page, [300, 300]) != colour_at(page, [100, 300])


def test_users_text_stays_text(show):
    orders = [claim(0, 100 * n, 900, id=name) for n, name in enumerate(AWKWARD)]
    fleet = [courier(100 * n, id=name) for n, name in enumerate(AWKWARD)]
    named = {"name": AWKWARD[0], "description": AWKWARD[2]}
    page = show(desim.simulate(scenario(orders, fleet, named), "hungarian"))
    assert page.inner_text("h1") == f"{AWKWARD[0]} with hungarian" == page.title()
    assert page.inner_text(".lead") == AWKWARD[2]
    for name in AWKWARD:
        page.fill("#find", name)
        page.locator("#panel li button").last.click()
        assert page.inner_text("#panel h3") == f"Courier {name}"
        assert f"Drops off {name}" in page.inner_text("#panel")
    assert page.locator("script").count() == 3
    assert page.evaluate("[...document.images].map((each) => each.naturalWidth > 0)") == [True] * 6


@pytest.mark.parametrize(
    ("orders", "fleet"), [([], []), ([], [courier()]), ([claim(5, 0, 9, cancel_at=50)], [])]
)
def test_runs_without_deliveries(show, orders, fleet):
    page = show(desim.simulate(scenario(orders, fleet), "greedy"))
    assert "Nothing was delivered." in page.inner_text(".spent")
    if orders:
        page.click("#panel li button")
        assert "Cancelled after 45 s: no courier on shift." in page.inner_text("#panel")
    page.select_option("#speed", "300")
    page.click("#play")
    page.wait_for_function("play.textContent === 'Play'")


def test_the_last_delivery_is_shown_though_its_time_rounds_up(show):
    page = show(desim.simulate(scenario([claim(0, 0, 100.26)], [courier()]), "greedy"))
    page.press("#time", "End")
    assert "delivered 1" in page.inner_text("#claim-counts")


def test_a_claim_needs_a_courier_only_once_it_is_ready(show):
    page = show(desim.simulate(scenario([claim(0, 0, 9, ready=60)], [courier(start=90)]), "greedy"))
    assert "preparation 60.0 s waiting for a courier 30.0 s" in " ".join(
        page.inner_text(".spent .keys").split()
    )
    for time, stage in ((30, "not ready"), (70, "needs a courier")):
        slide_to(page, time)
        assert f"{stage} 1" in page.inner_text("#claim-counts")


@pytest.mark.parametrize(("name", "horizon"), [("warehouse", "1h"), ("hard-pooled", "100min")])
def test_the_replay_opens_on_the_work_with_more_to_come(show, name, horizon):
    page = show(desim.simulate(desim.load_scenario(name, {"horizon": horizon}), "greedy"))
    assert page.evaluate("replay.now / replay.data.end") < 0.85
    assert page.evaluate("replay.snapshot.claims.slice(0, -2).flat().length") > 0
    box = page.locator("#map").bounding_box()
    for place in positions(page).values():
        pixel = pixel_of(page, place)
        assert 0 < pixel["x"] < box["width"] and 0 < pixel["y"] < box["height"]


def test_a_logs_dates_and_rows_are_shown(show, tmp_path):
    (tmp_path / "orders.csv").write_text(
        "id,created,source_x,source_y,destination_x,destination_y\n"
        "late,2025-03-14 23:55,0,0,600,0\nbad,,0,0,0,0\nearly,2025-03-14 23:00,0,0,60,0\n"
    )
    keys = {"claims": {"file": "orders.csv"}, "log": {"skip_bad_rows": True}}
    keys["couriers"] = {"count": 1, "speed": "1m/s"}
    result = desim.simulate(desim.Scenario(keys, folder=tmp_path), "greedy")
    assert result.claims.set_index("id")["row"].to_dict() == {"early": 4, "late": 2}
    assert "from 2025-03-14 23:00" in result.summary()
    page = show(result.save(tmp_path / "run"))
    assert "2025-03-14 23:00 to 2025-03-15 00:06" in page.inner_text("header")
    page.locator("#find").press_sequentially("row 2\n")
    assert page.inner_text("#clock") == "2025-03-14 23:55:00"
    told = " ".join(page.inner_text("#panel").split())
    assert re.search("Claim late.*Row 2 of.*2025-03-14 23:55:00.*2025-03-15 00:06:00 Deliv", told)


def test_the_largest_grubhub_day_is_whole_and_under_5_mb(show, tmp_path):
    page = show(
        desim.simulate(desim.load_scenario(third_party("grubhub/7o100t100s1p100")), "greedy")
    )
    assert page.evaluate("replay.run.claims.id.length") == 3213
    assert (tmp_path / "report.html").stat().st_size < 5e6


def test_the_command_writes_into_the_run_and_keeps_folders_private(tmp_path):
    table = tmp_path / "secret-client" / "orders.csv"
    table.parent.mkdir()
    table.write_text("created,source_x,source_y,destination_x,destination_y\n0,0,0,90,90\n1\n")
    keys = {"claims": {"file": str(table)}, "couriers": {"count": 1, "speed": "1m/s"}}
    result = desim.simulate(desim.Scenario(keys | {"log": {"skip_bad_rows": True}}), "greedy")
    page = desim.write_report(result, tmp_path / "a.html").read_text()
    assert "orders.csv: skipped 1 of 2" in page and "secret-client" not in page
    run = result.save(tmp_path / "run")
    done = command("report", run)
    assert (done.returncode, done.stderr) == (0, "")
    assert (run / "report.html").read_text().startswith("<!doctype html>")

    (run / "report.html").write_text("my notes")
    with pytest.raises(desim.InputError, match="already exists"):
        desim.write_report(run, run / "report.html")
    with pytest.raises(desim.InputError, match="neither a run nor a comparison"):
        desim.write_report(tmp_path, tmp_path / "b.html")
    with pytest.raises(desim.InputError, match=r"ends in \.html"):
        desim.write_report(run, table)
