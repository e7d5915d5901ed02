"""The id of a case with several channels."""

import pytest

from builders import save_json
from named_files import write
from slicer_dataset_doctor import check


@pytest.mark.parametrize(
    ("first", "second", "id"),
    [
        ("case_#", "case_#_t2", "case_#"),
        ("p#", "p#_t2", "p#"),
        ("p7_visit#", "p7_visit#_t2", "p7_visit#"),
        ("ct_#", "pet_#", "#"),
        ("case#CT", "case#PET", "case#CT"),
        ("B_#_t1", "B_#_t1_post", "B_#"),
        ("p#_late", "p#_late_fs", "p#"),
        ("p#/t2", "p#/t2_flair", "p#"),
    ],
)
def test_listed_channels_keep_what_tells_their_case(src, first, second, id):
    write(src, f"mr:{first} mr:{second} map:{first}_seg")
    entries = [
        {
            "image": [f"{own}.nii.gz".replace("#", n) for own in (first, second)],
            "label": f"{first}_seg.nii.gz".replace("#", n),
        }
        for n in "123"
    ]
    report = check(save_json(src / "list.json", {"training": entries}))
    assert [case.id for case in report.cases] == [id.replace("#", n) for n in "123"]
