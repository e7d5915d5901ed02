"""Names, folders and columns that allow a wrong reading, each beside the sound data that looks like it."""

import shutil

import numpy as np
import pytest

from builders import AFFINE, cleaned_label, found, load, load_json, only, organs, run, save, save_json, scan
from named_files import assumed, rules, sides, table, taught, voxels, write
from slicer_dataset_doctor import DatasetDoctorError, check, clean


def listing(src, *entries, **more):
    def named(value):
        return (
            [named(own) for own in value] if isinstance(value, list) else f"{value}.nii.gz" if "/" in value else value
        )

    training = [{key: named(value) for key, value in entry.items()} for entry in entries]
    return save_json(src / "list.json", {"training": training, **more})


@pytest.mark.parametrize(
    ("image", "label"),
    [
        ("raw/c{}", "labels/c{}"),
        ("nifti/c{}_N4", "drawn/by_anna/c0{}_liver_v1"),
        ("site1/c{0}/c{0}_3_axial", "out/{0}"),
        ("a/c{0}_2021030{0}", "b/c{0}_JD"),
    ],
)
@pytest.mark.parametrize("shift", [(1, 2, 3, 0), (1, 2, 3, 4), (0, 1, 2, 4), (0, 1, 2, 3)])
def test_a_shifted_list_whatever_its_names(src, image, label, shift):
    write(src, " ".join(f"mr:{image.format(n)} map:{label.format(n)}" for n in range(5)))
    report = check(listing(src, *({"image": image.format(n), "label": label.format(m)} for n, m in enumerate(shift))))
    assert [(own.rule, *own.cases) for own in report.findings] == [
        ("label-mispaired", case.id) for n, case in enumerate(report.cases) if shift[n] != n
    ]


def test_names_without_numbers_and_numbers_without_meaning(src):
    write(src, "mr:a/{anna,ben,carl} map:b/{anna,ben,carl}_drawn mr:x/scan10# map:y/roi2#")
    rows = ("a/anna,b/anna_drawn", "a/ben,b/carl_drawn", "a/carl,b/ben_drawn")
    assert [own.cases for own in check(table(src / "1.csv", "image,label", *rows)).errors] == [("ben",), ("carl",)]
    rows = ("x/scan101,y/roi23", "x/scan102,y/roi21", "x/scan103,y/roi22")
    assert check(table(src / "2.csv", "image,label", *rows)).findings == ()


@pytest.mark.parametrize("wrong", ["pet/p", "spleen/p"])
def test_any_file_of_a_case_may_be_mispaired(src, wrong):
    write(src, "mr:{ct,pet}/p# large:liver/p# small:spleen/p#")
    rows = [f"ct/p{n},pet/p{n},liver/p{n},spleen/p{n}" for n in (1, 2, 3)]
    rows[2] = rows[2].replace(f"{wrong}3", f"{wrong}1")
    errors = found(check(table(src / "m.csv", "ct,pet,liver,spleen", *rows)), "label-mispaired")
    assert [("ct/p3" in own.message, own.file) for own in errors] == [(True, f"{wrong}1.nii.gz")]


@pytest.mark.parametrize(
    ("usual", "image", "label"),
    [
        ("mr:images/p1# map:labels/p1#", "images/CT_003", "labels/MR_003"),
        ("mr:p# map:p#_seg", "p7", "p7_followup_seg"),
        ("mr:p# map:p#_seg", "p7", "p7_recurrence_seg"),
        ("mr:p#_t2 map:p#_liver_seg", "p7_t2", "p7_spleen_seg"),
        ("mr:p#/t2 map:p#/seg", "p7/t2", "p7/flair_seg"),
        ("mr:{ben,carl} map:{ben,carl}_mask", "anna", "anna_postop_mask"),
    ],
)
def test_a_lone_loose_match_is_named_and_not_joined(src, out, usual, image, label):
    report = check(write(src, f"{usual} mr:{image} map:{label}"))
    assert [own.rule for own in report.findings] == ["missing-image", "missing-label"]
    assert (image in report.findings[0].message, label in report.findings[1].message) == (True, True)
    assert label not in str(check(src, hide_names=True))


