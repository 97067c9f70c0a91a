"""covarlab's advice, put for someone who has the upload page's controls and no Python.

tests/widgets/test_upload.py reads every message in the package, and fails on advice that is missing here.
"""

import re
from html import escape, unescape

import ipywidgets

_FOR_THE_PAGE = {
    r"Add one with with_structure\(.*?\)": "Choose one at the top of the page, and press Analyze",
    r"; with_structures\(result, path\) takes them all": "",
    r"The alignment comes first": "Choose it with the Alignment button",
    r"align them to your sequence with search.*": "press the “Align them” button, above.",
    r"Try again later, or search a FASTA file on this computer": "Try again later, or upload homologs of your own",
    r"Covariation needs an alignment of many\.$": r"\g<0> To get one, use “Start from one sequence”.",
    r"with positions=\(first, last\)": "with Positions, under Options",
    r"positions=(.+?) must be": r"Positions \1, under Options, must be",
    r"; position\(result, \.\.\.\) converts a number in the structure": "",
    r"in (it|the alignment) with lengths=": r"in \1 as Chain lengths, under Options",
    r"(with|or) assembly='(.+?)'": r"\1 the Assembly “\2”, under Options",
    r"with column=, from": "in the Column box, from",
    r"([Gg]ive) offset=": r"\1 the Offset",
    r"with labels= or column=": "in the Compare or Column box",
    r"choose another column=": "name another in the Column box",
    r"by cutting the result: result\.sel\(i=part, j=part\)": "with Positions, under Options",
    r"Loosen `filters`": "Loosen the Filters, under Options",
    r"To use these filters: analyze\(.*": "",
    r"name the methods to use them all": "tick Methods, under Options, to use them all",
    r"raise time_limit \(in seconds\)": "raise the Time limit, under Options",
    r"Raise (its|the method's) max_iterations(, or its penalties)?": "Tick other Methods, under Options",
}
_NOTE = re.compile(r'(<span class="covarlab-(?:note|error)">)([^<]*)')


def reworded(text: str) -> str:
    for advice, replacement in _FOR_THE_PAGE.items():
        text = re.sub(advice, replacement, text)
    return text


def reword_notes(widget: ipywidgets.Widget) -> None:
    """Reword every note and error inside a widget, now and whenever one is changed or added."""
    seen: set[ipywidgets.Widget] = set()

    def visit(own: ipywidgets.Widget) -> None:
        if own not in seen:
            seen.add(own)
            own.observe(lambda _: visit(own), "value" if isinstance(own, ipywidgets.HTML) else "children")
        if isinstance(own, ipywidgets.HTML):
            own.value = _NOTE.sub(lambda found: found[1] + escape(reworded(unescape(found[2]))), own.value)
        for child in getattr(own, "children", ()):
            visit(child)

    visit(widget)
