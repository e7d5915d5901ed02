"""Other names for the usual classes are a question, and --same answers it."""

import numpy as np
import pytest

from builders import ball, cleaned_label, load, load_json, only, run, save, save_segmentation, scan, snapshot
from meanings import FOURTH, LARGE, SMALL, THIRD, assert_holds, assumed, drawn, names, painted, suggested
from slicer_dataset_doctor import DatasetDoctorError, check, clean

HIPPOCAMPUS = ("Hippocampus anterior", "Hippocampus posterior")


def two(first="liver", second="spleen", values=(1, 2)):
    return [(first, values[0], LARGE), (second, values[1], SMALL)]


@pytest.mark.parametrize("values", [(1, 2), (2, 1), (3, 4)])
@pytest.mark.parametrize(
    ("usual", "own"),
    [
        (HIPPOCAMPUS, ("Hippocampus ant", "Hippocampus post")),
        (HIPPOCAMPUS, ("ant_hippo", "post_hippo")),
        (("liver", "spleen"), ("Leber", "Milz")),
        (("liver", "spleen"), ("肝臓", "脾臓")),
        (("left ventricle", "right ventricle"), ("LV", "RV")),
        (("kidney left", "kidney right"), ("Niere, li", "Niere, re")),
    ],
)
def test_a_case_with_only_its_own_names(src, out, usual, own, values):
    drawn(src, *[two(*usual)] * 4, two(*own, values))
    finding = only(check(src), "label-name-conflict")
    assert (finding.cases, finding.fix.grade, finding.same) == (("case_4",), "manual", tuple(zip(usual, own)))
    result = clean(src, out.with_name("unanswered"), allow_lossy="label-name-conflict")
    assert (result.left_out, names(result.out)) == (("case_4",), list(usual))
    flags = [word for value in suggested(finding.fix.summary, "--same") for word in ("--same", value)]
    assert run("clean", src, out, *flags).exit_code == 0
    assert_holds(out, "case_4", **dict(zip(usual, (LARGE, SMALL))))
    assert clean(src, out.with_name("apart"), labels=[*usual, *own]).left_out == ()


@pytest.mark.parametrize("options", [{}, {"labels": "liver,spleen"}])
@pytest.mark.parametrize("own", ["Milz", "spl"])
def test_one_other_name_beside_a_usual_one(src, out, own, options):
    drawn(src, *[two()] * 4, two("liver", own))
    assert only(check(src, **options), "label-name-conflict").same == (("spleen", own),)
    assert clean(src, out, allow_lossy="label-out-of-range", **options).left_out == ("case_4",)


def test_two_sites_of_equal_size(src):
    report = check(drawn(src, *[two()] * 3, *[two("Leber", "Milz")] * 3))
    assert [finding.same for finding in report.findings] == [(("liver", "Leber"), ("spleen", "Milz"))] * 3


def test_mask_files_in_another_language(src, out):
    for n, own in enumerate([("liver", "spleen")] * 3 + [("foie", "rate")]):
        save(src / f"p{n}/ct.nii.gz", scan(n))
        for name, mask in zip(own, (LARGE, SMALL)):
            save(src / f"p{n}/segmentations/{name}.nii.gz", mask.astype(np.uint8))
    assert clean(src, out, same=only(check(src), "label-name-conflict").same).ok
    assert_holds(out, "p3", liver=LARGE, spleen=SMALL)


@pytest.mark.parametrize(
    "case",
    [
        [*two(), ("cyst", 3, THIRD)],
        [("liver", 1, LARGE), ("cyst", 2, THIRD)],
        [("liver", 1, LARGE), ("cyst", 3, SMALL)],
        [("liver", 1, LARGE), ("spleen", 2, np.zeros_like(SMALL)), ("spl", 3, SMALL)],
        [("aorta", 1, ball((4, 4, 3), 2)), ("kidney", 2, ball((4, 27, 12), 2))],
        [("kidney", 3, LARGE)],
    ],
)
def test_a_rare_class_and_a_case_with_other_structures_are_no_question(src, out, case):
    assert clean(drawn(src, *[two()] * 4, case), out).ok
    assert_holds(out, "case_4", **{name: mask for name, _, mask in case if mask.any()})


