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


@pytest.mark.parametrize("width", [1280, 390, 320])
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
    assert page.evaluate("[...document.querySelectorAll('.scroll, pre')].every(e => e.scrollWidth <= e.clientWidth)")
    assert not page.locator("main > details[open]").count()
    assert page.evaluate("document.querySelector('figure, table').tagName") == "FIGURE"


def test_a_reader_can_find_copy_and_download(default, browser):
    context = browser.new_context(viewport={"width": 1400, "height": 800}, offline=True)
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    page, built = context.new_page(), default("mcnemar")
    page.goto((built.folder / "report.html").as_uri())
    page.locator("nav").get_by_text("For the manuscript").click()
    assert 0 <= page.locator("#for-the-manuscript").bounding_box()["y"] < 100
    page.get_by_role("button", name="Copy").nth(1).click()
    page.get_by_role("button", name="Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == page.locator("blockquote p").nth(1).inner_text()
    link = page.locator("p a[href='#table-ratios']")
    assert f"{link.inner_text()}." == page.locator("#table-ratios").inner_text() == "Table 1."
    assert "read together (Table 1)." in built.pdf_text
    names = page.evaluate("[...document.querySelectorAll('a[download]')].map(link => link.download)")
    assert sorted(names) == sorted(path.name for path in built.folder.glob("tables/*"))
    with page.expect_download() as download:
        page.locator("a[download='ratios.csv']").click()
    assert download.value.path().read_bytes() == (built.folder / "tables/ratios.csv").read_bytes()


def test_a_bare_dataframes_headers_line_up_with_its_cells(browser, tmp_path):
    source = notebook(
        tmp_path / "mine.ipynb", "x = 1", "import pandas as pd\npd.crosstab([1, 2], ['a long name', 'b'])"
    )
    page = browser.new_page()
    page.goto((build(source, tmp_path / "out", "--to", "html").folder / "report.html").as_uri())
    sides = "[...document.querySelector('table').querySelectorAll('th, td')].map(c => getComputedStyle(c).textAlign)"
    assert set(page.evaluate(sides)) == {"right"}
