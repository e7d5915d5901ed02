from collections.abc import Iterator

from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.wording import counted
from ..registry import rule

_CONSEQUENCES = {
    "labels": "Under the wrong reading, two different things are learnt as one class.",
    "splits": "Under the wrong reading, the model is scored on what it was trained on.",
}


@rule("ambiguous-layout", Severity.ERROR)
def ambiguous_layout(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """The names or columns of some cases can be read in two ways.

    The choice changes what is learnt, so DatasetDoctor does not make it. The finding gives both readings.

    Examples: one subject has only `_labels-disc-manual`, and the others `_seg-manual`; two columns of a
    manifest give a case different splits.

    Fix: say which is meant with `--prefer`, `--structure` or `--split-column`. `clean` leaves the cases out.
    """
    for question in dataset.dataset.questions:
        yield Finding(
            f"{counted(len(question.cases), 'case has', 'cases have')} two readings. " + question.statement(),
            manual(question.override or ""),
            _CONSEQUENCES.get(question.about),
            file=question.file,
            cases=question.cases,
            kind=question.about,
        )