def test_keeping_them_apart_is_an_assumption(src):
    [assumption] = assumed(check(drawn(src, *[two()] * 4, [("aorta", 1, ball((4, 4, 3), 2))])), "names")
    assert assumption["cases"] == ["case_4"] and "--same" in assumption["override"]


@pytest.mark.parametrize(
    "own", ["kidney right", "kidney R", "Niere re", "rein droit", "nerka prawa", "右腎", "vese jobb"]
)
def test_left_is_never_offered_for_right(src, own):
    report = check(drawn(src, *[[("kidney left", 1, LARGE)]] * 4, [(own, 1, LARGE)]))
    assert not any(finding.same or (finding.edit and finding.fix.grade != "safe") for finding in report.findings)


def test_the_l_of_a_word_with_an_accent_is_no_side(src):
    drawn(src, two("Läsion"), two("Läsion"), two("Rötung"))
    assert check(src, same="Läsion=Rötung").findings == ()


def test_where_no_name_is_usual_none_is_asked_about(real_data):
    assert not any(finding.same for finding in check(real_data / "slicerrt").findings)


def test_real_anatomy_tells_which_name_is_which(real_data, src, out):
    for n, path in enumerate(sorted((real_data / "hippocampus/images").glob("*.nii.gz"))[:10]):
        label, affine = load(real_data / "hippocampus/labels" / path.name)
        own = [("Schwanz", 1, label == 2), ("Kopf", 2, label == 1)]
        usual = [(name, value, label == value) for value, name in enumerate(HIPPOCAMPUS, 1)]
        save(src / f"c{n}.nii.gz", *load(path))
        save_segmentation(src / f"c{n}.seg.nrrd", own if n == 9 else usual, affine)
    [finding] = check(src).errors
    assert dict(finding.same) == dict(zip(HIPPOCAMPUS, ("Kopf", "Schwanz")))
    clean(src, out, same=finding.same)
    assert (cleaned_label(out, "c9") == label).all()


def test_real_organs_of_another_kind_stay_apart(real_data, src, out):
    folder = real_data / "totalsegmentator"
    for n, organs in enumerate([("liver", "spleen")] * 4 + [("gallbladder", "aorta")]):
        image, affine = load(folder / "example_ct_sm.nii.gz")
        save(src / f"c{n}.nii.gz", image + n, affine)
        segments = [(own, v, load(folder / f"example_seg_fast/{own}.nii.gz")[0]) for v, own in enumerate(organs, 1)]
        save_segmentation(src / f"c{n}.seg.nrrd", segments, affine)
    assert clean(src, out).left_out == ()


@pytest.mark.parametrize(
    "same",
    [
        "liver=Leber,spleen=Milz",
        " Liver = leber; spleen=MILZ,",
        ["liver=Leber", "spleen=Milz"],
        {"liver": "Leber", "spleen": ["Milz"]},
        [("liver", "Leber"), ("spleen", "Milz")],
        "liver=hepar,hepar=Leber,spleen=Milz",
    ],
)
def test_forms_of_same(src, same):
    report = check(drawn(src, two(), two("Leber", "Milz")), same=same)
    assert (report.findings, [own["name"] for own in report.to_dict()["classes"]]) == ((), ["liver", "spleen"])


@pytest.mark.parametrize("toml", ['same = "liver=Leber,liver=foie"', '[same]\nliver = ["Leber", "foie"]'])
def test_the_flag_adds_to_the_settings_file(src, toml):
    (drawn(src, two(), two("Leber", "Milz")) / "datasetdoctor.toml").write_text(toml)
    report = check(src, same="spleen=Milz")
    assert report.findings == () and '"foie"' in assumed(report, "names")[0]["message"]


