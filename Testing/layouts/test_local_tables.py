"""Tables of classes and of channels that differ between the parts of a dataset."""

import pytest

from builders import cleaned_label, only, organs, save, save_json
from named_files import assumed, rules, taught, voxels, write
from slicer_dataset_doctor import check, clean

SITES = "mr:{A/images/p1,A/images/p2,B/images/p3} map:{A/labels/p1,A/labels/p2,B/labels/p3}"
GLOBS = {"images": "*/imagesTr/*", "masks": "*/labelsTr/*"}


@pytest.mark.parametrize(
    ("first", "second", "text"),
    [
        ("A/labels.txt", "B/labels.txt", "{} liver 255 0 0 255\n{} spleen 0 255 0 255"),
        ("A/labels/classes.json", "B/B_classes.json", '{{"liver": {}, "spleen": {}}}'),
        ("label_names.csv", "B/label_names.csv", "value,name\n{},liver\n{},spleen"),
    ],
)
def test_each_site_is_read_by_its_own_table(src, out, first, second, text):
    save(write(src, SITES) / "B/labels/p3.nii.gz", organs(2, 1))
    (src / first).write_text(text.format(1, 2))
    (src / second).write_text(text.format(2, 1))
    result = clean(src, out)
    assert ("label-name-conflict" in rules(result.source), result.source.to_dict()["passed_over"]) == (True, [])
    assert (cleaned_label(out, "p3") == cleaned_label(out, "p1")).all()
    assert "labels.ctbl" not in str(check(out))


def test_tables_that_give_a_value_two_names(src, out):
    (write(src, SITES) / "A/labels.txt").write_text("1 liver\n2 spleen")
    (src / "B/labels.txt").write_text("1 kidney\n2 spleen")
    result = clean(src, out)
    assert ("label-table-conflict" in rules(result.source), result.written) == (True, False)
    assert "labels.txt" not in check(src, hide_names=True).to_json()


@pytest.mark.parametrize("names", [("A/labels.txt", "B/labels.txt"), ("labels.txt",), ("docs/anatomy.ctbl",)])
def test_a_table_that_is_not_used_is_named(src, names):
    (write(src, SITES) / "docs").mkdir()
    for name in names:
        (src / name).write_text("1 liver\n2 spleen\n3 unused")
    report = check(src)
    assert (report.findings, [own["files"] for own in report.to_dict()["passed_over"]]) == ((), [list(names)])


def test_counts_of_voxels_are_no_tables(src):
    save_json(write(src, SITES) / "A/label_stats.json", {"liver": 120})
    save_json(src / "B/label_stats.json", {"liver": 97})
    assert check(src).findings == ()


def joined(src, second):
    write(src, "mr:{A/imagesTr/p1,A/imagesTr/p2,B/imagesTr/p3}_000{0,1} map:A/labelsTr/p{1,2} map:B/labelsTr/p3")
    for site, names in (("A", "T1 T2"), ("B", second)):
        save_json(src / site / "dataset.json", {"channel_names": dict(enumerate(names.split()))})
    return src


@pytest.mark.parametrize(("second", "first_file", "said"), [("T2 T1w", 1, 2), ("T1w T2", 0, 1), ("T1 fluid", 0, 2)])
def test_joined_datasets_get_one_order_of_channels(src, out, second, first_file, said):
    result = clean(joined(src, second), out, to="nnunet", **GLOBS)
    assert (result.source.findings, len(assumed(result, "channels"))) == ((), said)
    assert (taught(out)[0][0][0] == voxels("mr", f"B/imagesTr/p3_000{first_file}")).all()


@pytest.mark.parametrize("second", ["T1 FLAIR", "fluid T1"])
def test_joined_datasets_with_other_channels(src, second):
    assert only(check(joined(src, second), **GLOBS), "channels-differ").cases == ("B",)
