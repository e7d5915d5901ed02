"""Datasets under the names that they are published with."""

import re

import pytest

from named_files import rules, sides, write
from slicer_dataset_doctor import check, clean

ISLES = "sub-strokecase000#/ses-0001"
N4 = "N4_noneck_regtoFLAIR_brain_N4_regtoMNI"
STUDY = "PETCT_0a#f/0{3,4}-23-2003-NA-PET-CT-1009#"

# The files, the first id, and the numbers of cases, channels and patients.
SOUND = {
    "BraTS 2018": ("mr:HGG/Brats18_2013_#_1/@_{t1,t2} map:HGG/Brats18_2013_#_1/@_seg", "Brats18_2013_1_1", 3, 2, 3),
    "BraTS 2023": ("mr:GLI-0000#-00{0,1}/@-{t1c,t2f} map:GLI-0000#-00{0,1}/@-seg", "GLI-00001-000", 6, 2, 3),
    "ACDC": (
        "mr:train/patient00#/@_frame{01,12} map:train/patient00#/@_frame{01,12}_gt",
        "patient001_frame01",
        6,
        1,
        3,
    ),
    "CAMUS": ("mr:patient000#/@_2CH_{ED,ES} map:patient000#/@_2CH_{ED,ES}_gt", "patient0001_2CH_ED", 6, 1, 3),
    "CHAOS": ("mr:MR/#/{T1DUAL,T2SPIR}/image map:MR/#/{T1DUAL,T2SPIR}/label", "MR_1_T1DUAL", 6, 1, 3),
    "ISLES 2022": (
        f"mr:rawdata/{ISLES}/dwi/sub-strokecase000#_ses-0001_{{adc,dwi}} "
        f"large:derivatives/{ISLES}/sub-strokecase000#_ses-0001_msk",
        "sub-strokecase0001_ses-0001",
        *(3, 2, 3),
    ),
    "spine-generic": (
        "mr:sub-amu0#/anat/sub-amu0#_{T1w,T2w} large:derivatives/labels/sub-amu0#/anat/sub-amu0#_{T1w,T2w}_seg-manual",
        "sub-amu01_T1w",
        *(6, 1, 3),
    ),
    "PI-CAI": ("mr:images/1000#/@_10#_{t2w,adc,hbv} large:labels/1000#_10#", "10001_101", 3, 3, 3),
    "VerSe": (
        "ct:rawdata/sub-verse40#/@_split-verse2#{1,2}_ct "
        "map:derivatives/sub-verse40#/@_split-verse2#{1,2}_seg-vert_msk",
        "sub-verse401_split-verse211_ct",
        *(6, 1, 3),
    ),
    "LiTS": ("ct:volume_pt#/volume-1# map:segmentations/segmentation-1#", "volume-11", 3, 1, 3),
    "CT-ORG": ("ct:volume-# map:labels-#", "volume-1", 3, 1, 3),
    "TotalSegmentator": ("ct:s#/ct large:s#/segmentations/liver small:s#/segmentations/portal_vein", "s1", 3, 1, 3),
    "HECKTOR": ("ct:imagesTr/CHUM-00#__CT mr:imagesTr/CHUM-00#__PT map:labelsTr/CHUM-00#", "CHUM-001", 3, 2, 3),
    "Ljubljana MS": ("mr:patient0#/{FLAIR,T1}_N4 large:patient0#/GOLD_STANDARD_N4", "patient01", 3, 2, 3),
    "the same in full": (f"mr:patient0#/{{FLAIR,T1}}_{N4} large:patient0#/GOLD_STANDARD_N4", "patient01", 3, 2, 3),
    "left atrium": ("mr:X#Z/lgemri large:X#Z/laendo", "X1Z", 3, 1, 3),
    "Pancreas-CT": ("ct:data/PANCREAS_000# large:pancreas_labels-02-05-2017/label000#", "PANCREAS_0001", 3, 1, 3),
    "two sites": ("mr:center_{1,2}/images/00# map:center_{1,2}/labels/00#", "center_1_001", 6, 1, 6),
    "sites by number": ("mr:images/0{1,2,3}_00# map:labels/0{1,2,3}_00#", "01_001", 9, 1, 9),
}