@pytest.mark.parametrize(
    ("files", "guessed"),
    [
        ("mr:p#_pre map:p#_post", 3),
        ("mr:images/p# map:predictions/p#", 3),
        ("mr:images/CT_00# map:labels/MR_00#", 3),
        ("mr:p#  map:p#_seg mr:p7 map:p7_seg_anna mr:p8 map:p8_corrected_seg", 2),
        ("mr:images/p# map:labels/p00#", 0),
        ("mr:p#_ct map:p#_liver_mask", 0),
        ("mr:p#/3_Axial map:p#/drawing", 0),
    ],
)
def test_a_pair_that_no_name_proves_is_said_to_be_so(src, files, guessed):
    report = check(write(src, files))
    ids = [case.id for case in report.cases if case.pairing_guessed]
    assert (report.findings, len(ids)) == ((), guessed)
    assert [own["cases"] for own in assumed(report, "pairing") if own["cases"]] == [ids] * bool(ids)
    assert not guessed or f"of {guessed} such pairs, the label follows its scan's edges" in " ".join(
        str(report).split()
    )


def test_patterns_state_the_pairs(src):
    report = check(write(src, "mr:p#_pre map:p#_post"), images="*_pre.nii.gz", masks="*_post.nii.gz")
    assert [own["about"] for own in report.to_dict()["assumptions"]] == ["modality"]


@pytest.mark.parametrize("heads", ["auto_seg,reference", "label,second", "nnunet,expert", "mask_anna,mask_ben"])
def test_a_column_of_masks_is_never_a_channel(src, out, heads):
    write(src, "mr:s/p# rater:a/p# large:b/p#")
    manifest = table(src / "m.csv", f"image,{heads}", "s/p#,a/p#,b/p#")
    result = clean(manifest, out, to="nnunet", allow_lossy="segments-overlap")
    finding = only(result.source, "ambiguous-pairing")
    meant = heads.partition(",")[2]
    assert (result.written, len(finding.cases), f'--prefer "{meant}"' in finding.fix.summary) == (False, 3, True)
    assert run("clean", src, out, "--prefer", meant).exit_code == 0
    assert [(len(channels), (label == organs(1, 0)).all()) for channels, label in taught(out)] == [(1, True)] * 3
    assert list(load_json(out / "datalist.json")["labels"].values()) == ["background", "label_1"]


def test_a_row_with_only_the_rival_column_is_not_trained_on(src, out):
    write(src, "mr:s/p{1,2,3,4} rater:a/p{1,2,3,4} large:b/p#")
    table(src / "m.csv", "image,auto_seg,reference", "s/p#,a/p#,b/p#", "s/p4,a/p4,")
    assert not clean(src, out).written
    assert (clean(src, out, prefer="reference").ok, len(taught(out))) == (True, 3)


def test_columns_of_scans_are_channels_and_columns_of_organs_structures(src, out):
    write(src, "mr:{a,b}/p# large:c/p# small:d/p#")
    result = clean(table(src / "m.csv", "liver,early,late,spleen", "c/p#,a/p#,b/p#,d/p#"), out, to="nnunet")
    assert (result.source.findings, "liver and spleen" in assumed(result, "roles")[0]["message"]) == ((), True)
    assert [(len(channels), (label == organs()).all()) for channels, label in taught(out)] == [(2, True)] * 3


def test_rival_keys_of_a_datalist(src):
    write(src, "mr:s/p# rater:a/p# large:b/p#")
    path = listing(src, *({"image": f"s/p{n}", "seg": f"a/p{n}", "gt": f"b/p{n}"} for n in (1, 2, 3)))
    assert "ambiguous-pairing" in rules(check(path))
    assert check(path, prefer="gt").cases[0].labels == ("b/p1.nii.gz",)


