"""The result of cleaning, or of a dry run."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..model.dataset import Split
from ..model.edits import Ignore
from ..model.finding import Finding, Grade, Severity
from ..model.grouping import group_by
from ..model.plan import Plan, PlannedFix
from ..model.result import Result
from ..model.review import Status
from ..model.update import Update
from ..model.verdict import NextStep, Verdict
from ..model.wording import counted, listed
from ..repair.undrawn import left_out_as_asked
from ..tables.stored import plain
from . import as_json, as_text
from .as_text import hanging, wrapped
from .passed_over import passed_over_lines
from .report import Report
from .update_lines import conflict_lines, update_lines

_SHOWN = 10


@dataclass(frozen=True, repr=False)
class CleanResult(Result):
    """What `clean` did."""

    out: Path
    source: Report  # the check of the source
    report: Report | None  # the check of the copy, if one was written
    _plan: Plan = field(compare=False)
    _dry_run: bool = False
    _steps: tuple[NextStep, ...] = field(default=(), compare=False)
    update: Update | None = None  # what became of an earlier copy

    def __post_init__(self) -> None:
        vars(self).update(key_file=self.source.key_file, _format=self.source._format)

    @property
    def written(self) -> bool:
        return self.report is not None

    @property
    def left_out(self) -> tuple[str, ...]:
        """The ids of the cases that are not in the copy."""
        return (*(case.id for case in self._plan.left_out), *self._excluded)

    @property
    def _lost(self) -> tuple[str, ...]:
        return tuple(case.id for case in self._plan.left_out if not left_out_as_asked(case))

    @property
    def _excluded(self) -> list[str]:
        review = self.source._diagnosis.facts.dataset.review
        return review.with_status(Status.EXCLUDED) if review else []

    @property
    def ok(self) -> bool:
        """No case is left out unasked, no error is left in the copy, and an update has no question."""
        asks = self.update and self.update.conflicts
        nothing = not any(case.trained for case in self._plan.cases) and self._plan.left_out
        return not (self._lost or self.source._fails(self._remaining) or asks or nothing)

    @property
    def _remaining(self) -> tuple[Finding, ...]:
        return self.report.findings if self.report else self._without_a_fix

    @property
    def _without_a_fix(self) -> tuple[Finding, ...]:
        """The source's findings that no fix dealt with, and whose cases were not all left out."""
        plan, gone = self._plan, {case.id for case in self._plan.left_out}
        fixed = {fix.finding for case in plan.cases for fix in case.applied}
        standing = (own for own in self.source.findings if own.id not in fixed and own.grade is not Grade.SAFE)
        return tuple(own for own in standing if not (own.cases and gone.issuperset(own.cases)))

    @property
    def _unfixed(self) -> tuple[Finding, ...]:
        """Those of them that the check of the copy does not repeat. A copy can lose the sign of a fault."""
        if self.report is None:
            return ()
        repeated = {(own.rule, id) for own in self.report.findings for id in ("", *own.cases)}
        # That check has the say on settings and folds. But the copy is no CAPS, so it cannot judge region masks.
        masks = self.source._diagnosis.facts.dataset.region_masks
        return tuple(
            own
            for own in self._without_a_fix
            if own.severity is not Severity.INFO
            and (own.file in masks or not (own.of_setting or own.kind == "one-side"))
            and (own.file in masks or repeated.isdisjoint((own.rule, id) for id in own.cases or [""]))
        )

    @property
    def _verdict(self) -> Verdict:
        """On the copy, and on what it lacks."""
        lacks = f"{len(self._lost):,} of the {len(self._plan.cases):,} cases: {listed(self._lost, most=4)}"
        if self.report is None:
            summary = f"The copy would lack {lacks}." if self._lost else ""
            return Verdict(Severity.INFO, "This was a dry run: nothing was written", summary, self._steps)
        own = self.report._verdict
        worst, headline, summary = own.worst, own.headline, f"Check of the copy: {own.summary}"
        if unfixed := self._unfixed:
            summary += f" The source had {counted(len(unfixed), 'more finding')} for which no fix was made."
            if not self.report.errors and any(finding.severity is Severity.ERROR for finding in unfixed):
                worst, headline = Severity.ERROR, "Cleaning did not cure every error of the source"
            elif worst in (None, Severity.INFO):
                worst, headline = Severity.WARNING, "No errors in the copy, but some things looked wrong in the source"
        if self._lost:
            headline = f"The copy lacks {lacks}" + (
                f". {headline}" if worst in (Severity.ERROR, Severity.WARNING) else ""
            )
            worst = Severity.ERROR
        if self.update and self.update.conflicts:
            asked = f"{counted(len(self.update.conflicts), 'case')} changed both in the source and in the copy"
            worst, headline = Severity.ERROR, asked + (f". {headline}" if worst is Severity.ERROR else "")
        return Verdict(worst, headline, summary, self._steps)

    def to_dict(self) -> dict[str, Any]:
        """The report on the copy or, if none was written, on the source, with what was done."""
        return {
            **(self.report or self.source).to_dict(),
            **{
                key: own
                for key, own in self.source.to_dict().items()
                if key in ("assumptions", "passed_over", "review")
            },
            "written": self.written,
            "left_out": [
                {"id": case.id, "rules": list(dict.fromkeys(fix.rule for fix in case.blocking))}
                for case in self._plan.left_out
            ]
            + [{"id": id, "rules": [str(Status.EXCLUDED)]} for id in self._excluded],
            "source_findings": [as_json.finding_object(finding) for finding in self.source.findings],
            **({"update": plain(self.update)} if self.update else {}),
        }

    def to_csv(self) -> str:
        return self.source.to_csv()

    def to_text(self, *, everything: bool = False) -> str:
        blocks = list(as_text.finding_groups(self._remaining, everything=everything))
        if blocks:
            blocks[0].insert(0, "Still in the copy:" if self.report else "Not changed by cleaning:")
        if unfixed := list(as_text.finding_groups(self._unfixed, everything=everything)):
            unfixed[0].insert(0, "Found in the source, and no fix was made:")
        source = self.source._shown
        unused = passed_over_lines(source.facts.dataset, everything=everything) if self.report else ()
        done = (self._fixes(everything), self._left_out(everything), unused)
        updated = update_lines(self.update, done=self.written, everything=everything)
        asked = conflict_lines(self.update, everything=everything)
        closing = (*blocks, *unfixed, updated, asked, self._outcome(), as_text.next_steps(self._verdict))
        return as_text.paragraphs(as_text.overview(source, everything=everything), *done, *closing)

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
                cure = "" if isinstance(fix.edit, Ignore) else f"{fix.summary} {_how_to_apply(fix)}"
                yield wrapped(f"{fix.problem} {cure}", "    ")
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
        sentence = f"{'Wrote' if self.written else 'Would write'} {listed(contents)} to {self.out.name}"
        if self.update:
            sentence = f"{self.out.name} {'now has' if self.written else 'would have'} {listed(contents)}"
        yield hanging(f"{sentence} ({plan.to}, .{plan.file_format}).")
        yield hanging(f"Label map: {listed((f'{c.name}={c.value}' for c in plan.output_classes), most=12)}")
        if self.report:
            yield "The scans are not de-identified: check that before you share them."
        yield from filter(None, as_text.verdict_lines(self._verdict, self.report.not_checked if self.report else ()))


def _how_to_apply(fix: PlannedFix) -> str:
    if fix.grade is Grade.LOSSY:
        return f"Needs --allow-lossy {fix.rule}, which changes {counted(fix.voxels or 0, 'voxel')}."
    return 'To do so, use --save-plan, set "apply": true for it, and use --plan.' if fix.edit else ""
