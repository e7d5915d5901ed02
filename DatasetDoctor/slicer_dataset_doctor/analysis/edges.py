"""Whether a dataset's labels follow edges. Where they do not, as planning volumes, some will find one by luck."""

from dataclasses import replace

from ..model.facts import CaseFacts, DatasetFacts, Reading

_ENOUGH_CASES = 4
# The score that a rival needs to put a consistent header in doubt.
_WHERE_FOLLOWED, _WHERE_UNKNOWN, _BEYOND_LUCK = 0.11, 0.14, 0.3


def telling_score(dataset: DatasetFacts) -> float:
    judged = [case for case in dataset.labelled if case.fit]
    if len(judged) < _ENOUGH_CASES:
        return _WHERE_UNKNOWN
    return _WHERE_FOLLOWED if 2 * sum(map(_follows_edges, judged)) >= len(judged) else _BEYOND_LUCK


def _follows_edges(case: CaseFacts) -> bool:
    """As it lies or by another reading, since one script may have given every case a wrong header."""
    fit = case.fit
    return bool(fit and (fit.backed or fit.contradicted)) or any(
        own.rival_score >= _WHERE_UNKNOWN for own in case.labels
    )


def with_doubts_weighed(dataset: DatasetFacts) -> DatasetFacts:
    """A header that a rival reading beats by a telling score no longer stands."""
    least = telling_score(dataset)

    def weighed(case: CaseFacts) -> CaseFacts:
        if all(label.rival_score < least for label in case.labels):
            return case
        labels = (replace(own, reading=Reading.OPEN) if own.rival_score >= least else own for own in case.labels)
        return replace(case, labels=tuple(labels), fit=None, appearances=())

    return replace(dataset, cases=tuple(map(weighed, dataset.cases)))
