"""--hide-names for the jobs that run a trainer."""

from dataclasses import replace
from pathlib import Path

from ..privacy.stand_ins import NameKey
from ..reports.handoff_report import Delivery
from ..rules.train_check.observed import Observation
from ..training.logs.reading import without_free_text


def discreet(seen: Observation, key: NameKey | None) -> Observation:
    """A trainer's own words may hold any name, so only the part that is recognised stays."""
    return replace(seen, detail=without_free_text(seen.detail)) if key and seen.quoted else seen


def with_stand_ins(delivery: Delivery, seen: list[Observation], key: NameKey) -> tuple[Delivery, list[Observation]]:
    """For a hand-off, which works under the real names."""

    def hidden(ids: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(key.cases[id] for id in ids)

    delivery = replace(
        delivery,
        train_cases=hidden(delivery.train_cases),
        validation_cases=hidden(delivery.validation_cases),
        app=delivery.app and "(hidden)",
        weights=delivery.weights and Path(delivery.weights).name,
        kept_weights=delivery.kept_weights and Path(delivery.kept_weights).name,
    )
    seen = [replace(discreet(own, key), cases=hidden(own.cases), file=key.files.get(own.file or "")) for own in seen]
    return delivery, seen
