"""Which rows of an alignment the names in a user's table stand for."""

import re
from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

_RANGE = re.compile(r"/\d+-\d+$")
_ACCESSION = re.compile(r"(?:(?:sp|tr|gi|ref|gb|emb|dbj)\||uniref\d+_)([^|]+)")


class RowNames:
    """Finds rows by their names, or by the shorter and longer forms that a table may have of them."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = dict.fromkeys(names)
        self._by_form: dict[str, list[str]] = defaultdict(list)
        for name in self.names:
            bare = _RANGE.sub("", name).lower()
            fields = [*bare.split("|"), *_ACCESSION.findall(bare)]
            unversioned = [re.sub(r"(?<=\d)\.\d+$", "", field) for field in fields]
            for form in {name.lower(), bare, *fields, *unversioned} - {""}:
                self._by_form[form].append(name)

    def find(self, cell: str) -> list[str]:
        """The names that a cell stands for: one, or those of several stretches of one protein."""
        title = cell.removeprefix(">").strip()
        if not title:
            return []
        word = title.split()[0]
        for name in (cell, title, "_".join(title.split()), word):
            if name in self.names:
                return [name]
        bare = _RANGE.sub("", word).lower()
        for form in (word.lower(), bare, *_ACCESSION.findall(bare)):
            found = self._by_form.get(form, [])
            if len({_RANGE.sub("", name) for name in found}) > 1:  # such as "sp", or a species
                continue
            if found := [name for name in found if _may_be_one_stretch(name, word)]:
                return found
        return []

    def count(self, cells: pd.Series) -> int:
        """How many different cells name a row."""
        return sum(1 for cell in cells.unique() if self.find(cell))


def _may_be_one_stretch(name: str, other: str) -> bool:
    return len({*_RANGE.findall(name), *_RANGE.findall(other)}) < 2
