import slicer_dataset_doctor as doctor
from builders import run


def test_the_demo_shows_its_faults_and_cleans_completely(src, out):
    assert run("demo", src).exit_code == 0
    assert {(finding.rule, *finding.cases) for finding in doctor.check(src).errors} == {
        ("image-not-finite", "case_02"),
        ("label-name-conflict", "case_03"),
        ("segmentation-layered", "case_04"),
        ("segments-overlap", "case_04"),
        ("grid-mismatch", "case_05"),
        ("label-out-of-range", "case_06"),
        ("grid-mismatch", "case_07"),
    }
    assert run("clean", src, out, "--allow-lossy", "label-out-of-range,segments-overlap").exit_code == 0
    report = doctor.check(out)
    assert (len(report.cases), report.findings) == (8, ())


def test_the_demo_overwrites_nothing(src):
    src.mkdir()
    (src / "notes.txt").write_text("mine")
    assert run("demo", src).exit_code == 2
    assert [path.name for path in src.iterdir()] == ["notes.txt"]
