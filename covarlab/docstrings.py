"""Arguments that many public names share are described once, here, and filled in for `help()`."""

import inspect
import re
import textwrap
from collections.abc import Iterable
from typing import Any

SHARED = {
    # Inputs
    "alignment": "A path, an open file, an `Alignment`, or one of Biopython's alignments.",
    "structure": "A PDB or mmCIF file, as a path or an open file; what `read_structure` returned; or a PDB id or a "
    "UniProt accession, to download.",
    "reference": "The row whose residues are the positions: its name, a part of its name, or its index from 0.",
    "positions": "The first and the last position to use, inclusive. Nothing is renumbered.",
    "lengths": "In an alignment of a complex, each chain's number of residues.",
    "filters": "Which rows and positions to keep: a `Filters`, or a dictionary of its fields.",
    "chain": "The structure's chain, or one for each chain of a complex; by default, the one that matches best.",
    "assembly": 'The biological assembly\'s name, or "file" for the chains as they stand; by default, the first.',
    "seed": "Of the random numbers. The same seed gives the same answer.",
    # Results and their pairs
    "result": "What `analyze` or `load` returned.",
    "results": "One result, or a list of them for their mean and its standard error.",
    "analyses": "Whatever else you report: what `significance`, `sectors`, `specificity` or `mutations` returned.",
    "method": "The name of one of the result's methods; by default, its first.",
    "n": "How many of the best pairs to take; by default L, the number of positions.",
    "pairs": "A table from `top_pairs`.",
    "i": "A position in the reference. `position` converts a number in the structure.",
    "j": "Another position.",
    "min_separation": "The least distance along the chain, |i − j|, of a pair that counts. None means 6, or 4 for "
    "nucleotides. Pairs between two chains always count, so `math.inf` keeps only those.",
    "measure": 'Between what a distance is taken: "cb" (Cβ atoms), "centroid" or "closest" (atoms). None means "cb", '
    'or "closest" for nucleotides.',
    "cutoff": "Residues closer than this, in Å, are in contact.",
    # Ancestry and subfamilies
    "tree": "Your own tree of the rows, whose leaves have their names: a Newick file, or a `Bio.Phylo` tree. By default "
    "one is built.",
    "groups": "Each row's label, by the row's name: a mapping, a Series, or a .csv or .tsv table with the names in one "
    "column and the labels in another. Rows without a label are left out.",
    # Mutations
    "effects": "What `mutations` returned.",
    "predictor": 'One of those in `effects`: "function" (the default), "stability", "potts" or "independent".',
    "scan": "Your measurements, where higher is better tolerated: a .csv or .tsv file, a DataFrame, or a mapping from "
    "variants. They are written like M180T or p.Met180Thr, or in columns titled like wildtype, position and mutant.",
    "column": "The title of the scan's measurements. By default the only column of numbers, or one with a usual title "
    'such as "score".',
    "offset": "What to add to the scan's numbers to give positions. By default its wild-type letters decide.",
    # Methods' settings
    "label": "The method's name in the result, so that a variant can stand beside the original.",
    "apc": "Whether to subtract the background that variable columns and shared ancestry give (average product "
    "correction).",
    "zpx": "Whether to rescale by z-scores, which demotes columns that score high with everything. BY_PRESET means "
    'only under preset="paper".',
    "gap_power": "Scores are multiplied by the share of rows that have both residues, to this power; 0 for not at all.",
    "identity": "Rows as alike as this, from 0 to 1, share one vote. With None, every row has its own.",
    "tolerance": "How close to its answer the solver must come, relatively.",
    "max_iterations": "After so many steps the solver gives up, with a `ConvergenceError`.",
    # Figures
    "width_mm": "The whole figure's width in millimetres, such as 89 for a journal's column; by default, as on screen.",
    "height_mm": "Its height; by default, what suits the width.",
    "font_size": "Of all its text, in points; by default, 8 to 10, as on screen.",
    # Panels
    "source": "A result; or another panel's `view`, to link the two.",
    "controls": "Any of the controls that `View` lists, such as `methods`, `n` or `min_separation`.",
}
_SECTION = re.compile(r"\n\n(?=(?:Args|Attributes|Returns|Raises|Example):\n)")


def sections(item: Any) -> dict[str, str]:
    """A docstring's sections by heading, unindented. The text before the first is under ""."""
    summary, *others = _SECTION.split(inspect.cleandoc(item.__doc__ or ""))
    split = (section.partition(":\n") for section in others)
    return {"": summary, **{heading: textwrap.dedent(body) for heading, _, body in split}}


def entries(section: str) -> dict[str, str]:
    """The descriptions in an Args or Attributes section, by the name or names that lead each."""
    return {names: " ".join(text.split()) for names, text in re.findall(r"(?m)^(\w[\w, ]*): (.*(?:\n +.*)*)", section)}


def parameters(item: Any) -> list[str]:
    """The names of a function's or a class's arguments."""
    if isinstance(item, type) and issubclass(item, Exception):
        return []
    function = inspect.getattr_static(item, "__init__") if isinstance(item, type) else item
    return [name for name in inspect.signature(function).parameters if name != "self"]


def add_shared_arguments(items: Iterable[Any]) -> None:
    """Give each docstring the shared arguments that it does not describe itself, and put all in the signature's order."""
    for item in filter(callable, items):
        parts = sections(item)
        own = entries(parts.pop("Args", ""))
        leader = {name: names for names in own for name in names.split(", ")}  # one entry may describe several
        in_order = [leader.get(name, name) for name in parameters(item) if name in leader or name in SHARED]
        lines = [f"{names}: {own.get(names) or SHARED[names]}" for names in dict.fromkeys([*in_order, *own])]
        summary = parts.pop("")
        if lines:
            arguments = "\n".join(textwrap.fill(line, 100, subsequent_indent="    ") for line in lines)
            parts = {"Args": arguments} | parts
        headed = [f"{heading}:\n{textwrap.indent(text, '    ')}" for heading, text in parts.items()]
        item.__doc__ = "\n\n".join([summary, *headed])
