from collections.abc import Iterator

from ...analysis.outliers import Cause, suspects
from ...model.expectations import Expectations
from ...model.facts import DatasetFacts
from ...model.finding import Finding, Severity, manual
from ...model.mark import Mark, Marked
from .. import needs
from ..registry import rule


@rule(
    "label-misfit",
    Severity.WARNING,
    needs.enough_labels,
    needs.images,
    yields_to=("left-right-swapped", "image-constant", "qform-sform-conflict", "unhardened-transform"),
)
def label_misfit(dataset: DatasetFacts, expected: Expectations) -> Iterator[Finding]:
    """A label does not fit the image under it.

    The grids may agree while the label is shifted, flipped, or another case's. Compared with the other
    cases, its structures then cover other intensities and more mixed ones, and their outlines follow
    no edge. A scan of another contrast can look the same.

    Example: a script saved the label with two axes exchanged, under the image's header.

    Fix: look at the overlay, and export the label again if it is off (manual).
    """
    for suspect in suspects(dataset, expected, Cause.MISFIT):
        label, segment = max(suspect.structures.values(), key=lambda pair: pair[1].count)
        fit, image = suspect.case.fit, suspect.case.images[:1]
        better = (
            f" It fits once it is {fit.move.in_words(image[0].grid)}." if fit and fit.move and fit.contradicted else ""
        )
        yield Finding.at(
            label,
            segment.spot,
            "The image under this label is clearly unlike that under the others, in brightness, evenness and edges."
            + better,
            manual("Look at the overlay: the label may be shifted, flipped, or another case's."),
            consequence="The model is taught to find the structure where it is not.",
            cases=(suspect.case.id,),
            mark=Mark(Marked.SEGMENTS, tuple(piece.key for own, piece in suspect.structures.values() if own is label)),
        )
