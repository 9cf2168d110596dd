"""Makes the manual's pictures, from the runs that its pages describe. Run `make pictures`."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright

import desim
from desim import plots

HERE = Path(__file__).parent
SQUARE, WIDE = (4.6, 4.55), (10, 4.6)  # inches. The README puts square ones beside the GIF.


def save(name, size, draw):
    figure = Figure(size, layout="constrained")
    draw(figure.subplots())
    figure.savefig(HERE / name, dpi=130)


def of_the_tutorial(folder):
    subprocess.run([sys.executable, "-m", "desim", "init", "--sample"], cwd=folder, check=True)
    desim.calibrate(folder / "orders.csv", folder / "shifts.csv").save(folder / "model")
    save("backtest.png", SQUARE, desim.backtest(folder / "model", seeds=5).panels()[0])
    week = desim.size(folder / "model" / "new-days.toml", "85% within 35min on 9 days in 10")
    save("week.png", SQUARE, week.panels()[0])


def of_the_city(folder):
    day = desim.simulate("city")
    plots.save_animation(day, HERE / "city.gif", frames=80, overwrite=True)
    first = day.couriers["id"][:12]
    save(
        "courier-timeline.png",
        WIDE,
        lambda ax: plots.plot_courier_timeline(day, ax, couriers=first, end="14:00"),
    )
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1100, "height": 760})
        page.goto(desim.write_report(day, folder / "report.html").as_uri())
        page.locator("#panel button").first.click()  # the slowest delivery
        page.wait_for_timeout(1000)  # while the map moves there
        page.locator("#replay").screenshot(path=HERE / "replay.png")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        of_the_city(Path(scratch))
        of_the_tutorial(Path(scratch))