def test_a_listed_mask_is_no_channel_unless_it_is_meant(src, out, tmp_path):
    write(src, "mr:s/p# large:body/p# core:b/p#")
    path = listing(src, *({"image": [f"s/p{n}", f"body/p{n}"], "label": f"b/p{n}"} for n in (1, 2, 3)))
    assert len(only(check(path), "mask-as-channel").cases) == 3
    assert not clean(path, out, to="nnunet").written
    assert clean(path, out, channel="scan=s/*").ok
    assert clean(path, tmp_path / "meant", to="nnunet", ignore="mask-as-channel").ok
    assert check(tmp_path / "meant").findings == ()


@pytest.mark.parametrize("odd", ["t1,t2_flair", "T1w,T2_FLAIR", "mr_t1,mr_t2f"])
def test_channels_get_one_order_however_they_are_spelt(src, out, odd):
    write(src, f"mr:p#/p#_{{t1,flair}} map:p{{1,2,3,7}}/@_seg mr:p7/p7_{{{odd}}}")
    assert clean(src, out, to="nnunet").source.findings == ()
    assert (taught(out)[3][0][0] == voxels("mr", f"p7/p7_{odd.split(',')[1]}")).all()


@pytest.mark.parametrize(
    ("usual", "odd", "errors"),
    [
        (("arterial", "venous"), ("venous", "arterial"), 1),
        (("ct_early", "ct_late"), ("ct_late", "ct_early"), 1),
        (("t1", "t1_post"), ("t1_post", "t1"), 1),
        (("t1", "flair"), ("darkfluid", "t1"), 1),
        (("t1", "flair"), ("t1", "darkfluid"), 0),
    ],
)
def test_the_order_of_listed_channels(src, usual, odd, errors):
    entries = [
        {"image": [f"p{n}/{name}" for name in (odd if n == 3 else usual)], "label": f"p{n}/seg"} for n in range(4)
    ]
    write(src, " ".join(f"mr:{own['image'][0]} mr:{own['image'][1]} map:{own['label']}" for own in entries))
    assert [own.rule for own in check(listing(src, *entries)).findings] == ["channels-differ"] * errors


def test_channel_gives_the_order_and_the_names(src, out):
    write(src, "mr:p#/{t1,t2,flair} map:p#/seg")
    assert run("clean", src, out, "--to", "nnunet", "--channel", "T2=*/t2.*", "--channel", "T1=*/t1.*").exit_code == 0
    assert load_json(out / "dataset.json")["channel_names"] == {"0": "T2", "1": "T1"}
    assert (taught(out)[0][0][0] == voxels("mr", "p1/t2")).all()
    assert load_json(out / "changes.json")["passed_over"][0]["files"][0] == "p1/flair.nii.gz"


def test_channels_and_structures_from_folders_of_any_name(src, out):
    write(src, "mr:{x,y}/#a large:u/v/drawn# small:w/{1,2}_b")
    options = {"channel": ["b=y/*a.nii.gz", "a=x/*a.nii.gz"], "structure": {"liver": "u/v/drawn*", "spleen": "w/*_b*"}}
    assert clean(src, out, to="nnunet", **options).ok
    assert [label.max() for _, label in taught(out)] == [2, 2, 1]
    assert (taught(out)[2][0][0] == voxels("mr", "y/3a")).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"channel": "t1"}, "NAME=GLOB"),
        ({"channel": ["a=*t1*", "a=*t2*"]}, "twice"),
        ({"channel": ["a=*t1*", "b=*t*"]}, "matches both"),
        ({"channel": "a=*t1*", "images": "*/t1*"}, "not both"),
        ({"structure": "liver=nothing*"}, "matches no"),
        ({"structure": {"liver": 3}}, "text"),
        ({"prefer": "nothing"}, "matches no"),
        ({"split_column": "nothing"}, "no column"),
    ],
)
def test_choices_that_cannot_be_meant(src, options, words):
    with pytest.raises(DatasetDoctorError, match=words):
        check(write(src, "mr:p#/{t1,t2} map:p#/seg"), **options)


def bids(subjects, **suffixes):
    drawn = (
        f"{kind}:derivatives/labels/sub-{subjects}/anat/sub-{subjects}_T2w_{own}" for kind, own in suffixes.items()
    )
    return f"mr:sub-{subjects}/anat/sub-{subjects}_T2w {' '.join(drawn)} "


