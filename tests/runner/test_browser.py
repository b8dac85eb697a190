import shutil

import pytest
from playwright.sync_api import sync_playwright

from support import REPORTS, build, notebook

pytestmark = pytest.mark.xdist_group("browser")  # or two workers would wait for the same report
BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@pytest.fixture(scope="module")
def browser():
    if not BROWSER:
        pytest.skip("no browser is installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


@pytest.mark.parametrize("width", [1280, 375])
@pytest.mark.parametrize("report", REPORTS)
def test_the_page_is_whole_and_needs_no_network(default, browser, report, width):
    page, requests = browser.new_page(viewport={"width": width, "height": 800}, offline=True), []
    page.on("request", lambda request: requests.append(request.url))
    address = (default(report).folder / "report.html").as_uri()
    page.goto(address)
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".answer strong").bounding_box()["y"] < 500
    assert page.evaluate("document.fonts.ready.then(fonts => [...fonts].map(font => font.status))") == ["loaded"]
    pictures = page.evaluate("[...document.images].map(image => image.naturalWidth > 100 && image.alt.length > 20)")
    assert pictures
    assert all(pictures)
    over, under = (
        page.locator("math[display=block] mfrac").first.locator("> *").nth(at).bounding_box() for at in (0, 1)
    )
    assert over["y"] + over["height"] <= under["y"]
    assert page.evaluate(
        "[...document.querySelectorAll('math[display=block]')].every(m => m.scrollWidth <= m.clientWidth + 1)"
    )
    assert not page.locator("details[open], script").count()


def test_a_bare_dataframes_headers_line_up_with_its_cells(browser, tmp_path):
    source = notebook(
        tmp_path / "mine.ipynb", "x = 1", "import pandas as pd\npd.crosstab([1, 2], ['a long name', 'b'])"
    )
    page = browser.new_page()
    page.goto((build(source, tmp_path / "out", "--to", "html").folder / "report.html").as_uri())
    sides = "[...document.querySelector('table').querySelectorAll('th, td')].map(c => getComputedStyle(c).textAlign)"
    assert set(page.evaluate(sides)) == {"right"}
