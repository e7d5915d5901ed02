"""The page in headless Chromium."""

import io
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from builders import SHAPE, ball, organs, pairs, run, save, save_segmentation, scan
from reports.html.pages import centre, diagnosed, extent, pixels, rendered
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


def focused(page):
    return page.evaluate("document.activeElement.textContent.trim() || document.activeElement.firstChild?.alt")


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
    assert focused(page) == "Findings"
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
        for place in ("#verdict dl", "#table thead", "#plots"):
            text = page.inner_text(place)
            assert [name for name in names if name not in text] == []
        assert "<script>" in page.inner_text("[data-rule=segments-overlap] .words")
        assert page.get_attribute("#sheet img", "alt") == "a'&b"
        assert (page.locator("script").count(), page.locator("img").count()) == (1, 1)
        page.click("#sheet button:has(img)")
        assert [name for name in names if name not in page.inner_text("#viewer")] == []
    page = visit(html)
    page.emulate_media(media="print")
    printed = page.locator(".cases td").evaluate_all(
        "all => all.map(cell => getComputedStyle(cell, ':before').content)"
    )
    page.emulate_media(media="screen")
    assert sorted(map(json.loads, printed[3:])) == sorted(names)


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
        kinds = [(order.subjects, order.view_pixels) for order in orders]
        drawn = {kind: work(order) for kind, order in dict(zip(kinds, orders)).items()}
        return [drawn[kind] for kind in kinds]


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
    assert focused(page) == "case_1209"  # the first of those that it shows
    assert page.inner_text("#sheet [role=status]") == "Showing 240 of 2,000 cases."
    page.select_option("#sheet [data-filter]", "warning")
    assert page.inner_text("#sheet [role=status]") == "Showing 120 of the 200 that match, out of 2,000 cases."
    page.emulate_media(media="print")
    assert [count(section) for section in ("findings", "sheet")] == [200, 200]
    page.emulate_media(media="screen")
    page.fill("#search", "case_1999")
    assert [count(section) for section in ("findings", "sheet", "table")] == [1, 1, 1]
    page.click("#clear")
    page.fill("#search", "case_1998")
    page.click("#sheet button:has(img) >> visible=true")
    assert "only the worst 500 cases have three views" in page.inner_text("#viewer")
    assert (page.locator("template").count(), len(shown(page, "#viewer img"))) == (500, 1)


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Two cases of 24 cubes each. The second lacks its left kidney."""
    src = pairs(tmp_path_factory.mktemp("crowded"), 2, mask=None)
    names = ["kidney_left", "kidney_right", *(f"rib_{n}" for n in range(22))]
    label = np.zeros(SHAPE, np.uint8)
    for n in range(24):
        label[2 + n % 4 * 7 :, 2 + n // 4 % 3 * 9 :, 2 + n // 12 * 8 :][:5, :5, : 4 - n // 12] = n + 1
    save(src / "labels/case_0.nii.gz", label)
    save(src / "labels/case_1.nii.gz", label * (label != 1))
    return rendered(diagnosed(src, labels={name: n for n, name in enumerate(names, 1)}), [])


def test_a_case_is_reviewed_by_keyboard_alone(visit, demo):
    page = visit(demo)
    page.focus("nav a:text('Cases')")
    page.keyboard.press("Enter")
    assert focused(page) == "Every case"
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert (focused(page), len(shown(page, "#viewer .view"))) == ("case_04", 3)
    page.keyboard.press("ArrowRight")
    assert (focused(page), page.inner_text("#viewer-place")) == ("case_02", "2 of 8")
    page.focus("#viewer .view")
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.parentElement.id") == "enlarged"
    page.keyboard.press("Escape")
    assert page.evaluate("document.activeElement.matches('#viewer .view')")
    page.keyboard.press("Escape")
    page.locator("#sheet button:focus img[alt=case_02]").wait_for()
    page.keyboard.press("Enter")
    page.focus("#viewer-about a")
    page.keyboard.press("Enter")
    assert (focused(page), shown(page, ".finding .where a"), shown(page, "#viewer")) == ("Findings", ["case_02"], [])


def test_a_filter_does_not_match_across_cells(visit, demo):
    page = visit(demo)
    for words, cases in {"2 errors": ["case_04"], "case_04 errors": [], "42": [], "errors80": []}.items():
        page.fill("#search", words)
        assert shown(page, "#table tbody a") == shown(page, "#sheet figure a") == cases, words


def test_a_structure_is_found_by_name(visit, crowded):
    page = visit(crowded)
    page.fill("#search", "Left kidney")
    assert shown(page, "#table thead span") == shown(page, "#sheet .key span") == ["kidney_left"]
    assert shown(page, "#plots [data-structure] b") == ["kidney_left"]
    assert (shown(page, "#sheet figure a"), len(shown(page, "#table td:not([data-key])"))) == (["case_0"], 2)
    page.click("#sheet button:has(img) >> visible=true")
    assert shown(page, "#viewer [data-structure]") == ["kidney_left"]
    page.locator("#viewer .paint[href^='data:image/png']").first.wait_for()
    paint = pixels(page.get_attribute("#viewer .paint", "href"), "RGBA")[..., 3] > 0
    assert paint.sum() == np.prod(extent(paint)) > 0  # one cube, and no pixel of another
    assert (centre(paint) > len(paint) * 0.7).all()  # at the patient's left and back
    page.click("#viewer-close")
    page.click("#clear")
    assert len(shown(page, "#table thead span")) == 24
    page.click("#sheet img[alt=case_1]")
    page.fill("#structure", "kidney")
    assert page.inner_text("#structure-status") == "Not in this case: kidney_left."


def test_suspicion_sorts_the_cases(visit, src):
    page = visit(rendered(diagnosed(pairs(src, 4)), suspicion={"case_0": 0.2, "case_2": 0.93, "case_3": 0.0}))
    assert shown(page, "#table tbody a") == shown(page, "#sheet figure a") == ["case_2", "case_0", "case_3", "case_1"]
    page.click("#table th:has-text('Suspicion')")
    assert [text.strip() for text in shown(page, "#table td:nth-child(3)")] == ["", "0", "0.2", "0.93"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_stands_out_from_its_ground(browser, demo, scheme):
    page = browser.new_page(color_scheme=scheme)
    page.set_content(demo)
    page.click("#sheet button:has(img)")
    pairs_of_colours = page.evaluate("""[...document.querySelectorAll('body :not(svg, svg *, option)')]
        .filter(own => [...own.childNodes].some(node => node.nodeType === 3 && node.data.trim()))
        .map(own => {
            let ground = own;
            while (getComputedStyle(ground).backgroundColor.endsWith(', 0)')) ground = ground.parentElement;
            const colours = [getComputedStyle(own).color, getComputedStyle(ground).backgroundColor];
            return colours.map(colour => colour.match(/\\d+/g).map(Number));
        })""")
    page.close()
    text, ground = (((np.array(pairs_of_colours) / 255 + 0.055) / 1.055) ** 2.4 @ (0.2126, 0.7152, 0.0722) + 0.05).T
    assert np.maximum(text / ground, ground / text).min() >= 4.5  # WCAG's level AA
    assert (np.median(ground) < 0.1) == (scheme == "dark")


def test_nothing_is_cut_off_on_paper_or_on_a_phone(browser, crowded):
    page = browser.new_page(viewport={"width": 340, "height": 700})
    page.set_content(crowded)
    page.click("#sheet button:has(img)")
    assert page.evaluate("[document.documentElement, viewer].map(own => own.scrollWidth)") == [340, 340]
    page.set_viewport_size({"width": 688, "height": 1000})  # A4 within its margins
    page.emulate_media(media="print")
    assert (
        page.evaluate(
            "Math.max(...[...document.querySelectorAll('main *')].map(own => own.getBoundingClientRect().right))"
        )
        <= 688
    )
    assert (len(shown(page, "#table td:not([data-key])")), shown(page, "dialog")) == (47, [])
    page.close()