def test_each_bids_suffix_is_a_structure(src, out, tmp_path):
    write(src, bids("#", large="seg-manual", small="lesion-manual") + bids("9", core="labels-disc-manual"))
    assert [(own.rule, own.about) for own in check(src).findings] == [
        ("class-undrawn", ("disc",)),
        ("class-undrawn", ("lesion", "seg")),
    ]
    assert clean(src, out, structure=["cord=*_seg-manual*", "lesion=*_lesion-manual*"]).ok
    assert [(label == organs()).all() for _, label in taught(out)] == [True] * 3
    assert [own.about for own in check(src, prefer="*_seg-manual*").findings] == [("disc",), ("seg",)]
    assert clean(src, tmp_path / "cord", prefer="*_seg-manual*", out_labels="seg=1,disc=2").ok
    assert [(label == organs(1, 0)).all() for _, label in taught(tmp_path / "cord")] == [True] * 3 + [False]


def test_one_subject_with_another_suffix(src, out):
    write(src, bids("#", large="seg-manual") + bids("8", large="seg") + bids("9", core="labels-disc-manual"))
    assert [(own.rule, *own.cases) for own in check(src).errors] == [("ambiguous-layout", "sub-9_T2w")]
    assert clean(src, out).left_out == ("sub-9_T2w",)
    assert check(src, prefer=["*_seg*", "*disc*"]).ok


def test_masks_of_two_organs_are_not_one_class(src):
    write(src, "mr:p{1,2,3,4} large:p{1,2}_liver_seg small:p{3,4}_spleen_seg")
    assert len(only(check(src), "ambiguous-layout").cases) == 4
    classes = check(src, structure=["liver=*liver*", "spleen=*spleen*"]).to_dict()["classes"]
    assert [own["name"] for own in classes] == ["liver", "spleen"]


def test_a_case_may_have_one_of_the_masks(src, out):
    result = clean(write(src, "mr:p# large:p{1,2}_liver_mask small:p#_spleen_mask"), out)
    assert only(result.source, "class-undrawn").cases == ("p3",)
    assert (cleaned_label(out, "p3") == organs(0, 2)).all()


@pytest.mark.parametrize(
    "names", [("task01_seg01", "task01_seg02"), ("anna_mask", "ben_mask"), ("liver_AB", "liver_CD")]
)
def test_two_real_raters_are_rivals_and_their_organs_are_not(real_data, src, out, names):
    drawn = [load(path)[0] for path in sorted(real_data.glob("two-raters/*/*/segmentations/Brainstem.nrrd"))]
    box = tuple(slice(axis.min() - 4, axis.max() + 5) for axis in np.nonzero(drawn[0]))
    for n in (1, 2):
        save(src / f"case{n}/image.nii.gz", np.random.default_rng(n).integers(1, 999, drawn[0][box].shape, np.int16))
        for name, mask in zip(names, drawn):
            save(src / f"case{n}/{name}.nii.gz", mask[box])
    result = clean(src, out, allow_lossy="segments-overlap")
    assert ("90% overlap" in only(result.source, "ambiguous-pairing").message, result.written) == (True, False)
    assert rules(check(src, structure=[f"{name}=*{name}*" for name in names])) == ["segments-overlap"]
    assert clean(src, out, prefer=f"*{names[1]}*").ok
    assert np.array_equal(cleaned_label(out, "case1") > 0, drawn[1][box] > 0)


@pytest.mark.parametrize("files", ["large:p#/wt_mask core:p#/et_mask", "large:p#/gtv_mask rater:p#/ctv_mask"])
def test_structures_that_overlap_are_no_rivals(src, files):
    assert rules(check(write(src, f"mr:p#/t1 {files}"))) == ["segments-overlap"]


def test_rivals_in_one_case_make_no_class_for_the_others(src, out):
    write(src, "mr:p{1,2,3,4}/t1 large:p#/liver small:p#/spleen rater:p4/{anna,ben}_mask")
    assert clean(src, out).left_out == ("p4",)
    assert list(load_json(out / "datalist.json")["labels"].values()) == ["background", "liver", "spleen"]
    assert "p4" in check(src).to_html()


