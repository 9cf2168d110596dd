"""The pages of variants, sweeps, sizings and tunings."""

import pytest
from small import ROOT

import desim

NAME = "</h1><script>alert(1)</script> $x$"
HOW = {"seeds": 2, "workers": 1, "cache": False}


@pytest.fixture(scope="module")
def town():
    claims = {"rate": "30/h", "until": "1h", "patience": "10min", "promise": "15min"}
    couriers = {"count": 4, "speed": "5m/s", "pay": {"per_claim": 3, "hourly_guarantee": 12}}
    keys = {"name": NAME, "dispatcher": "greedy", "area": {"width": "3km", "height": "3km"}}
    return desim.Scenario(keys | {"claims": claims, "couriers": couriers})


def assert_shows(page, found):
    """The page has the terminal's sentences and figures, and every plot is drawn."""
    account = found.account()
    assert page.inner_text("h1") == account.title == page.title()
    assert page.locator(".answer p").all_inner_texts() == account.lead
    text, printed = page.inner_text("main"), found.summary()
    for table in account.tables:
        figures = [cell if isinstance(cell, str) else cell[0] for row in table.rows for cell in row]
        assert [each for each in figures if each not in text or each not in printed] == []
    assert set(page.evaluate("[...document.images].map((i) => i.naturalWidth && !!i.alt)")) == {
        True
    }


def test_variants_with_other_claims_and_couriers_are_replayed(show, check_widths, town):
    found = desim.compare(town, variants={NAME: {"couriers.count": 6, "claims.scale": 2}}, **HOW)
    page = show(found)
    assert_shows(page, found)
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("nav [aria-pressed=true]") == NAME
    assert page.evaluate("replay.run.couriers.id.length") == 6
    check_widths(page)


def test_a_saved_sweep_is_sorted_with_the_keyboard(show, check_widths, town, tmp_path):
    found = desim.sweep(town, {"couriers.count": [4, 10, 1]}, **HOW)
    page = show(found.save(tmp_path / "sweep"))
    assert_shows(page, found)
    counts = page.locator(".cells").first.locator("tbody th")
    for keys, expected in [("Tab Enter", "1 4 10"), ("Space", "10 4 1"), ("Tab Enter", "1 4 10")]:
        for key in keys.split():
            page.keyboard.press(key)
        assert counts.all_inner_texts() == expected.split()
    assert page.inner_text("[aria-sort=ascending]") == "CR"
    check_widths(page)

    with pytest.raises(desim.InputError, match="Leave out --from"):
        desim.write_report(tmp_path / "sweep", tmp_path / "a.html", start="1h")
    (tmp_path / "sweep" / "panels" / "1.svg").unlink()
    with pytest.raises(desim.InputError, match=r"1\.svg is missing"):
        desim.write_report(tmp_path / "sweep", tmp_path / "a.html")
    (tmp_path / "sweep" / "summary.json").write_text("[")
    with pytest.raises(desim.InputError, match="damaged"):
        desim.write_report(tmp_path / "sweep", tmp_path / "a.html")


def test_a_tuning_has_a_page(show, check_widths, town):
    found = desim.tune(town, {"couriers.count": (2, 9)}, "cost", trials=4, **HOW)
    assert_shows(page := show(found), found)
    check_widths(page)


def test_a_comparison_of_the_first_release_has_a_page(show):
    page = show(ROOT / "tests" / "experiments" / "comparison-1")
    assert "hungarian" in page.inner_text(".answer")
    assert "Overtime" in page.inner_text(".differences")


def test_a_saved_week_has_a_page_and_so_has_a_target_out_of_reach(
    show, check_widths, town, tmp_path
):
    claims = {"claims.weekdays.sunday": 2, "claims.until": "20min"}
    found = desim.size(town.with_overrides(claims), "CR>=0.7", **HOW)
    assert_shows(page := show(found.save(tmp_path / "week")), found)
    assert "Sun" in page.inner_text(".hours")
    check_widths(page)
    found = desim.size(town, "99% within 1min", **HOW)
    assert "No fleet can meet" in show(found, overwrite=True).inner_text(".answer")
