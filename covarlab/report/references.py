"""The papers in data/references: how the text names each, and the BibTeX of those that it names."""

import re
from functools import cache

from covarlab.data import FOLDER

_OURS = """@misc{{covarlab,
  author = {{{{The covarlab developers}}}},
  title = {{covarlab: covariation in protein alignments}},
  note = {{Software, version {version}}}
}}"""


def cite(*keys: str) -> str:
    """Such as "(Dunn et al., 2008)"."""
    return f"({'; '.join(map(in_text, keys))})"


def bibtex(text: str, version: str) -> str:
    """The entry of this version of covarlab, then that of each paper which the text cites, in its order."""
    places = {key: text.find(in_text(key)) for key in _entries()}
    cited = sorted((key for key, place in places.items() if place >= 0), key=places.__getitem__)
    return "\n\n".join([_OURS.format(version=version), *(_entries()[key] for key in cited)]) + "\n"


@cache
def _entries() -> dict[str, str]:
    text = (FOLDER / "references" / "papers.bib").read_text(encoding="utf-8")
    return {found[1]: found[0] for found in re.finditer(r"(?ms)^@\w+\{(\w+),$.*?^\}$", text)}


def in_text(key: str) -> str:
    """Such as "Dunn et al., 2008"."""
    fields = dict(re.findall(r"(?m)^  (\w+) = \{(.*)\}", _entries()[key]))
    plain = fields["author"].replace('{\\"o}', "ö")
    surnames = [author.partition(",")[0] for author in plain.split(" and ")]
    authors = f"{surnames[0]} et al." if len(surnames) > 2 else " and ".join(surnames)
    return f"{authors}, {fields['year']}"