@pytest.mark.parametrize(
    "rows",
    [
        ("participant_id,scan,mask,age", "sub-#,sub-#_T2w.nii.gz,sub-#_T2w_seg.nii.gz,5#"),
        ("subject,source,converted", "sub-#,/export/#/series,sub-#/anat/sub-#_T2w"),
        ("subject,first,second", "sub-#,sub-#/anat/sub-#_T2w,sub-#/anat/sub-#_T2w"),
    ],
)
def test_a_table_of_metadata_is_no_manifest(src, out, rows):
    table(write(src, bids("#", large="seg")) / "overview.csv", *rows)
    result = clean(src, out)
    assert (result.source.layout, result.source.findings, "overview.csv" in str(result)) == ("BIDS", (), True)


@pytest.mark.parametrize(
    ("head", "train", "test"),
    [
        ("train_test_split", "train", "test"),
        ("Gruppe", "Training set", "Hold-out"),
        ("group", "TRAIN", "TEST"),
        ("is_test", "0", "1"),
        ("train", "TRUE", "FALSE"),
        ("test", "", "x"),
    ],
)
@pytest.mark.parametrize("form", ["manifest", "side table", "datalist"])
def test_a_column_of_splits_is_known_by_its_values(src, out, form, head, train, test):
    write(src, "mr:images/p{1,2,3,4} map:labels/p{1,2,3,4}")
    rows = [(n, test if n == 4 else train) for n in (1, 2, 3, 4)]
    if form == "manifest":
        table(src / "m.csv", f"image,label,{head},scanner", *(f"images/p{n},labels/p{n},{own},GE" for n, own in rows))
    elif form == "side table":
        table(src / "m.csv", f"name,{head},scanner", *(f"p{n},{own},GE" for n, own in rows))
    else:
        listing(
            src, *({"image": f"images/p{n}", "label": f"labels/p{n}", head: own, "scanner": "GE"} for n, own in rows)
        )
    result = clean(src, out)
    assert [id for id, side in sides(out).items() if side == "test"] == ["p4"]
    for said in (str(result), result.to_json(), (out / "changes.json").read_text(), str(result.source)):
        assert "not used: scanner" in said
    assert {case.split.value for case in check(src, split_column="none").cases} == {"training"}


@pytest.mark.parametrize(
    "column", ["phase arterial venous venous", "rater TS TS TS", "name test_1 test_2 test_3", "valid 1 1 0"]
)
def test_other_columns_hold_no_splits(src, column):
    head, *cells = column.split()
    rows = (f"i/p{n},l/p{n},{cell}" for n, cell in enumerate(cells, 1))
    report = check(table(write(src, "mr:i/p# map:l/p#") / "m.csv", f"image,label,{head}", *rows))
    assert (report.findings, {case.split.value for case in report.cases}) == ((), {"training"})
    assert head in assumed(report, "unused")[0]["message"]


@pytest.mark.parametrize(
    ("column", "unclear"),
    [
        ("Gruppe Lernen Lernen Test", ("p1", "p2")),
        ("use train train excluded", ("p3",)),
        ("is_test 0 1E+00 ?", ("p3",)),
    ],
)
def test_another_word_among_the_splits_is_a_question(src, column, unclear):
    head, *cells = column.split()
    rows = (f"i/p{n},l/p{n},{cell}" for n, cell in enumerate(cells, 1))
    report = check(table(write(src, "mr:i/p# map:l/p#") / "m.csv", f"image,label,{head}", *rows))
    assert only(report, "ambiguous-layout").cases == unclear


