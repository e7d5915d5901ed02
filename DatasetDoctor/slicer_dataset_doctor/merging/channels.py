"""The channels of a merge. They go by name, in the order of the first source."""

from collections.abc import Sequence

from ..analysis.modality import modality_named
from ..model.errors import DatasetDoctorError
from ..model.message import setting
from ..model.options import Modality
from ..model.wording import counted, listed
from ..model.words import contrast_in, words_of
from .part import Part

_NAME_THEM = "Say which are meant with " + setting("channel", "NAME=GLOB") + ", in each source's datasetdoctor.toml."


def channel_orders(parts: Sequence[Part], *, mixed: bool) -> list[tuple[int, ...]]:
    """For each part, where its channels go. Empty where they stay. With `mixed`, one channel may hold any modality."""
    first, orders = parts[0], []
    usual = _keys(first)
    for part in parts:
        keys = _keys(part)
        both = f"{first.name} has {_described(first)}, and {part.name} has {_described(part)}. "
        if len(keys) == len(usual) == 1:
            if not mixed and any(_differ(part.channels[0], other.channels[0]) for other in parts):
                other = next(other for other in parts if _differ(part.channels[0], other.channels[0]))
                raise DatasetDoctorError(
                    f"{part.name} holds {part.channels[0]}, and {other.name} holds {other.channels[0]}. "
                    "If one channel is meant to carry both, give " + setting("modality", "other") + "."
                )
        elif sorted(keys) != sorted(usual) or len(set(keys)) < len(keys):
            raise DatasetDoctorError("The channels go by name. " + both + _NAME_THEM)
        elif any(key.startswith("channel_") for key in keys):
            raise DatasetDoctorError(f"{part.name}: its channels have no names, by which they go. " + _NAME_THEM)
        orders.append(() if keys == usual or len(keys) == 1 else tuple(map(usual.index, keys)))
    return orders


def _keys(part: Part) -> list[str]:
    """ "T1w" is "t1", unless that would make two of a part's channels one."""
    plain = ["_".join(words_of(name)) for name in part.channels]
    known = [contrast_in(words_of(name)) or own for name, own in zip(part.channels, plain)]
    return known if len(set(known)) == len(known) else plain


def _differ(one: str, other: str) -> bool:
    modalities = {modality_named(one), modality_named(other)}
    contrasts = {contrast_in(words_of(name)) for name in (one, other)}
    return modalities == {Modality.CT, Modality.MR} or (len(contrasts) > 1 and not contrasts & {None, "", "mr", "mri"})


def _described(part: Part) -> str:
    return f"{counted(len(part.channels), 'channel')} ({listed(part.channels, most=8)})"
