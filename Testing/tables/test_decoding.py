"""Unicode and Windows-1252 read exactly. Whatever is not Unicode is never read in silence."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import slicer_dataset_doctor
from builders import entries, organs, pairs, save_segmentation
from slicer_dataset_doctor import DatasetDoctorError, check, clean
from slicer_dataset_doctor.tables.decoding import decode

FORMS = (
    "{}",
    "1,{}",
    "1,{}\n2,liver\n",
    '["{}"]',
    'labels = "{}"\n',
    "# coding: latin-1\n{}",
    "1,liver\n" * 999 + "{}",
)
MARKED = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
WESTERN = bytes(range(32, 256)).decode("cp1252", errors="ignore")
forms = st.sampled_from(FORMS)
names = st.text(st.characters(codec="utf-8", exclude_characters="\0\r\x1a\ufeff"), min_size=1, max_size=12)
widely = settings(max_examples=max(500, settings().max_examples))


@widely
@example('["{}"]', "5°")
@given(forms, names | st.text(WESTERN, max_size=12))
def test_utf_8(form, name):
    assert decode(form.format(name).encode()) == form.format(name)


@widely
@given(forms, names, st.sampled_from(MARKED))
def test_unicode_with_a_byte_order_mark(form, name, encoding):
    assert decode(f"\ufeff{form.format(name)}".encode(encoding)) == form.format(name)


@widely
@given(st.sampled_from(FORMS[1:]), names, st.sampled_from(["utf-16-le", "utf-16-be"]))
def test_utf_16_without_one(form, name, encoding):
    assert decode(form.format(name).encode(encoding)) == form.format(name)


@widely
@example("1,{}", "fígado")
@example('["{}"]', "ÄÖÜ")
@given(st.sampled_from(FORMS[1:]), st.text(WESTERN, min_size=1, max_size=12))
def test_windows_1252(form, name):
    data = form.format(name).encode("cp1252")
    try:
        meant = data.decode()  # "Ã¤" is also UTF-8, and far more likely so
    except UnicodeDecodeError:
        meant = form.format(name)
    assert decode(data) == meant


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_every_single_letter(encoding):
    texts = [form.format(letter) for letter in WESTERN for form in FORMS]
    assert [text for text in texts if decode(text.encode(encoding)) != text] == []


@given(st.binary())
def test_any_bytes_give_text(data):
    assert isinstance(decode(data), str)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_segment_names_in_a_header(src, encoding):
    path = save_segmentation(src / "a.seg.nrrd", [("@", 1, organs(1, 0))])
    path.write_bytes(path.read_bytes().replace(b":=@", ":=Œsophage".encode(encoding), 1))
    assert [entry["name"] for entry in check(path).to_dict()["classes"]] == ["Œsophage"]


def test_plain_headers_and_settings_need_no_library(src):
    (pairs(src, ending=".nrrd") / "datasetdoctor.toml").write_text("patch = 8")
    script = (
        "import sys, slicer_dataset_doctor.processes.workers as workers, slicer_dataset_doctor as doctor\n"
        "workers.interpreter = lambda: None\n"
        "assert doctor.check(sys.argv[1], no_cache=True).ok and 'charset_normalizer' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, src], check=True, cwd=Path(slicer_dataset_doctor.__file__).parents[1])


FILES = {
    "table.txt": "1,NAME\n2,spleen\n",
    "datalist.json": json.dumps({"labels": {"1": "NAME", "2": "spleen"}, "training": entries(2)}),
    "dataset.json": json.dumps({"labels": {"1": "NAME", "2": "spleen"}}),
    "cases.csv": "id,image,label\nNAME,images/case_0.nii.gz,labels/case_0.nii.gz\n",
    "meta.csv": "id,split\nNAME,test\n",
    "task.yaml": "datalist: lists/list.json\ndataroot: .\nclass_names: [NAME, spleen]\n",
    "datasetdoctor.toml": 'labels = "NAME=1,spleen=2"\n',
}
OTHER_ALPHABETS = {"cp1251": "печень", "gbk": "肝脏", "shift_jis": "肝臓", "euc_kr": "간장", "cp1250": "žlučník"}


def written(src, file, name, encoding):
    """The options with which the file is read."""
    (pairs(src, 2) / file).write_bytes(FILES[file].replace("NAME", name).encode(encoding))
    (src / "lists").mkdir()
    (src / "lists/list.json").write_text(json.dumps({"training": entries(2)}))
    return {"labels": src / file} if file == "table.txt" else {}


def about_encoding(report):
    return [own for own in report.to_dict()["assumptions"] if own["about"] == "encoding"]


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_unicode_needs_no_assumption(src, file, encoding):
    report = check(src, **written(src, file, "печень", encoding))
    assert about_encoding(report) == [] and "Unicode" not in str(report)


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize(("encoding", "name"), [*OTHER_ALPHABETS.items(), ("cp1252", "Läsion")])
def test_what_is_not_unicode_is_said_to_be_so(src, file, encoding, name):
    [assumed] = about_encoding(check(src, **written(src, file, name, encoding)))
    assert assumed["message"].startswith(f"{file}: it is not Unicode")
    assert (assumed["about"], assumed["cases"], assumed["override"]) == ("encoding", [], "Save it as UTF-8.")


def test_both_files_of_nnunet(src):
    pairs(src, 2, image="imagesTr/case_{}_0000", mask="labelsTr/case_{}")
    (src / "dataset.json").write_bytes('{"labels": {"background": 0, "печень": 1}}'.encode("cp1251"))
    (src / "splits_final.json").write_bytes('[{"train": ["случай"], "val": []}]'.encode("cp1251"))
    files = [own["message"].partition(":")[0] for own in about_encoding(check(src))]
    assert files == ["dataset.json", "splits_final.json"]


@pytest.mark.parametrize(
    ("file", "text", "encoding"),
    [
        ("table.txt", '["表皮"]', "shift_jis"),  # the second byte of 表 is a backslash
        ("table.txt", "один,печень\n", "cp1251"),
        ("datalist.json", FILES["datalist.json"].replace("NAME", "表皮"), "shift_jis"),
        ("cases.csv", "image,label,split\na.nii,b.nii,тест\n", "cp1251"),
        ("task.yaml", "datalist: 、\n", "shift_jis"),
        ("datasetdoctor.toml", 'labels = "表皮"', "shift_jis"),
        ("datasetdoctor.toml", 'modality = "кт"', "cp1251"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_refusal_says_so_too(src, file, text, encoding):
    (pairs(src, 1) / file).write_bytes(text.encode(encoding))
    with pytest.raises(DatasetDoctorError, match=f"{file}.*Save it as UTF-8"):
        check(src, labels=src / file) if file == "table.txt" else check(src if ".toml" in file else src / file)


def test_every_form_of_the_result_shows_it(src, out):
    options = written(src, "table.txt", "печень", "cp1251")
    report, result = check(src, **options), clean(src, out, **options)
    shown = (report.to_text(), report.to_csv(), report.to_html(), result.to_text(), result.to_json())
    assert all("table.txt: it is not Unicode" in text and "UTF-8." in text for text in shown)


@pytest.mark.parametrize("file", ["table.txt", "cases.csv"])
def test_hidden_names_hide_the_file_but_not_the_line(src, file):
    options = written(src, file, "печень", "cp1251")
    path = (src / file).rename(src / f"Ivanov_{file}")
    report = check(src, hide_names=True, **dict.fromkeys(options, path))
    for text in (report.to_text(), report.to_json(), report.to_csv(), report.to_html()):
        assert "it is not Unicode" in text and "Ivanov" not in text
