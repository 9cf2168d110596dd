"""Reports are opened in the system's Chromium."""

import shutil

import pytest

import desim


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("the report is tested in Chromium, which is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, and afterwards checks that it logged nothing and fetched nothing."""
    page, faults, path = browser.new_page(), [], tmp_path / "report.html"
    own = (path.as_uri(), "data:")
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))

    def open_report(source, **options):
        page.goto(desim.write_report(source, path, **options).as_uri())
        page.wait_for_selector("footer")
        return page

    yield open_report
    page.close()
    assert faults == []


@pytest.fixture
def check_widths():
    """Nothing scrolls sideways on a phone or a tablet, and a desktop has every table as a table."""
    fits = """[document.documentElement, ...document.querySelectorAll(".card")].every(
        (part) => part.scrollWidth <= part.clientWidth)"""

    def check(page):
        for width in (320, 830, 1280):
            page.set_viewport_size({"width": width, "height": 700})
            page.wait_for_function(fits, timeout=5000)
        page.wait_for_selector(".stacked", state="detached")

    return check
