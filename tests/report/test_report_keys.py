"""The report with the keyboard alone: nothing here clicks, fills or sets the focus."""

import pytest
from small import claim, courier, scenario

import desim


@pytest.fixture(scope="module")
def day():
    orders = [claim(0, 0, 9000, id="far away"), claim(0, (0, 9000), (500, 9000), id="near")]
    return scenario(orders, [courier(), courier((0, 9000))], {"dispatch_interval": "10min"})


@pytest.fixture
def page(show, day):
    return show(desim.simulate(day, "greedy"))


def focus(page):
    return page.evaluate("document.activeElement.id || document.activeElement.innerText")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def tab_to(page, wanted, key="Tab"):
    for _ in range(40):
        press(page, key)
        if focus(page) == wanted:
            return
    pytest.fail(f"{key} never reaches {wanted}")


def view(page):
    return page.evaluate("[replay.view.zoom, ...replay.view.centre]")


def in_sight(page, x, y):
    return page.evaluate(
        """(place) => replay.view.toPixels(place).every(
            (pixel, axis) => 0 < pixel && pixel < [map.clientWidth, map.clientHeight][axis])""",
        [x, y],
    )


def test_tab_passes_every_control_in_both_directions(page):
    stops = ["map", "zoom-in", "zoom-out", "zoom-home", "play", "time", "speed", "find"]
    stops += ["far away", "near", "Keys", "Every metric, in seconds and metres"]
    stops += ["All settings, defaults included"]
    for key, expected in (("Tab", stops), ("Shift+Tab", stops[-2::-1])):
        for stop in expected:
            press(page, key)
            assert focus(page) == stop


def test_searching_reading_a_history_and_going_back(page):
    tab_to(page, "find")
    press(page, "Enter")
    assert page.locator("#panel h3").count() == 0
    page.keyboard.type("far ax")
    press(page, "Backspace")
    assert page.input_value("#find") == "far a"
    assert page.text_content("#said") == "1 found"
    press(page, "ArrowDown", "Enter")
    assert focus(page) == "Claim far away"
    tab_to(page, "02:30:00")
    press(page, "Space")
    assert page.inner_text("#clock") == "02:30:00"
    tab_to(page, "c0", "Shift+Tab")
    press(page, "Enter")
    assert focus(page) == "Courier c0"
    press(page, "Escape")
    assert (focus(page), page.input_value("#find")) == ("find", "far a")
    press(page, "Escape", "ArrowDown", "ArrowDown", "Enter")
    assert focus(page) == "Claim near"
    press(page, "ArrowUp", "Enter")
    assert focus(page) == "near"


def test_the_map_goes_to_the_choice_and_follows_it_until_it_is_moved(page):
    opening = view(page)
    tab_to(page, "find")
    page.keyboard.type("near\n")
    assert in_sight(page, 0, 9000) and in_sight(page, 500, 9000) and not in_sight(page, 0, 0)
    press(page, "Escape")
    assert view(page) == opening
    press(page, "Escape")
    page.keyboard.type("c0\n")
    assert in_sight(page, 0, 0) and not in_sight(page, 9000, 0)
    tab_to(page, "time", "Shift+Tab")
    press(page, "End")
    assert in_sight(page, 9000, 0) and not in_sight(page, 0, 0)
    tab_to(page, "map", "Shift+Tab")
    press(page, *["ArrowUp"] * 12)
    assert not in_sight(page, 9000, 0)
    press(page, "f")
    assert in_sight(page, 9000, 0)


def test_zooming_moving_and_choosing_on_the_map(page):
    tab_to(page, "map")
    scrolled, (_, x, y) = page.evaluate("scrollY"), view(page)
    press(page, "+", "+", "+", "-", "ArrowLeft", *["ArrowUp"] * 15)
    zoom, moved_x, moved_y = view(page)
    assert zoom == pytest.approx(1.6**2) and moved_x < x and moved_y > y
    press(page, "Enter")
    assert page.inner_text("#panel h3") == "Claim near"
    assert (focus(page), page.evaluate("scrollY")) == ("map", scrolled)
    press(page, "0")
    assert view(page) == pytest.approx([1, x, y])


def test_stepping_and_playing(page):
    tab_to(page, "speed")
    press(page, "Home", "ArrowDown", "ArrowDown", "Shift+Tab", "Home")
    press(page, "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft")
    assert page.inner_text("#clock") == "00:00:20"
    press(page, "PageUp")
    assert page.inner_text("#clock") == "00:15:20"
    press(page, "Space")
    page.wait_for_function("replay.now > 921")
    press(page, "Shift+Tab", "Enter")
    assert page.inner_text("#play") == "Play"


def test_switching_dispatchers(show, day):
    page = show(desim.compare(day, ["greedy", "hungarian"], seeds=1, workers=1, cache=False))
    tab_to(page, "near")
    press(page, "Enter")
    tab_to(page, "hungarian", "Shift+Tab")
    press(page, "Enter")
    assert "hungarian" in page.locator("h2:visible", has_text="Plots").inner_text()
    assert (focus(page), page.inner_text("#panel h3")) == ("hungarian", "Claim near")
