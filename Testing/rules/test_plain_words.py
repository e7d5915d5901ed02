"""Findings are in words that a radiologist knows."""

import ast
import re
from pathlib import Path

import numpy as np

import slicer_dataset_doctor as doctor
from builders import AFFINE, SHAPE, found, organs, pairs, save, save_nifti, scan, shifted

JARGON = re.compile(
    r"lattice|standard deviation|z-score|\b[qs]form\b|\b[LR][AP][SI]\b|\b([A-Z][a-z]+)+(Pad|Intensity)d\b|Orientationd"
)


def jargon_in(report):
    texts = (text for own in report.findings for text in (own.message, own.consequence, own.fix and own.fix.summary))
    return [text for text in texts if text and JARGON.search(text)]


def test_the_demo_has_no_jargon(src):
    doctor.demo(src)
    report = doctor.check(src, patch=(96, 96, 96), stride=16, batch_size=2)
    assert len(report.findings) > 7 and jargon_in(report) == []


def test_geometry_is_told_by_the_patients_directions(src):
    turned = shifted(AFFINE, (0, SHAPE[1] - 1, 0)) @ np.diag([1, -1, 1, 1])
    pairs(src, 6)
    save(src / "labels/case_0.nii.gz", organs()[:, ::-1], turned)
    save(src / "images/case_1.nii.gz", scan(1)[:, ::-1], turned)
    save(src / "labels/case_1.nii.gz", organs()[:, ::-1], turned)
    save(src / "labels/case_2.nii.gz", organs(), shifted(turned, (0.4, 0, 0)))
    save_nifti(src / "labels/case_3.nii.gz", organs(), qoffset_x=50)
    report = doctor.check(src, stride=5, batch_size=2)
    assert {"orientation-mixed", "qform-sform-conflict", "size-not-divisible"} <= {own.rule for own in report.findings}
    assert "The label is stored front to back, but the image back to front." in [
        own.message for own in found(report, "grid-mismatch")
    ]
    assert jargon_in(report) == []


def test_no_rule_has_a_sentence_with_jargon():
    """Also those that no sample here sets off. Their manual pages may name what a programmer needs."""
    sentences = []
    for path in (Path(doctor.__file__).parent / "rules").rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        manuals = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in manuals)
        sentences += [text for text in texts if isinstance(text, str) and " " in text]
    assert len(sentences) > 300 and [text for text in sentences if JARGON.search(text)] == []
