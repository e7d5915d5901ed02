"""An option is declared once, in `options.py`. Its keyword, its flag and its line in a settings file follow."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import wraps
from typing import Any, Generic, ParamSpec, TypeVar, get_args

from ..model.errors import DatasetDoctorError, explained_system_errors
from ..model.message import setting
from ..model.wording import did_you_mean

_Given = TypeVar("_Given")
_Value = TypeVar("_Value")
_Arguments = TypeVar("_Arguments")
_Result = TypeVar("_Result")
_Parameters = ParamSpec("_Parameters")


class Option(Generic[_Given, _Value]):
    """A field of a dataclass. It takes a `_Given`, or text, and holds the `_Value` that this is read as."""

    def __init__(
        self, read: Callable[[Any], _Value], placeholder: str | None, help: str, *, in_settings: bool = True
    ) -> None:
        """Without a `placeholder` it is a switch. Not `in_settings` is what someone else's file must not choose."""
        self.read, self.placeholder, self.help, self.in_settings = read, placeholder, help, in_settings

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, options: object, owner: type) -> _Value | None:
        return None if options is None else vars(options).get(self.name)

    def __set__(self, options: object, given: _Given | str | None) -> None:
        self.take(options, given, setting(self.name))

    def take(self, options: object, given: object, called: str) -> None:
        try:
            if given is not None:
                vars(options).update({self.name: self.read(given), f"{self.name} as given": given})
        except ValueError as error:
            ending = "" if str(error).endswith("?") else "."
            raise DatasetDoctorError(called + f' "{given}" {error}{ending}') from error


def options_of(kind: type) -> dict[str, Option[Any, Any]]:
    """Its own first, then those that it inherits."""
    return {name: own for base in kind.__mro__ for name, own in vars(base).items() if isinstance(own, Option)}


def as_given(options: object, name: str) -> object:
    """What an option that is set was read from, for a command that repeats it."""
    return vars(options)[f"{name} as given"]


def refuse_unknown(names: Mapping[str, Any], known: Mapping[str, Any], lead: str = "There") -> None:
    for name in names.keys() - known.keys():
        raise DatasetDoctorError(f'{lead} is no option "{name}".{did_you_mean(name, known)}')


def takes(
    kind: Callable[_Parameters, _Arguments],
) -> Callable[[Callable[[_Arguments], _Result]], Callable[_Parameters, _Result]]:
    """Makes a public function whose parameters are the fields of a dataclass, for `help` and type checkers too."""
    declared: Any = kind
    given = {
        own.name: get_args(own.type)[0] | str | None for own in fields(declared) if own.name in options_of(declared)
    }
    parameters = inspect.signature(kind).parameters

    def publish(job: Callable[[_Arguments], _Result]) -> Callable[_Parameters, _Result]:
        @wraps(job, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
        def public(*arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
            refuse_unknown(keywords, parameters)
            with explained_system_errors():
                return job(kind(*arguments, **keywords))

        typed = [own.replace(annotation=given.get(name, own.annotation)) for name, own in parameters.items()]
        vars(public)["__signature__"] = inspect.signature(job).replace(parameters=typed)
        return public

    return publish
