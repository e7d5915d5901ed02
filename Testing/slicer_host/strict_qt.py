"""Slicer's `qt` module, made from PySide6 but with PythonQt's rules.

Properties are attributes, arguments are positional, and signals are connected by their full signature.
Whatever only PySide would accept raises.
"""

import enum
import inspect
import logging
import os
import traceback
from types import ModuleType

import numpy as np
from PySide6 import QtCore, QtGui, QtWidgets

slot_errors = []  # PythonQt only prints these; the host fails the test with them


def unwrap(value):
    if isinstance(value, Strict | StrictClass):
        return value._target
    if isinstance(value, os.PathLike | np.integer | np.bool_):
        raise ValueError(f"PythonQt cannot convert a {type(value).__name__}")
    return type(value)(map(unwrap, value)) if type(value) in (list, tuple) else value


def wrap(value):
    if isinstance(value, list | tuple):
        return tuple(map(wrap, value))
    is_qt = any(kind.__module__.startswith("PySide6") for kind in type(value).__mro__)
    return Strict(value) if is_qt and not isinstance(value, enum.Enum) else value


def _positional(function):
    def call(*arguments, **keywords):
        if keywords:
            raise ValueError(f"PythonQt takes no keyword arguments: {', '.join(keywords)}")
        return wrap(function(*map(unwrap, arguments)))

    return call


def _is_property(target, name):
    return isinstance(target, QtCore.QObject) and target.metaObject().indexOfProperty(name) >= 0


class Strict:
    def __init__(self, target):
        object.__setattr__(self, "_target", target)

    def __getattr__(self, name):
        target = self._target
        if _is_property(target, name):
            getter = getattr(target, name, None)
            return wrap(getter() if callable(getter) else target.property(name))
        member = getattr(target, {"exec_": "exec"}.get(name, name))
        if isinstance(member, QtCore.SignalInstance):
            raise AttributeError(f'Connect by signature, as in connect("{name}(...)", slot)')
        if name in ("fontMetrics", "fontInfo"):
            raise ValueError(f"The type that {name}() returns is unknown to PythonQt")
        if name.startswith("is") and _is_property(target, name[2].lower() + name[3:]):
            raise AttributeError(f"Read the property instead of calling {name}()")
        return _positional(member) if callable(member) else member

    def __setattr__(self, name, value):
        if not _is_property(self._target, name):
            raise AttributeError(f"'{name}' does not exist on {type(self._target).__name__}")
        if not self._target.setProperty(name, unwrap(value)):
            raise AttributeError(f"Property '{name}' does not accept {value!r}")

    def connect(self, signature, slot):
        meta = self._target.metaObject()
        index = meta.indexOfSignal(QtCore.QMetaObject.normalizedSignature(signature).toStdString())
        if index < 0:
            raise ValueError(f"{meta.className()} has no signal {signature}")
        parameters = inspect.signature(slot).parameters.values()
        taken = None if any(p.kind is p.VAR_POSITIONAL for p in parameters) else len(parameters)
        count = meta.method(index).parameterCount()

        def deliver(*arguments):
            try:
                slot(*map(wrap, arguments[:count][:taken]))
            except Exception as error:
                slot_errors.append(error)
                logging.error(traceback.format_exc())

        # PySide picks the overload by the number of parameters.
        adapters = [lambda: deliver(), lambda a: deliver(a), lambda a, b: deliver(a, b)]
        getattr(self._target, signature.partition("(")[0]).connect(adapters[count] if count < 3 else deliver)
        return True

    def __eq__(self, other):
        return isinstance(other, Strict) and self._target is other._target

    def __hash__(self):
        return id(self._target)


class StrictClass:
    def __init__(self, target):
        self._target = target

    def __call__(self, *arguments, **keywords):
        return _positional(self._target)(*arguments, **keywords)

    def __getattr__(self, name):
        member = getattr(self._target, name)
        if isinstance(member, type):
            raise AttributeError(f"Name the value without its enumeration {name}")
        if self._target is QtWidgets.QFileDialog and name.endswith("FileName"):
            return _positional(lambda *arguments: member(*arguments)[0])  # PySide adds the chosen filter
        return _positional(member) if callable(member) and not isinstance(member, enum.Enum) else member

    def __mro_entries__(self, bases):
        raise TypeError(f"Do not subclass {self._target.__name__}")


def qt_module():
    def find(name):
        homes = [home for home in (QtWidgets, QtGui, QtCore) if name.startswith("Q") and hasattr(home, name)]
        if not homes:
            raise AttributeError(f"module 'qt' has no attribute '{name}'")
        return StrictClass(getattr(homes[0], name))

    module = ModuleType("qt")
    module.__getattr__ = find
    return module
