"""A method as a result records it, and the way back to an object that can be run again."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from covarlab.errors import InputError
from covarlab.methods import METHODS
from covarlab.methods.base import DEFINED, Method, full_name

IMPORTED = "imported"
_UNSAVED = "not saved"


@dataclass(frozen=True)
class MethodRecord:
    """A method's `name` and `settings`. `users_class` is the full name of its class, if that is not one of ours."""

    name: str
    settings: Mapping[str, Any]
    colour: str | None = None
    predicts_contacts: bool = False
    users_class: str | None = None

    @classmethod
    def of(cls, method: Method) -> Self:
        settings = {setting.name: getattr(method, setting.name) for setting in fields(method)}
        users_class = None if type(method) in METHODS.values() else full_name(type(method))
        return cls(method.name, settings, method.colour, method.predicts_contacts, users_class)

    def to_json(self) -> dict[str, Any]:
        stored = {"method": self.name, **json.loads(json.dumps(self.settings, default=_plain))}
        if self.users_class:
            stored["class"] = {"name": self.users_class, "colour": self.colour, "predicts": self.predicts_contacts}
        return stored

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        name = stored["method"]
        settings = {key: _frozen(value) for key, value in stored.items() if key not in ("method", "class")}
        if own := stored.get("class"):
            return cls(name, settings, own["colour"], own["predicts"], own["name"])
        kind = METHODS.get(name, Method)
        return cls(name, settings, kind.colour, kind.predicts_contacts)

    def rebuilt(self) -> Method:
        """The method. A user's class must have been defined in this session: a saved file never makes code run."""
        if self.name == IMPORTED:
            raise InputError("it came from another program. Choose one of covarlab's methods")
        # Format 1 recorded a user's method by its name alone.
        named = [kind for kind in DEFINED.values() if getattr(kind, "name", None) == self.name]
        kind = DEFINED.get(self.users_class) if self.users_class else METHODS.get(self.name, next(iter(named), None))
        if kind is None:
            raise InputError(f"its class, {self.users_class or self.name}, is not defined. Define or import it first")
        for setting, value in self.settings.items():
            if isinstance(value, dict) and _UNSAVED in value:
                raise InputError(f"its setting {setting} could not be saved. Use numbers, text and tuples as settings")
        return kind(**self.settings)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else {_UNSAVED: repr(value)}


def _frozen(value: Any) -> Any:
    """JSON has only lists, but a method's settings can't change."""
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