@pytest.mark.parametrize(
    ("same", "words"),
    [
        ("liver", "should look like"),
        ("liver=", "should look like"),
        ("a=b=c", "should look like"),
        (7, "should look like"),
        ({"liver": None}, "should look like"),
        ("liver=Lebr", 'called "Lebr"'),
        ("liver=Leber,spleen=leber", "two classes"),
        ("background=Leber", "background"),
        ("kidney_left=kidney_right", "one side"),
    ],
)
def test_what_same_refuses(src, same, words):
    with pytest.raises(DatasetDoctorError, match=f"--same.*{words}"):
        check(drawn(src, two(), two("Leber", "Milz")), same=same)


@pytest.mark.parametrize(
    ("case", "options", "name"),
    [
        (two("kidney_left", "kidney_right"), {"same": "kidney=kidney_left,kidney=kidney_right"}, "kidney"),
        (painted(1, 2), {"labels": "tumor,lesion", "same": "lesion=tumor"}, "lesion"),
        (painted(3, 4), {"same": "3=4"}, "label_3"),
        (two("a", "b"), {"same": "a=b,b=a"}, None),
    ],
)
def test_joining_two_classes_of_one_file(src, out, case, options, name):
    assert clean(drawn(src, case, case), out, **options).ok
    assert_holds(out, "case_0", **{name or names(out)[0]: LARGE | SMALL})


@pytest.mark.parametrize("hidden", [False, True])
def test_a_plan_and_a_later_output_keep_it(src, out, tmp_path, hidden):
    drawn(src, two(), two(), two("Leber", "Milz", (2, 1)))
    options = {"same": "liver=Leber,spleen=Milz", "hide_names": hidden}
    assert clean(src, out, save_plan=tmp_path / "plan.json", **options).ok
    assert snapshot(clean(src, tmp_path / "planned", plan=tmp_path / "plan.json").out) == snapshot(out)
    assert clean(src, tmp_path / "both", plan=tmp_path / "plan.json", **options).ok
    with pytest.raises(DatasetDoctorError, match="another --same"):
        clean(src, tmp_path / "other", plan=tmp_path / "plan.json", same="liver=spleen")
    later = clean(
        drawn(tmp_path / "new", two("Leber", "Milz", (2, 1))), tmp_path / "later", like=out, hide_names=hidden
    )
    assert names(later.out) == names(out)
    assert (load(next((later.out / "labels/final").iterdir()))[0] == painted(1, 2)).all()
    texts = [str(later).encode(), (tmp_path / "plan.json").read_bytes(), *snapshot(later.out).values()]
    assert any(b"Leber" in text or b"liver" in text for text in texts) != hidden


@pytest.mark.parametrize("hidden", [False, True])
def test_a_later_batch_under_other_names(src, out, tmp_path, hidden):
    clean(drawn(src, two(*HIPPOCAMPUS)), out, hide_names=hidden)
    new = drawn(tmp_path / "new", two("Hippocampus ant", "Hippocampus post", (2, 1)))
    with pytest.raises(DatasetDoctorError, match="--like") as raised:
        clean(new, tmp_path / "later", like=out, hide_names=hidden)
    later = clean(new, tmp_path / "later", like=out, hide_names=hidden, same=suggested(raised.value, "--same"))
    assert names(later.out) == names(out)
    assert (load(next((later.out / "labels/final").iterdir()))[0] == painted(1, 2)).all()


def test_under_hidden_names_the_suggestions_work_one_after_the_other(src, out):
    drawn(src, two("Leber", "Milz", (2, 1)), two(), two(), two(), two("foie", "rate"), [*two(), ("cyst", 3, FOURTH)])
    same = []
    while errors := [own for own in check(src, hide_names=True, same=same).errors if own.same]:
        assert "liver" not in str(errors) and len(same) < 2
        same += suggested(errors[0].fix.summary, "--same")
    assert clean(src, out, hide_names=True, same=same).ok
    assert all((cleaned_label(out, id) == painted(1, 2)).all() for id in ("case_001", "case_005"))
    assert load_json(out.with_name("out.key.json"))["classes"]["liver"] == names(out)[0]
