"""An output appears whole or not at all, and never inside the source."""

import os
import signal
import stat
from contextlib import contextmanager
from pathlib import Path

import pytest

from builders import entries, load_json, pairs, run, save_json, snapshot
from slicer_dataset_doctor import DatasetDoctorError, check, clean
from slicer_dataset_doctor.api.options import ReadingOptions
from slicer_dataset_doctor.api.session import ClassTable, Session


@contextmanager
def full_disk():
    """The system refuses every byte of a file after its first 100."""
    import resource

    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def save_classes(src, folder):
    ClassTable.of(Session.checked(src, ReadingOptions()).plan()).save(folder / "classes.json")


WRITERS = {
    "page.html": lambda src, folder: check(src, report=folder / "page.html"),
    "plan.json": lambda src, folder: clean(src, folder / "out", dry_run=True, save_plan=folder / "plan.json"),
    "keys": lambda src, folder: check(src, hide_names=True),
    "classes.json": save_classes,
}


@pytest.mark.posix
@pytest.mark.parametrize("earlier", [True, False], ids=["over an earlier one", "new"])
@pytest.mark.parametrize("name", WRITERS)
def test_a_full_disk_leaves_everything_as_it_was(src, tmp_path, monkeypatch, name, earlier):
    folder = tmp_path / "files"
    folder.mkdir()
    monkeypatch.setenv("DATASETDOCTOR_CACHE", str(folder))
    pairs(src)
    if earlier:
        WRITERS[name](src, folder)
    before = snapshot(folder)
    with pytest.raises((DatasetDoctorError, OSError), match=f"{name}.*too large|too large.*{name}"), full_disk():
        WRITERS[name](src, folder)
    assert snapshot(folder) == before


@pytest.mark.posix
def test_a_file_that_is_replaced_keeps_its_mode_and_the_link_to_it(src, tmp_path):
    page, link = tmp_path / "page.html", tmp_path / "latest.html"
    page.touch()
    page.chmod(0o640)
    link.symlink_to(page)
    report = check(pairs(src), report=link, hide_names=True)
    assert link.is_symlink() and page.read_text("utf-8").rstrip().endswith("</html>")
    assert [stat.S_IMODE(file.stat().st_mode) for file in (page, report.key_file)] == [0o640, 0o600]


@pytest.mark.posix
def test_a_plan_can_go_into_a_pipe(src, out, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        clean(pairs(src), out, dry_run=True, save_plan=pipe)
        assert b'"cases"' in reader.read()


@pytest.fixture
def linked(tmp_path, monkeypatch):
    """`data`, whose images lie in `store/scans`, and one of whose labels lies in `store`."""
    monkeypatch.chdir(tmp_path)
    pairs(Path("data"))
    for folder in ("store", "notes", "deeper", "hidden", "empty", "lists"):
        Path(folder).mkdir()
    Path("data/images").rename("store/scans")
    Path("data/labels/case_0.nii.gz").rename("store/label.nii.gz")
    links = {
        "data/images": "store/scans",
        "data/labels/case_0.nii.gz": "store/label.nii.gz",
        "data/notes": "notes",
        "notes/more": "deeper",
        "data/.hidden": "hidden",
        "data/results": "empty",
        "data/later": "not-yet/labels",
        "alias": "data",
        "into": "data/labels/new",
        "loop": "loop",
        "page.html": "store/label.nii.gz",
        "keyed.key.json": "data/key.json",
    }
    for link, target in links.items():
        Path(link).symlink_to(tmp_path / target)
    listed = [{key: f"../data/{path}" for key, path in entry.items()} for entry in entries()]
    save_json("lists/list.json", {"training": listed})
    return tmp_path


@pytest.mark.posix
@pytest.mark.parametrize(
    "arguments",
    [
        "clean data data/images/out",
        "clean data store/scans/out",
        "clean alias store/scans/a/b",
        "clean data alias/images/out",
        "clean data notes/out",
        "clean data deeper/out",
        "clean data data/.hidden/out",
        "clean data empty",
        "clean data not-yet",
        "clean data into",
        "clean data data/images/../scans/out",
        "clean data store/scans/out --hide-names",
        "clean data keyed --hide-names",
        "clean lists/list.json data/images/out",
        "clean lists/list.json store/scans/out",
        "clean data out --save-plan data/images/plan.json",
        "clean data out --save-plan store/label.nii.gz",
        "clean lists/list.json out --save-plan store/label.nii.gz",
        "check data --report store/scans/page.html",
        "check data --report page.html",
    ],
)
def test_no_link_leads_an_output_into_the_source(linked, arguments):
    before = sorted(linked.rglob("*")), snapshot("store")
    result = run(*arguments.split())
    assert (result.exit_code, "source" in result.stderr) == (2, True), result.output
    assert (sorted(linked.rglob("*")), snapshot("store")) == before


@pytest.mark.posix
@pytest.mark.parametrize("out", ["store/out", "data/../out", "data/images/../out", "data-2"])
def test_a_folder_beside_the_source_or_beside_a_links_target_will_do(linked, out):
    assert len(load_json(clean("data", out).out / "datalist.json")["training"]) == 3


def test_a_report_may_be_kept_with_the_data(linked):
    check("data", report="data/page.html")
    assert Path("data/page.html").is_file()


def test_a_loop_of_links_is_refused_in_words(linked):
    with pytest.raises(DatasetDoctorError, match="loop"):
        clean("data", "loop")


def test_the_work_folder_is_never_the_source(tmp_path, out):
    src = pairs(tmp_path / ".out.partial")
    with pytest.raises(DatasetDoctorError, match="work folder"):
        clean(src, out)
    assert len(snapshot(src)) == 6
