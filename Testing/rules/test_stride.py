from builders import only, organs, pairs, save, scan
from slicer_dataset_doctor import check, clean


def test_a_whole_volume_that_the_stride_does_not_divide(src, out):
    save(pairs(src) / "images/case_1.nii.gz", scan(1)[:, :, :14])
    save(src / "labels/case_1.nii.gz", organs()[:, :, :14])
    finding = only(check(src, stride=4), "size-not-divisible")
    assert (finding.cases, "32x32x14 needs 32x32x16" in finding.message) == (("case_1",), True)
    assert check(src, stride="4,4,2").findings == check(src, stride=4, patch=12).findings == ()
    assert clean(src, out, stride=4).left_out == ()


def test_a_patch_that_the_stride_does_not_divide(src):
    assert "24,24,16" in only(check(pairs(src), stride=8, patch="20,24,12"), "size-not-divisible").fix.summary
