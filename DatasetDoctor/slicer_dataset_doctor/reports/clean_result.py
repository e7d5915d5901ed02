"""The result of cleaning, or of a dry run."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..model.dataset import Split
from ..model.finding import Finding, Grade, Severity, tally
from ..model.grouping import group_by
from ..model.plan import Plan, PlannedFix
from ..model.result import Result
from ..model.wording import counted, listed, printable
from . import as_json, as_text
from .as_text import hanging, wrapped
from .commands import next_commands
from .passed_over import passed_over_lines
from .report import Report

_SHOWN = 10


@dataclass(frozen=True, repr=False)
class CleanResult(Result):
    """What `clean` did."""

    out: Path
    source: Report  # the check of the source
    report: Report | None  # the check of the copy, if one was written
    _plan: Plan = field(compare=False)
    _dry_run: bool = False

    def __post_init__(self) -> None:
        vars(self).update(key_file=self.source.key_file, _format=self.source._format)

    @property
    def written(self) -> bool:
        return self.report is not None

    @property
    def left_out(self) -> tuple[str, ...]:
        """The ids of the cases that are not in the copy."""
        return tuple(case.id for case in self._plan.left_out)

    @property
    def ok(self) -> bool:
        """No case is left out, and no error is left in the copy."""
        return not self.left_out and not any(finding.severity is Severity.ERROR for finding in self._remaining)

    @property
    def _remaining(self) -> tuple[Finding, ...]:
        return self.report.findings if self.report else tuple(filter(_stays, self.source.findings))

    def to_dict(self) -> dict[str, Any]:
        """The report on the copy or, if none was written, on the source, with what was done."""
        return {
            **(self.report or self.source).to_dict(),
            **{key: own for key, own in self.source.to_dict().items() if key in ("assumptions", "passed_over")},
            "written": self.written,
            "left_out": [
                {"id": case.id, "rules": list(dict.fromkeys(fix.rule for fix in case.blocking))}
                for case in self._plan.left_out
            ],
            "source_findings": [as_json.finding_object(finding) for finding in self.source.findings],
        }

    def to_csv(self) -> str:
        return self.source.to_csv()

    def to_text(self, *, everything: bool = False) -> str:
        blocks = list(as_text.finding_groups(self._remaining, everything=everything))
        if blocks:
            blocks[0].insert(0, "Still in the copy:" if self.report else "Not changed by cleaning:")
        # The copy is no CAPS, so its own check cannot see what ClinicaDL would make of the masks.
        masks = self.source._diagnosis.facts.dataset.region_masks
        if self.report and (boxes := [own for own in self.source.errors if own.of_setting and own.file in masks]):
            blocks += [["Not changed by cleaning:", *lines] for lines in as_text.finding_groups(boxes, everything=True)]
        source = self.source._diagnosis
        unused = passed_over_lines(source.facts.dataset, everything=everything) if self.report else ()
        done = (self._fixes(everything), self._left_out(everything), unused)
        return as_text.paragraphs(as_text.overview(source, everything=everything), *done, *blocks, self._outcome())

    def _fixes(self, everything: bool) -> Iterator[str]:
        made = [(case.id, fix) for case in self._plan.kept for fix in case.applied]
        made += [("", fix) for fix in self._plan.dataset_fixes]
        groups = group_by(made, lambda pair: (pair[1].rule, pair[1].grade))
        if groups and (self.written or self._dry_run):
            yield "Fixed:" if self.written else "To be fixed:"
            for (rule, grade), fixes in groups.items():
                voxels = sum(fix.voxels or 0 for _, fix in fixes)
                cases = listed(dict.fromkeys(id for id, _ in fixes if id), most=len(fixes) if everything else 5)
                heading = (f"{grade:<6}", rule, cases, f"({counted(voxels, 'voxel')})" if voxels else "")
                yield wrapped("  ".join(filter(None, heading)), "  ", " " * 10)
                for summary in list(dict.fromkeys(fix.done for _, fix in fixes))[: None if everything else 3]:
                    yield wrapped(summary, " " * 10)

    def _left_out(self, everything: bool) -> Iterator[str]:
        cases = self._plan.left_out
        if cases:
            yield f"Left out: {counted(len(cases), 'case')}"
        for case in cases[: None if everything else _SHOWN]:
            if not case.blocking:
                yield wrapped(f"{case.id}  {'not included in the plan' if case.images else 'has no image'}", "  ")
            for fix in case.blocking[: None if everything else 3]:
                yield wrapped(f"{case.id}  {fix.rule}  {fix.file or ''}", "  ")
                yield wrapped(f"{fix.problem} {fix.summary} {_how_to_apply(fix)}", "    ")
        if not everything and len(cases) > _SHOWN:
            rest = listed((case.id for case in cases[_SHOWN:]), most=12)
            rules = listed(dict.fromkeys(fix.rule for case in cases[_SHOWN:] for fix in case.blocking))
            yield wrapped(f"... and {rest}, for {rules}. --all shows them.", "  ")

    def _outcome(self) -> Iterator[str]:
        plan, kept = self._plan, self._plan.kept
        folds = Counter(case.fold for case in kept if case.trained)
        if not folds:
            lossy = dict.fromkeys(fix.rule for case in plan.cases for fix in case.blocking if fix.grade is Grade.LOSSY)
            hint = f" --allow-lossy {','.join(lossy)} would keep more." if lossy else " Correct the files named above."
            yield wrapped(f"Nothing was written: no labelled training case remains.{hint}")
            return
        tests = sum(case.split is Split.TEST for case in kept)
        others = {"test case": tests, "unlabelled image": len(kept) - folds.total() - tests}
        contents = [f"{counted(folds.total(), 'training case')} in {counted(len(folds), 'fold')}"]
        contents += [counted(count, noun) for noun, count in others.items() if count]
        verb = "Wrote" if self.written else "Would write"
        yield hanging(f"{verb} {listed(contents)} to {self.out.name} ({plan.to}, .{plan.file_format}).")
        yield hanging(f"Label map: {listed((f'{c.name}={c.value}' for c in plan.output_classes), most=12)}")
        if self.report:
            yield f"Check of the copy: {tally(self.report.findings, len(self.report.cases))}"
            yield from as_text.unchecked(self.report.not_checked)
            yield "The scans are not de-identified: check that before you share them."
            if self.report.ok:
                shown = Path(self.out.name) if self.key_file else self.out
                yield from map(printable, next_commands(shown, plan.to))
        else:
            yield "This was a dry run: nothing was written."


def _stays(finding: Finding) -> bool:
    """Whether no fix deals with it and no case is left out for it."""
    fix = finding.fix
    fixable = fix and fix.edit and (fix.grade is Grade.SAFE or finding.severity is Severity.ERROR)
    return not fixable and (finding.of_setting or finding.severity is not Severity.ERROR or not finding.cases)


def _how_to_apply(fix: PlannedFix) -> str:
    if fix.grade is Grade.LOSSY:
        return f"Needs --allow-lossy {fix.rule}, which changes {counted(fix.voxels or 0, 'voxel')}."
    return 'To do so, use --save-plan, set "apply": true for it, and use --plan.' if fix.edit else ""
