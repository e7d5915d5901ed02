"""The page in headless Chromium."""

import io
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from builders import SHAPE, ball, organs, pairs, run, save, save_segmentation, scan
from reports.html.pages import centre, diagnosed, rendered
from slicer_dataset_doctor.model.finding import Finding, Severity
from slicer_dataset_doctor.reports.html import notebook_frame

pytestmark = pytest.mark.browser


# Not for the whole session: Playwright keeps an event loop running in this thread.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "Neither chromium nor google-chrome is on the PATH. See .ci/install."
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page(offline=True)


@pytest.fixture
def visit(tab, tmp_path):
    """Opens a page from a file, offline. It must request nothing else, and raise no error or dialog."""
    file, trouble = tmp_path / "report.html", []
    listeners = {
        "request": lambda request: request.url.startswith((file.as_uri(), "data:")) or trouble.append(request.url),
        "console": lambda message: trouble.append(message.text),
        "pageerror": lambda error: trouble.append(error),
        "dialog": lambda dialog: (trouble.append(dialog.message), dialog.dismiss()),
    }

    def open_page(html):
        file.write_text(html, encoding="utf-8")
        tab.goto(file.as_uri())
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser") / "demo"
    run("demo", folder)
    return rendered(diagnosed(folder))


def shown(page, selector):
    return page.locator(f"{selector} >> visible=true").all_text_contents()


def screen(element):
    return np.asarray(Image.open(io.BytesIO(element.screenshot())).convert("RGB")).astype(int)


def test_findings_filter_and_sort(visit, demo):
    page = visit(demo)
    everything = shown(page, ".finding .where a")
    page.click(".rules [data-rule=grid-mismatch]")
    assert shown(page, ".finding .where a") == ["case_05", "case_07"]
    page.click("#clear")
    assert shown(page, ".finding .where a") == everything
    page.fill("#search", "nan INFINITE")
    assert shown(page, ".finding .where a") == ["case_02"]
    assert shown(page, "#sheet [role=status]") == ["No case matches the filter."]
    page.click("#clear")
    page.select_option("#findings [data-sort]", "cases")
    firsts = shown(page, ".finding p.where a:first-child")
    assert firsts == sorted(firsts) != everything


def test_a_click_on_a_case_shows_that_case_alone(visit, demo):
    page = visit(demo)
    page.click("#sheet a:text('case_04')")
    assert shown(page, "#sheet figure a") == shown(page, "#table tbody a") == ["case_04"]
    assert set(shown(page, ".finding .where a")) == {"case_04"}
    assert page.inner_text("#clear").startswith("Only case_04")


def test_the_table_sorts_by_number(visit, demo):
    page = visit(demo)
    for descending in (False, True):
        page.click("#table thead button:has-text('spleen')")
        volumes = [float(text) for text in shown(page, "#table tbody td:nth-child(6)")]
        assert volumes == sorted(volumes, reverse=descending)
    assert min(volumes) < 100 < max(volumes)  # so that sorting as text would fail


def test_on_screen_the_paint_and_the_ring_lie_on_the_voxel(visit, src):
    image, label = np.zeros(SHAPE, np.int16), organs()
    image[27, 26, 3], label[27, 26, 3] = 1000, 9  # to the patient's right and front
    save(src / "images/a.nii.gz", image)
    save(src / "labels/a.nii.gz", label)
    page = visit(rendered(diagnosed(src, labels="a=1,b=2")))
    axial = page.locator("[data-rule=label-out-of-range] .slice").first
    red, green, blue = np.moveaxis(screen(axial), -1, 0)
    paint, ring = centre((red > 150) & (red > green + 80) & (blue > green + 20)), centre((green > 200) & (blue < 60))
    assert ring == pytest.approx(paint, abs=1.5)
    assert (paint < len(red) / 3).all()

    page.uncheck("#paint")
    x, y = paint.astype(int)
    assert screen(axial)[y, x].min() > 180
    axial.click()
    assert page.locator("dialog .slice").bounding_box()["width"] > 2 * len(red)


