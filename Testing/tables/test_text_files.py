"""A file as people really save or type it gives the same result as a clean one."""

import json

import pytest

from builders import cleaned_label, entries, load_json, organs, pairs, save, scan
from slicer_dataset_doctor import DatasetDoctorError, check, clean
from slicer_dataset_doctor.api.option_values import labels

SAVINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without bom": lambda text: text.encode("utf-16-le"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
}
savings = pytest.mark.parametrize("saved", SAVINGS.values(), ids=SAVINGS)


@savings
@pytest.mark.parametrize(
    "text",
    [
        '{"0": "background", "1": "liver", "2": "Läsion"}',
        '{"background": 0, "liver": "1", "Läsion": 2.0}',
        '{"Labels": {"1": "liver", "2": "Läsion",}}',
        '["background", "liver", "Läsion"]',
        '[{"name": "liver", "id": 1}, {"name": "Läsion", "id": 2}]',
        "1,liver\n2,Läsion\n",
        "1E+00,liver\n2.00E+00,Läsion\n",
        "liver;1\n\n;\nLäsion;2,0\n",
        "My classes, 2026\n\nNAME;Value\nliver;1\nLäsion;2\n",
        'sep=|\nid|label\n"1"|" liver "\n2|Läsion',
        "index\tname\n1\tliver\n2\tLäsion\n",
        "LabelValue,Name,Color_R,Color_G,Color_B,Color_A\n1,liver,1,2,3,255\n2,Läsion,4,5,6,255\n",
        "# Color table file\n0 background 0 0 0 0\n1 liver 1 2 3 255\n2\tLäsion\t4\t5\t6\t255\n",
        '# ITK-SnAP Label Description File\n 0 0 0 0 0 0 0 "Clear Label"\n'
        ' 1 255 0 0 1 1 1 "liver"\n 2 0 9 0 1 1 1 "Läsion"',
        "1 liver\n2: Läsion\n",
    ],
)
def test_label_tables(tmp_path, text, saved):
    (tmp_path / "table.txt").write_bytes(saved(text))
    assert [(entry.name, entry.stored) for entry in labels(tmp_path / "table.txt").classes] == [
        ("liver", 1),
        ("Läsion", 2),
    ]


@pytest.mark.parametrize(
    "typed",
    [
        "liver=1,left kidney=2",
        " liver = 1; left kidney=2,",
        "1=liver,2=left kidney",
        "background=0,liver=1,left kidney=2",
        "liver,left kidney",
        {"liver": 1, "left kidney": 2},
        {1: "liver", 2: "left kidney"},
        ["liver", "left kidney"],
    ],
)
def test_typed_labels(typed):
    assert [(entry.name, entry.stored) for entry in labels(typed).classes] == [("liver", 1), ("left kidney", 2)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("value,name\n1,liver\ntwo,spleen\n", "line 3"),
        ("value,name\n#REF!,liver\n2,spleen\n", "line 2"),
        ('[{"id": 1, "value": 2}, {"id": 2, "name": "liver", "value": 1}]', "label 1"),
        ("id,name,value\n1,liver,2\n2,spleen,n/a\n", "line 3"),
        ('{"liver": 1.5}', "not a whole number"),
        ('{"liver": 1, "background": 2}', "background is 0"),
        ("1,liver\n2,liver", "two values"),
        ("", "no class"),
    ],
)
def test_label_tables_that_cannot_be_meant(tmp_path, text, words):
    (tmp_path / "table.csv").write_text(text)
    with pytest.raises(DatasetDoctorError, match=f"table.csv.*{words}"):
        labels(tmp_path / "table.csv")


@savings
def test_datalists_and_settings(src, saved):
    pairs(src, 2, image="Fälle/case_{}")
    training = [{**entry, "image": f".\\Fälle\\case_{n}.nii.gz "} for n, entry in enumerate(entries(2))]
    document = {"NumTraining": "2", "Labels": {"1": "liver", "2": "Läsion"}, "training": training}
    (src / "datalist.json").write_bytes(saved(json.dumps(document, indent=1, ensure_ascii=False)))
    (src / "datasetdoctor.toml").write_bytes(saved('# Größe\nPatch = "16, 16, 16"\nmodality = "MRI"\n'))
    report = check(src)
    assert (report.findings, report.cases[1].images) == ((), ("Fälle/case_1.nii.gz",))
    assert report.to_dict()["classes"][1]["name"] == "Läsion"
    assert "smaller-than-patch" not in [skipped.rule for skipped in report.not_checked]


@savings
@pytest.mark.parametrize(
    "text",
    [
        "id,image,label,split\n007,ä/007.nii.gz,b/007.nii.gz,train\n008,ä/008.nii.gz,b/008.nii.gz,test\n",
        "Study 12\n\nID;Mask;Image;Set\n7;b\\007.nii.gz;ä\\007.nii.gz;Training\n;;;\n"
        "8;b\\008.nii.gz;ä\\008.nii.gz;TEST\n",
        "CT file\tdrawing\tsubset\n ä/007.nii.gz\tb/007.nii.gz\t\nä/008.nii.gz\tb/008.nii.gz\ttesting",
    ],
)
def test_manifests(src, text, saved):
    pairs(src, 9, image="ä/00{}", mask="b/00{}")
    (src / "cases.csv").write_bytes(saved(text))
    report = check(src / "cases.csv")
    assert [(case.id, *case.images, *case.labels, case.split.value) for case in report.cases] == [
        ("007", "ä/007.nii.gz", "b/007.nii.gz", "training"),
        ("008", "ä/008.nii.gz", "b/008.nii.gz", "test"),
    ]
    assert report.findings == ()


@pytest.mark.parametrize(
    "text",
    [
        "Image,Mask,Structure\na.nii,m1.nii,spleen\na.nii,m2.nii,liver\nb.nii,m3.nii,spleen\n",
        "image,liver_mask,spleen_mask\na.nii,m2.nii,m1.nii\nb.nii,,m3.nii\n",
    ],
)
def test_a_manifest_with_a_mask_for_each_structure(src, out, text):
    for name, array in (
        ("a", scan(1)),
        ("b", scan(2)),
        ("m1", organs(0, 1)),
        ("m2", organs(1, 0)),
        ("m3", organs(0, 1)),
    ):
        save(src / f"{name}.nii", array)
    (src / "manifest.csv").write_text(text)
    assert clean(src, out).ok
    assert load_json(out / "datalist.json")["labels"] == {"0": "background", "1": "liver", "2": "spleen"}
    assert (cleaned_label(out, "a") == organs()).all()
    assert (cleaned_label(out, "b") == organs(0, 2)).all()


def test_a_misspelt_split_is_not_taken_for_training(src):
    (pairs(src, 1) / "m.csv").write_text("image,label,split\nimages/case_0.nii.gz,labels/case_0.nii.gz,tset\n")
    with pytest.raises(DatasetDoctorError, match='m.csv: line 2 .* Did you mean "test"'):
        check(src)


@pytest.mark.parametrize(
    ("text", "color"),
    [
        ("1 liver 255 51 0 255\n", (1, 0.2, 0)),
        ("value;name;r;g;b\n1;liver;127,5;0;255\n", (0.5, 0, 1)),
        ("value,name,r,g,b\n1,liver,256,0,0\n", None),
        ("value,name,r,g,b\n1,liver,red,,\n", None),
    ],
)
def test_a_colour_is_taken_only_where_it_is_one(tmp_path, text, color):
    (tmp_path / "table.txt").write_text(text)
    assert labels(tmp_path / "table.txt").classes[0].color == color