@pytest.mark.parametrize(("files", "first", "cases", "channels", "patients"), SOUND.values(), ids=SOUND)
def test_what_has_one_reading_is_read(src, out, files, first, cases, channels, patients):
    result = clean(write(src, files), out, to="nnunet")
    found = result.source.cases
    assert (rules(result.source), result.ok, found[0].id, len(found)) == ([], True, first, cases)
    assert {len(case.images) for case in found} == {channels}
    folds = {(case.group or case.likely_group or case.id, sides(out)[case.id]) for case in found}
    assert len(folds) == len(dict(folds)) == patients


# The files, and the options that say what is meant.
OPEN = {
    "KiTS21": ("ct:case_0000#/imaging map:case_0000#/aggregated_{AND,OR,MAJ}_seg", {"prefer": "*MAJ*"}),
    "QUBIQ": ("mr:case0#/image rater:case0#/task01_seg0{1,2,3}", {"prefer": "*seg02*"}),
    "MSSEG": (
        "mr:Patient_0#/Raw_Data/{FLAIR,GADO} rater:Patient_0#/Masks/{Consensus,ManualSegmentation_1}",
        {"channel": ["flair=FLAIR.nii.gz", "gado=GADO.nii.gz"], "prefer": "Consensus*"},
    ),
    "MSSEG-2": (
        "mr:01#/flair_time0{1,2}_on_middle_space rater:01#/ground_truth_expert{1,2}",
        {"channel": {"old": "*time01*", "new": "*time02*"}, "structure": "lesion=*expert1*"},
    ),
    "autoPET": (
        f"ct:{STUDY}/{{CT,CTres}} mr:{STUDY}/{{PET,SUV}} large:{STUDY}/SEG",
        {"channel": ["CT=*/CTres.nii.gz", "PET=*/SUV.nii.gz"]},
    ),
    "PI-CAI": (
        "mr:images/1000#/@_10#_{t2w,adc} off-grid:images/1000#/@_10#_sag large:picai_labels/human_expert/1000#_10#",
        {"channel": ["t2=images/*/*_t2w.nii.gz", "adc=images/*/*_adc.nii.gz"], "masks": "picai_labels/*/*"},
    ),
    "Prostate158": (
        "mr:02#/{t2,adc} map:02#/t2_anatomy_reader1 small:02#/adc_tumor_reader1",
        {"prefer": "t2_anatomy*"},
    ),
    "a brain mask": ("mr:p#/p#_{T1W,T2W} large:p#/p#_brainmask core:p#/p#_consensus_gt", {"prefer": "*_gt.*"}),
}


@pytest.mark.parametrize(("files", "options"), OPEN.values(), ids=OPEN)
def test_what_has_several_is_asked_and_can_be_answered(src, out, files, options):
    refused = clean(write(src, files), out, to="nnunet", allow_lossy="segments-overlap")
    assert (refused.written, rules(refused.source)) == (False, ["ambiguous-pairing"])
    result = clean(src, out, to="nnunet", **options)
    assert (result.ok, result.written, rules(result.source)) == (True, True, [])
    assert len(sides(out)) == len(refused.source.cases)


@pytest.mark.parametrize("files", [files for files, _ in OPEN.values()], ids=OPEN)
def test_the_patterns_that_a_finding_offers_work(src, files):
    offers = check(write(src, files)).errors[0].fix.summary.split("Choose the")[1:]
    for turn in (0, 1):
        report = check(src, prefer=[re.findall('--prefer "(.*?)"', offer)[turn] for offer in offers])
        assert "ambiguous-pairing" not in rules(report)
        assert all(case.images and len(case.labels) == 1 for case in report.cases)
