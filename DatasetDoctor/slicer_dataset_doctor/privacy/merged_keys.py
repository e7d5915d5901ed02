"""--hide-names in a merge. Its key has each real name behind its source's, since two sources may share a name."""

from .stand_ins import NameKey

_OF_A_SOURCE = ("cases", "files")
_ELSEWHERE = "\0"  # before the other sources' names, which only keep their stand-ins taken


def key_of_source(key: NameKey, source: str) -> NameKey:
    """It shares its classes and patients with the merge's."""
    own = NameKey(key.version, patients=key.patients, classes=key.classes)
    for kind in _OF_A_SOURCE:
        for real, stand_in in getattr(key, kind).items():
            first, _, rest = real.partition("/")
            getattr(own, kind)[rest if first == source else _ELSEWHERE + real] = stand_in
    return own


def take_in(key: NameKey, of_source: NameKey, source: str) -> None:
    for kind in _OF_A_SOURCE:
        names = getattr(of_source, kind).items()
        getattr(key, kind).update({f"{source}/{real}": own for real, own in names if not real.startswith(_ELSEWHERE)})