def test_two_columns_of_splits_are_a_question_and_a_column_for_each_fold_is_none(src, out):
    write(src, "mr:i/p# map:l/p#")
    rows = ("i/p1,l/p1,train,train", "i/p2,l/p2,train,test", "i/p3,l/p3,test,train")
    table(src / "m.csv", "image,label,old,new", *rows)
    assert only(check(src), "ambiguous-layout").cases == clean(src, out, dry_run=True).left_out == ("p2", "p3")
    assert [case.split.value for case in check(src, split_column="new").cases] == ["training", "test", "training"]
    table(src / "m.csv", "image,label,cv0,cv1", "i/p1,l/p1,val,train", "i/p2,l/p2,train,val", "i/p3,l/p3,test,test")
    assert (clean(src, out).ok, sides(out)) == (True, {"p1": 0, "p2": 1, "p3": "test"})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("test.txt", "case_3\n"),
        ("splits/test_ids.csv", "id\n3\n"),
        ("split.json", '{"train": ["case_1", "case_2"], "test": ["case_3"]}'),
        ("info.tsv", "file\tuse\nimagesTr/case_1.nii.gz\ttrain\nimagesTr/case_3.nii.gz\ttest"),
    ],
)
@pytest.mark.parametrize("options", [{}, {"images": "imagesTr", "masks": "labelsTr"}])
def test_splits_beside_the_folders(src, name, text, options):
    write(src, "mr:imagesTr/case_# map:labelsTr/case_#")
    (src / name).parent.mkdir(exist_ok=True)
    (src / name).write_text(text)
    report = check(src, **options)
    assert (report.findings, [case.split.value for case in report.cases]) == ((), ["training", "training", "test"])


@pytest.mark.parametrize(
    "case", ["P_00#/{a,b}", "{anna,ben,carl}/visit_{1,2}", "p#/{pre,post}/x", "p#_{T1,T2}", "p#_2021-0{1,2}-05"]
)
def test_one_patient_stays_in_one_fold(src, out, tmp_path, case):
    result = clean(write(src, f"mr:{case}_image map:{case}_mask"), out)
    folds = list(sides(out).values())
    assert (folds[::2], len(set(folds)), len(assumed(result, "patients"))) == (folds[1::2], 3, 1)
    clean(src, tmp_path / "apart", group_by="(.+)")
    assert len(set(sides(tmp_path / "apart").values())) == 5


def test_a_column_of_patients(src, out):
    write(src, "mr:i/{a,b}# map:l/{a,b}#")
    clean(table(src / "m.csv", "image,label,Patient No.", "i/a#,l/a#,#", "i/b#,l/b#,#"), out)
    assert [sides(out)[f"a{n}"] for n in (1, 2, 3)] == [sides(out)[f"b{n}"] for n in (1, 2, 3)]


def test_real_ct_and_mr_of_one_patient(real_data, src, out):
    for patient in ("P_001", "P_002"):
        shutil.copytree(real_data / "ibsi/nifti/STS_002", src / patient, ignore=shutil.ignore_patterns("PET*"))
    result = clean(src, out, to="nnunet")
    assert "2 are CT" in found(result.source, "modalities-mixed")[0].message
    assert [case.group for case in result.source.cases] == ["P_001", "P_001", "P_002", "P_002"]
    assert load_json(out / "dataset.json")["channel_names"] == {"0": "other"}
    for options in ({"modality": "other"}, {"images": "*/MR_T1_image*", "masks": "*/MR_T1_mask*"}):
        assert found(check(src, **options), "modalities-mixed") == []


def test_mr_among_scans_that_are_declared_ct(real_data, src):
    ct, mr = (load(real_data / f"totalsegmentator/example_{name}_sm.nii.gz")[0] for name in ("ct", "mr"))
    for n, array in enumerate([ct, ct[::-1], ct[:, ::-1], mr, mr[::-1]]):
        save(src / f"imagesTr/amos_{n}.nii.gz", array, AFFINE)
    save_json(src / "dataset.json", {"modality": {"0": "CT"}})
    report = check(src)
    assert (found(report, "modalities-mixed")[0].cases, report.to_dict()["modality"]) == (("amos_3", "amos_4"), "other")


def test_scans_called_ct_are_not_declared_mr(src):
    save(write(src, "map:p1_seg") / "p1_ct.nii.gz", scan())
    assert check(src).to_dict()["modality"] == "other"
