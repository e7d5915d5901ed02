"""Applies --same to the names of a dataset."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ..model.errors import DatasetDoctorError
from ..model.labels import ClassMap, LabelClass, LabelTable
from ..model.message import setting
from ..model.same_names import SameName, name_key
from ..model.wording import did_you_mean, listed


class Synonyms:
    def __init__(self, pairs: Sequence[SameName], in_use: Iterable[str]) -> None:
        """Of two pairs about one other name, the first holds. `in_use` are the dataset's own names."""
        names = dict.fromkeys(in_use if pairs else ())
        spelt = {name_key(name): name for name in reversed(names)}
        self._class_of: dict[str, str] = {}
        self._others: dict[str, list[str]] = defaultdict(list)
        firsts = {name_key(pair.other): pair for pair in reversed(pairs)}
        for key, pair in firsts.items():
            name, passed = pair.name, {key}
            while (step := name_key(name)) in firsts and step not in passed and step not in self._class_of:
                passed.add(step)  # as in a=b,b=c
                name = firsts[step].name
            name = self._class_of.get(step) or (name if name in names else spelt.get(step, name))
            self._class_of.update(dict.fromkeys(passed, name))
        for key, pair in reversed(firsts.items()):
            name = self._class_of[key]
            self._others[name].append(pair.other if spelt.get(key, name) == name else spelt[key])
        known = spelt.keys() | {name_key(pair.name) for pair in pairs if name_key(pair.name) != name_key(pair.other)}
        filed = {name_key(pair.other) for pair in pairs if not pair.typed}
        self.unused = tuple(
            pair._replace(typed=key not in filed) for key, pair in reversed(firsts.items()) if key not in known
        )

    def __call__(self, name: str) -> str:
        """The name of its class."""
        return self._class_of.get(name_key(name), name) if self._class_of else name

    def joined(self, classes: Iterable[LabelClass]) -> list[LabelClass]:
        """One of each group, at the value of the class that lends its name, or else of the first."""
        kept: dict[str, LabelClass] = {}
        for entry in classes:
            name = self(entry.name)
            if name not in kept or name == entry.name:
                others = tuple(other for other in self._others.get(name, ()) if other != name)
                kept[name] = replace(entry, name=name, other_names=others)
        return list(kept.values())

    def refuse_for(self, table: LabelTable) -> None:
        joined = len({self(entry.name) for entry in table.classes}) < len(table.classes)
        ignored = {self(entry.name) for entry in table.classes if entry.ignore}
        if (table.regions and joined) or sum(self(entry.name) in ignored for entry in table.classes) > 1:
            raise DatasetDoctorError(
                setting("same") + ": it cannot join classes that make up nnU-Net's regions, or a class with the "
                "ignore label. Change the label table instead."
            )


def refuse_unused(classes: ClassMap, stand_ins: Mapping[str, str]) -> None:
    """A misspelt name would leave two classes where one was asked for."""
    for shown in (name for name, typed in classes.unused if typed):
        name = next((real for real, hidden in stand_ins.items() if hidden == shown), shown)
        names = [entry.name for entry in classes.classes]
        hint = did_you_mean(name, names) or (f" The classes are {listed(names, most=20)}." if names else "")
        raise DatasetDoctorError(setting("same") + f': no segment or class is called "{name}".{hint}')
