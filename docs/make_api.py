"""Write api.md from the docstrings: `python docs/make_api.py`. A test checks that the page is up to date."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import covarlab
from covarlab import widgets
from covarlab.docstrings import SHARED, entries, sections

PAGE = Path(__file__).with_name("api.md")
MODULES = (covarlab, widgets, widgets.plots)

_INTRODUCTION = """\
# API

These names, and what the other pages show, are the public interface. `help()` on any of them says the same as this
page, which `python docs/make_api.py` writes from their docstrings. `covarlab.__version__` is the release. The commands
are `covarlab search`, `run`, `export`, `mutations`, `align`, `lab` and `app`, and each takes `--help`.
"""


def public(module: ModuleType) -> dict[str, Any]:
    """A module's public functions and classes, in alphabetical order."""
    names = sorted(module.__all__, key=str.lower)
    return {name: item for name in names if callable(item := getattr(module, name))}


def page() -> str:
    lines = [_INTRODUCTION]
    for module in MODULES:
        links = ", ".join(f"[`{name}`](#{_anchor(name)})" for name in public(module))
        lines += [f"**`{module.__name__}`**: {links}", ""]
    lines += ["## Shared arguments", "", "These mean the same everywhere, unless a name's entry says otherwise.", ""]
    lines += [*(f"- `{name}`: {text}" for name, text in SHARED.items()), ""]
    for module in MODULES:
        lines += [f"## `{module.__name__}`", ""]
        for name, item in public(module).items():
            lines += [f'<a id="{_anchor(name)}"></a>', "", f"### `{name}`", "", *_entry(name, item)]
    return "\n".join(lines)


def _anchor(name: str) -> str:
    """Anchors ignore case, and a class may be named like a function."""
    return f"class-{name.lower()}" if name[0].isupper() else name


def _entry(name: str, item: Any) -> Iterator[str]:
    if not (isinstance(item, type) and issubclass(item, Exception)):
        yield from (f"`{name}{_signature(item)}`", "")
    for heading, text in sections(item).items():
        if heading in ("Args", "Attributes"):
            own = [f"- `{names}`: {said}" for names, said in entries(text).items() if SHARED.get(names) != said]
            yield from (f"**{heading}**", "", *own, "") if own else ()
        elif heading == "Example":
            yield from ("```pycon", text.replace("<BLANKLINE>", "").strip(), "```", "")
        else:
            yield from (f"**{heading}:** {text}" if heading else text, "")
    for method, function in _methods(item).items():
        summary = " ".join(sections(function)[""].split("\n\n")[0].split())
        yield from (f"`{name}.{method}{_signature(function)}`: {summary}", "")


def _methods(item: Any) -> dict[str, Any]:
    """Those of a class's own methods that are for its users, and not for the package that calls it."""
    hooks = {"build", "redraw", "draw", "pick", "cost", "fit", "combine", "check_inputs", "kept_in_result"}
    names = [name for name in vars(item) if name[0] != "_" and name not in hooks] if isinstance(item, type) else []
    return {name: own for name in names if inspect.isroutine(own := getattr(item, name)) and own.__doc__}


def _signature(item: Any) -> str:
    """Without annotations, whose text differs between versions of Python."""
    parameters = inspect.signature(item.__init__ if isinstance(item, type) else item).parameters.values()
    plain = [own.replace(annotation=own.empty) for own in parameters if own.name != "self"]
    return re.sub(r"<\w+ ([\w.]+).*?>", r"\1", str(inspect.Signature(plain)))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
