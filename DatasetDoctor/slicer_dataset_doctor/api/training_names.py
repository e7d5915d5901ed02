"""--hide-names for the jobs that run a trainer."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..privacy.stand_ins import NameKey
from ..reports.handoff_report import Delivery
from ..rules.train_check.observed import Observation
from ..training.logs.reading import without_free_text


def discreet(seen: Observation, key: NameKey | None) -> Observation:
    """A trainer's own words may hold any name, so only the part that is recognised stays."""
    return replace(seen, detail=without_free_text(seen.detail)) if key and seen.quoted else seen


@dataclass(frozen=True)
class Names:
    """Puts the stand-ins into what was found under the real names."""

    key: NameKey | None

    def observation(self, seen: Observation) -> Observation:
        if self.key is None:
            return seen
        return replace(discreet(seen, self.key), cases=self._ids(seen.cases), file=self.key.files.get(seen.file or ""))

    def delivery(self, delivery: Delivery) -> Delivery:
        if self.key is None:
            return delivery
        return replace(
            delivery,
            train_cases=self._ids(delivery.train_cases),
            validation_cases=self._ids(delivery.validation_cases),
            app=delivery.app and "(hidden)",
            weights=None,
        )

    def _ids(self, ids: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(self.key.cases[id] for id in ids) if self.key else ids