def test_names_stay_text(visit, src):
    names = ["<script>", "</script><script>alert(1)</script>", '"><img src=x>', "=1+1", "{{7*7}}", "Läsion 肝"]
    save(src / "images/a'&b.nii.gz", scan())
    save_segmentation(src / "labels/a'&b.seg.nrrd", [(name, 1, ball(), n) for n, name in enumerate(names)])
    html = rendered(diagnosed(src))
    for document in (html, f"<meta charset=utf-8>{notebook_frame(html)}"):
        page = visit(document).frames[-1]
        for place in ("#verdict dl", ".key", "#table thead", "#plots"):
            text = page.inner_text(place)
            assert [name for name in names if name not in text] == []
        assert "<script>" in page.inner_text("[data-rule=segments-overlap] .words")
        assert page.get_attribute("#sheet img", "alt") == "a'&b"
        assert (page.locator("script").count(), page.locator("img").count()) == (1, 1)


def test_the_policy_stops_a_script_that_is_not_the_pages_own(tab, demo, tmp_path):
    changed = demo.replace("</main>", "</main><script>document.title = 'ran'</script>")
    (tmp_path / "changed.html").write_text(changed, encoding="utf-8")
    with tab.expect_console_message(lambda message: "Content Security Policy" in message.text):
        tab.goto((tmp_path / "changed.html").as_uri())
    assert tab.title().startswith("DatasetDoctor")
    assert tab.get_attribute("html", "class") == "scripted"


def test_in_a_notebook_it_works_and_leaves_the_notebook_alone(visit, demo):
    notebook = visit(f"<!DOCTYPE html><meta charset=utf-8><h1>Notes</h1>{notebook_frame(demo)}")
    frame = notebook.frames[1]
    frame.click("nav a:text('Plots')")
    assert frame.evaluate("scrollY") > 1000
    frame.fill("#search", "case_06")
    assert shown(frame, "#table tbody a") == ["case_06"]
    assert notebook.evaluate("getComputedStyle(document.body).margin") == "8px"
    assert notebook.evaluate("document.querySelector('iframe').contentDocument") is None


def test_it_reads_without_scripts_and_fits_a_phone(browser, demo):
    page = browser.new_page(java_script_enabled=False, viewport={"width": 390, "height": 800})
    page.set_content(demo)
    assert len(shown(page, ".finding")) == demo.count("<article")
    assert shown(page, ".control") == []
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def multiplied(diagnosis, count):
    """One real case under many names, with a finding on every tenth."""
    (first,) = diagnosis.facts.cases
    cases = tuple(replace(first, entry=replace(first.entry, id=f"case_{n:04}")) for n in range(count))
    findings = tuple(Finding("Look.", cases=(case.id,), severity=Severity.WARNING, rule="x") for case in cases[9::10])
    return replace(diagnosis, facts=replace(diagnosis.facts, cases=cases), findings=findings)


class DrawingOnce:
    """The cases are copies, so one drawing serves for all those with the same subjects."""

    def each(self, work, orders, case_of, stage, progress):
        drawn = {subjects: work(order) for subjects, order in {order.subjects: order for order in orders}.items()}
        return [drawn[order.subjects] for order in orders]


def test_two_thousand_cases_come_a_page_at_a_time(visit, src):
    one = diagnosed(pairs(src, 1))
    half, html = (rendered(multiplied(one, count), workers=DrawingOnce()) for count in (1000, 2000))
    assert len(html) < min(2 * len(half), 15e6)
    page = visit(html)

    def count(section):
        items = page.locator(f"#{section} [data-items]")
        return items.evaluate("holder => [...holder.children].filter(item => item.offsetHeight).length")

    assert [count(section) for section in ("findings", "sheet", "table")] == [30, 120, 50]
    page.click("#sheet [data-show=more]")
    assert page.inner_text("#sheet [role=status]") == "Showing 240 of 2,000 cases."
    page.select_option("#sheet [data-filter]", "warning")
    assert page.inner_text("#sheet [role=status]") == "Showing 120 of the 200 that match, out of 2,000 cases."
    page.emulate_media(media="print")
    assert [count(section) for section in ("findings", "sheet")] == [200, 200]
    page.emulate_media(media="screen")
    page.fill("#search", "case_1999")
    assert [count(section) for section in ("findings", "sheet", "table")] == [1, 1, 1]
