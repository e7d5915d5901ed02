"""A report for the terminal: grouped by rule, and short however many cases there are."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from ..analysis.sources import summarise_sources
from ..model.assumption import in_few_lines
from ..model.dataset import Split
from ..model.diagnosis import Diagnosis
from ..model.finding import Finding, Grade, NotChecked
from ..model.grouping import group_by
from ..model.options import Modality
from ..model.shell import command_line
from ..model.verdict import Verdict
from ..model.wording import counted, listed, printable
from .sources import source_lines

_WIDTH = 100
_SHOWN_PER_RULE = 10


def wrapped(text: str, indent: str = "", further_indent: str | None = None) -> str:
    # A flag stays on one line with its value, so that the two can be copied.
    return textwrap.fill(
        printable(text).replace("--allow-lossy ", "--allow-lossy\0"),
        _WIDTH,
        initial_indent=indent,
        subsequent_indent=further_indent or indent,
        break_long_words=False,
        break_on_hyphens=False,
    ).replace("\0", " ")


def hanging(text: str) -> str:
    return wrapped(text, "", "  ")


def paragraphs(*blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, ("\n".join(block) for block in blocks))) + "\n"


def report_text(diagnosis: Diagnosis, verdict: Verdict, details: Iterable[str] = (), *, everything: bool) -> str:
    groups = finding_groups(diagnosis.findings, everything=everything)
    closing = verdict_lines(verdict, diagnosis.not_checked), next_steps(verdict)
    return paragraphs(overview(diagnosis, everything=everything), *groups, details, *closing)


def overview(diagnosis: Diagnosis, *, everything: bool = False) -> Iterator[str]:
    dataset, expected = diagnosis.facts.dataset, diagnosis.expected
    kinds = {
        "labelled": sum(bool(case.images and case.labels) for case in dataset.cases),
        "without a label": sum(not case.labels for case in dataset.cases),
        "without an image": sum(not case.images for case in dataset.cases),
        "for testing": sum(case.split is Split.TEST for case in dataset.cases),
    }
    detail = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
    plain = len(dataset.cases) == kinds["labelled"] and not kinds["for testing"]
    layout = f"Layout: {dataset.layout}, {counted(len(dataset.cases), 'case')}"
    yield hanging(layout if plain else f"{layout} ({detail})")
    if classes := expected.classes.classes:
        names = listed((f"{entry.name}={entry.stored}" for entry in classes), most=12)
        yield hanging(f"Classes: {names} (from {expected.classes.source})")
    if modality := expected.modality:
        yield f"Modality: {modality if modality is Modality.OTHER else modality.upper()} ({expected.modality_source})"
    yield from source_lines(summarise_sources(diagnosis.facts, expected.classes), everything=everything)
    if review := diagnosis.review_line(everything=everything):
        yield hanging(f"Review: {review}")
    for finding, note in diagnosis.accepted if everything else ():
        yield hanging(f"Accepted: {finding.rule} {listed(finding.cases, most=4)} [{finding.id}] {note.text}")
    for line in in_few_lines(diagnosis.assumptions, everything=everything):
        yield hanging(f"Assumed: {line}")


def finding_groups(findings: Sequence[Finding], *, everything: bool) -> Iterator[list[str]]:
    for group in group_by(findings, lambda finding: (finding.severity, finding.rule)).values():
        shown = group if everything or len(group) <= _SHOWN_PER_RULE else group[: _SHOWN_PER_RULE // 2]
        lines: list[str] = []
        said: set[str | None] = {None}
        previous_fix = None
        for finding in shown:
            parts = (str(finding.severity), finding.rule, listed(finding.cases, most=4), finding.file)
            lines += [printable("  ".join(filter(None, parts))), wrapped(finding.message, "  ")]
            if finding.consequence not in said:
                said.add(finding.consequence)
                lines.append(wrapped(finding.consequence or "", "  "))
            if (fix := _fix_line(finding)) and fix != previous_fix:
                lines.append(wrapped(fix, "  "))
            previous_fix = fix
        if rest := group[len(shown) :]:
            cases = listed(dict.fromkeys(id for finding in rest for id in finding.cases), most=8)
            lines.append(hanging(f"... and {len(rest):,} more of {group[0].rule}, in {cases}. --all shows them."))
        yield lines


def _fix_line(finding: Finding) -> str | None:
    fix = finding.fix
    if fix is None:
        return None
    if fix.grade is Grade.LOSSY:
        changes = counted(fix.voxels or 0, "voxel")
        return f"Fix (lossy, {changes}): {fix.summary} Needs clean --allow-lossy {finding.rule}."
    return f"Fix ({fix.grade}): {fix.summary}"


def unchecked(not_checked: Sequence[NotChecked]) -> Iterator[str]:
    for reason, skipped in group_by(not_checked, lambda own: own.reason).items():
        yield hanging(f"Not checked: {', '.join(own.rule for own in skipped)}. {reason}")


def verdict_lines(verdict: Verdict, not_checked: Sequence[NotChecked]) -> Iterator[str]:
    yield hanging(f"{verdict.headline}.")
    yield hanging(verdict.summary)
    yield from unchecked(not_checked)


def next_steps(verdict: Verdict) -> Iterator[str]:
    """A command has a line to itself, however long, so that it can be copied."""
    if verdict.steps:
        yield "What to do next:"
    for number, step in enumerate(verdict.steps, start=1):
        yield wrapped(step.text, f"  {number}. ", " " * 5)
        if step.command:
            yield " " * 7 + command_line(*step.words(shared=False))
    if legend := verdict.legend(shared=False):
        yield wrapped(legend, "  ")
