"""From a folder of DICOM files to a copy."""

import shutil

import numpy as np
import pydicom
import pytest

from builders import AFFINE, ball, cleaned_label, found, load, load_json, noise, only, organs, save, snapshot
from dicom_builders import SECRETS, Scan, circle, item, save_dicom, sphere, uid
from slicer_dataset_doctor import DatasetDoctorError, check, clean, map_back
from slicer_dataset_doctor.formats.dicom import describing
from slicer_dataset_doctor.tables.cache_file import cache_folder

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # pydicom 2 and 3 spell saving differently
LIVER = {"liver": sphere()}


def drawn(folder, scan, structures=LIVER, **options):
    scan.save(folder)
    return scan.save_contours(folder / f"RS{scan.name}", structures, **options)


def ids_by_label(folder):
    return {case.labels[0]: case.id for case in check(folder).cases if case.labels}


def test_a_flat_dump(src, out):
    scans = [Scan("a1", "a"), Scan("a2", "a"), *map(Scan, "bcdef")]
    for scan in scans[:-1]:
        drawn(src, scan)
    scans[-1].save_multi_frame(src / "enhanced")
    scans[-1].save_segments(src / "label.seg", {"liver": ball()})
    Scan("pet", "b", "b", "PT").save(src)
    Scan("waiting").save(src)
    for modality in ("RTDOSE", "RTPLAN"):
        save_dicom(src / modality, scans[0].tags(modality, modality))
    save_dicom(src / "scout", scans[0].tags("CT", "scout", ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"]))
    shutil.copy(pydicom.data.get_testdata_file("DICOMDIR", download=False), src / "DICOMDIR")
    shutil.copy(src / "RSb", src / "RSb (2)")
    report = check(src)
    assert sorted(own.rule for own in report.findings) == ["missing-label", "unused-file"]
    result = clean(src, out)
    assert result.ok
    log, folds = load_json(out / "changes.json"), {}
    for entry in load_json(out / "datalist.json")["training"]:
        image, affine = load(out / entry["image"])
        [scan] = [own for own in scans if np.array_equal(own.voxels, image)]
        assert np.array_equal(load(out / entry["label"])[0], ball(radius=4 if scan is scans[-1] else 4.2))
        assert np.allclose(affine, AFFINE, atol=1e-4)
        folds[scan.name] = entry["fold"]
        [source] = next(
            own["sources"] for case in log["cases"] for own in case["files"] if own["path"] == entry["image"]
        )
        files = log["dicom_series"][source]
        assert {pydicom.dcmread(src / file).SeriesInstanceUID for file in files} == {scan.series}
        assert len(files) == (1 if scan is scans[-1] else 16)
    assert (len(folds), folds["a1"], len(set(folds.values()))) == (7, folds["a2"], 5)
    written = b"".join([*snapshot(out).values(), *snapshot(cache_folder()).values(), report.to_json().encode()])
    assert [own for own in (*SECRETS, scans[0].series) if own.encode() in written] == []
    assert map_back(out / "labels/final", out, out.with_name("back")).ok
    assert len(list(out.with_name("back").rglob("*.seg.nrrd"))) == 7


def test_ids_outlast_new_files_and_other_folders(src):
    drawn(src / "x", Scan("m"))
    before = ids_by_label(src)["x/RSm"]
    drawn(src / "x", Scan("a", "m"))
    for number, file in enumerate(sorted((src / "x").iterdir())):
        (src / str(number % 3)).mkdir(exist_ok=True)
        file.rename(src / ("" if file.name.startswith("RS") else str(number % 3)) / file.name)
    assert (ids_by_label(src)["RSm"], check(src).findings) == (before, ())


def test_a_second_check_reads_no_file(src, monkeypatch):
    file = drawn(src, Scan())
    from slicer_dataset_doctor.tables import cache_file

    monkeypatch.setattr(cache_file, "_SETTLED_NS", 0)
    monkeypatch.setattr(cache_file, "_has_change_time", lambda status: True)
    first = check(src).to_dict()
    with monkeypatch.context() as patch:
        patch.setattr(describing, "describe", None)
        patch.setattr("slicer_dataset_doctor.formats.reading.Folder.open", None)
        assert check(src).to_dict() == first
    Scan().save_contours(file, {"spleen": sphere()})
    assert "spleen" in check(src).to_text()


def test_the_frame_of_reference_pairs_what_the_series_does_not(src):
    drawn(src, Scan(), series=uid("gone"))
    Scan("pet", "a", "a", "PT").save(src)
    report = check(src)
    assert (report.findings, report.cases[0].id[:2]) == ((), "ct")
    assert "pairing" in [own["about"] for own in report.to_dict()["assumptions"]]


@pytest.mark.parametrize("kind", ["RTSTRUCT", "SEG"])
def test_an_absent_series_is_not_replaced_by_its_pet_or_by_another_patient(src, out, kind):
    drawn(src, Scan("pet", "a", "a", "PT"))
    drawn(src, Scan("other", "b", "a"))
    Scan().save_contours(src / "lost", LIVER) if kind == "RTSTRUCT" else Scan().save_segments(
        src / "lost", {"liver": ball()}
    )
    assert [(own.rule, own.file) for own in check(src).errors] == [("referenced-series-absent", "lost")]
    clean(src, out)
    assert len(list(out.glob("labels/final/*"))) == 2


def test_rivals_and_parts(src, out):
    drawn(src, Scan())
    Scan().save_contours(src / "second", {"liver": sphere(radius=3.2)})
    assert only(check(src), "ambiguous-pairing").asks_for_a_file
    assert clean(src, out, prefer="second").ok
    assert np.array_equal(load(next(out.glob("labels/final/*")))[0], ball(radius=3.2))
    Scan().save(parts := src.with_name("parts"))
    for value, name in enumerate(("liver", "spleen"), 1):
        Scan().save_segments(parts / name, {name: organs() == value})
    assert clean(parts, out := out.with_name("joined")).ok
    assert np.array_equal(load(next(out.glob("labels/final/*")))[0], organs())


def test_anonymous_patients_are_told_apart_by_their_studies(src, out):
    for name in "abc":
        drawn(src, Scan(name))
    for file in src.iterdir():
        tags = pydicom.dcmread(file)
        tags.PatientID, tags.PatientName = "ANON", "Anonymous"
        tags.save_as(file)
    clean(src, out)
    assert len({own["fold"] for own in load_json(out / "datalist.json")["training"]}) == 3


def test_lists_and_patterns_can_name_dicom_labels(src, out):
    for name in "ab":
        Scan(name).save(src / name / "ct")
        Scan(name).save_contours(src / name / "rs.dcm", LIVER)
        save(src / name / "ct.nii.gz", Scan(name).voxels)
    assert clean(src, out, images="*/ct.nii.gz", masks="*/rs.dcm").ok
    assert np.array_equal(cleaned_label(out, "a"), ball(radius=4.2))
    (src / "list.csv").write_text("image,label\na/ct,a/rs.dcm\nb/ct,b/rs.dcm\n")
    assert check(src / "list.csv").findings == ()
    (src / "list.csv").write_text("image,label\na/ct,b/rs.dcm\n")
    assert only(check(src / "list.csv"), "contours-off-slice").kind == "other-scan"
    assert check(src / "a/rs.dcm").cases[0].images == ("ct",)


@pytest.mark.parametrize(
    ("structures", "rule", "grade"),
    [
        ({"liver": sphere(heights=np.arange(3.4, 11))}, "contours-off-slice", "lossy"),
        ({"liver": sphere(radius=6.2, heights=[2, 3, 4, 5, 6, 8, 9, 10, 11, 12])}, "slices-skipped", "manual"),
        ({**LIVER, "couch": sphere((25, 25, 14), 3.2)}, "structure-outside-scan", "manual"),
        ({"liver": sphere((12, 14, 17))}, "structure-outside-scan", "lossy"),
        ({**LIVER, "cochlea": [circle((25.5, 25.5, 3), 0.4)]}, "structure-too-thin", "manual"),
        ({"liver": [*sphere(), circle((16, 14, 7), 3.3)]}, "contours-cross", "manual"),
    ],
)
def test_each_fault_has_a_place_and_a_cure(src, out, structures, rule, grade):
    drawn(src, Scan(), structures)
    finding = only(check(src), rule)
    assert (finding.file, finding.fix.grade, bool(finding.voxel and finding.ras)) == ("RSa", grade, True)
    assert clean(src, out).ok is (grade == "manual")
    if grade == "lossy":
        clean(src, out, allow_lossy=rule)
        assert [own["rule"] for own in load_json(out / "changes.json")["cases"][0]["fixes"]] == [rule]


def test_a_fractional_seg_needs_its_threshold_allowed(src, out):
    Scan().save(src)
    shares = ball(radius=5) * 127 + ball(radius=4) * 1 + ball(radius=3) * 127
    Scan().save_segments(src / "seg", {"liver": shares}, "FRACTIONAL")
    assert only(check(src), "segment-fractional").fix.voxels == (ball(radius=5) & ~ball(radius=3)).sum()
    assert not clean(src, out).ok
    assert clean(src, out, allow_lossy="segment-fractional").ok
    assert np.array_equal(load(next(out.glob("labels/final/*")))[0], ball(radius=4))


def test_a_missing_slice_is_one_finding_with_its_place(src):
    Scan().save(src)[6].unlink()
    Scan().save_contours(src / "RS", LIVER)
    [finding] = check(src).findings
    assert (finding.rule, "after slice 6 of 15" in finding.message) == ("unreadable-file", True)
    assert np.allclose(finding.ras, (AFFINE @ (15.5, 15.5, 6, 1))[:3], atol=1e-3)


@pytest.mark.parametrize("kind", ["RTSTRUCT", "SEG", "frames"])
@pytest.mark.parametrize("share", [0.5, 0.98])
def test_a_truncated_file_is_one_error_that_names_it(src, kind, share):
    drawn(src, Scan("b"))
    files = {"frames": Scan().save_multi_frame(src / "frames")}
    files[kind if kind == "SEG" else "RTSTRUCT"] = (
        Scan().save_segments(src / "SEG", {"liver": ball()})
        if kind == "SEG"
        else Scan().save_contours(src / "RS", LIVER)
    )
    data = files[kind].read_bytes()
    files[kind].write_bytes(data[: int(share * len(data))])
    assert [(own.rule, own.file) for own in check(src).errors] == [("unreadable-file", files[kind].name)]


def test_points_lines_and_empty_structures_are_named(src, out):
    others = {"iso": ("POINT", [[(5, 5, 5)]]), "wire": ("OPEN_PLANAR", [circle((9, 9, 3), 4)]), "Lens_L": []}
    drawn(src, Scan(), others | LIVER)
    report = check(src)
    assert [own.about for own in found(report, "structure-without-volume")] == [('"iso"',), ('"wire"',), ('"Lens_L"',)]
    clean(src, out)
    notes = load_json(out / "datalist.json")["datasetdoctor"]["classes"]
    assert [(own["name"], own["color"]) for own in notes] == [("liver", [1, 4 / 255, 0])]
    hidden = check(src, hide_names=True).to_json()
    assert [name for name in (*others, "liver", "RSa") if f'{name}\\"' in hidden or f'"{name}"' in hidden] == []


def planning_sets(folder):
    spellings = [
        ("Parotid_L", "Parotid_R"),
        ("Lt Parotid", "Rt Parotid"),
        ("Parotid left", "R_Parotid"),
        ("L parotid", "Parotid Rt"),
    ]
    for number, (left, right) in enumerate([spellings[0], *spellings]):
        body = {"BODY": [circle((16, 16, k), 15.2) for k in range(16)], f"ring {number}": [circle((2, 2, 30), 5)]}
        glands = {left: sphere((9, 14, 7)), right: sphere((22, 14, 7))}
        drawn(folder, Scan(f"p{number}", voxels=noise(number)), body | glands if number % 2 else glands | body)


def test_a_planning_set_from_its_names_to_a_copy(src, out):
    planning_sets(src)
    census = only(check(src, select="structure-names"), "structure-names")
    assert '"BODY" 5' in census.message and '"Parotid_L" 2' in census.message
    assert set(census.same) == {
        *(("Parotid_L", own) for own in ("Lt Parotid", "Parotid left", "L parotid")),
        *(("Parotid_R", own) for own in ("Rt Parotid", "R_Parotid", "Parotid Rt")),
    }
    wanted = "Parotid_L,Parotid_R"
    asked = [pair for own in found(check(src, keep=wanted), "keep-misses") for pair in own.same]
    assert set(asked) == set(census.same)
    drawn(glued := src.with_name("glued"), Scan("a"), {"Parotid_L": sphere()})
    drawn(glued, Scan("b"), {"LPAROTID": sphere()})
    assert found(check(glued, keep="Parotid_L"), "keep-misses")
    assert check(src, keep=wanted, same=census.same).findings == ()
    assert clean(src, out, keep=wanted, same=census.same).ok
    truth = ball((9, 14, 7), 4.2) + 2 * ball((22, 14, 7), 4.2)
    assert [np.array_equal(load(file)[0], truth) for file in out.glob("labels/final/*")] == [True] * 5
    with pytest.raises(DatasetDoctorError, match='no structure is called "Parotis_L". Did you mean'):
        check(src, keep="Parotis_L")


def edited(path, change):
    change(tags := pydicom.dcmread(path))
    save_dicom(path, tags)


def test_a_stale_series_uid_does_not_give_a_label_to_another_patient(src):
    Scan("a").save(src)
    drawn(src, Scan("b"), series=Scan("a").series)
    [case] = (own for own in check(src).cases if own.labels)
    assert pydicom.dcmread(src / case.images[0]).SeriesInstanceUID == Scan("b").series


def test_a_fused_mr_does_not_stand_in_for_the_absent_ct(src):
    fused = Scan("mr", "a", "other", "MR")
    fused.save(src)
    listing = pydicom.dcmread(fused.save_contours(src / "RS", LIVER)).ReferencedFrameOfReferenceSequence[0]
    edited(
        Scan().save_contours(src / "RS", LIVER), lambda tags: tags.ReferencedFrameOfReferenceSequence.append(listing)
    )
    assert [own.rule for own in check(src).errors] == ["referenced-series-absent"]


def test_slices_that_the_label_lists_and_the_scan_lacks(src):
    files = Scan().save(src)
    listed = [item(ReferencedSOPInstanceUID=pydicom.dcmread(file).SOPInstanceUID) for file in files]
    file = Scan().save_segments(src / "seg", {"liver": ball()})
    edited(file, lambda tags: tags.ReferencedSeriesSequence[0].update({"ReferencedInstanceSequence": listed}))
    assert check(src).findings == ()
    files[-1].unlink()
    assert only(check(src), "structure-outside-scan").kind == "slices-absent"


def test_seg_files_that_same_makes_one_structure_are_rivals(src):
    Scan().save(src)
    for name, radius in (("Tumor", 4), ("Tumour", 3)):
        Scan().save_segments(src / name, {name: ball(radius=radius)})
    assert only(check(src, same="Tumor=Tumour"), "ambiguous-pairing")


def test_a_damaged_structure_that_is_not_kept_costs_no_case(src):
    file = drawn(src, Scan(), LIVER | {"couch": [circle((9, 9, 3), 4)]})
    edited(file, lambda tags: tags.ROIContourSequence[1].ContourSequence[0].update({"ContourData": [1, 2, 3, 4]}))
    assert (only(check(src), "unreadable-file").kind, check(src, keep="liver").findings) == ("contours", ())


@pytest.mark.parametrize("names", ["LPAROTID RPAROTID", "ltlung rtlung", "parotidl parotidr", "Parotide_G Parotide_D"])
def test_sides_are_never_suggested_as_one(src, names):
    for number, name in enumerate(names.split() * 2):
        drawn(src, Scan(str(number)), {name: sphere()})
    assert [pair for own in check(src).findings for pair in own.same] == []


def test_a_list_of_series_keeps_a_patient_in_one_fold(src, out):
    rows = []
    for name in ("w", "x", "y", "z"):
        Scan(name, "1" if name in "wz" else name).save(src / name / "ct")
        save(src / f"{name}.nii.gz", organs())
        rows.append(f"{name}/ct,{name}.nii.gz")
    (src / "list.csv").write_text("\n".join(["image,label", *rows]))
    clean(src / "list.csv", out)
    folds = [own["fold"] for own in load_json(out / "datalist.json")["training"]]
    assert (folds[0] == folds[3], len(set(folds))) == (True, 3)
