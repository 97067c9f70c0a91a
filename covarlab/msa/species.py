"""Each row's species, from the titles that the sequence databases write, or from the user's table.

    UniProt    sp|P02916|MALF_ECOLI Permease MalF OS=Escherichia coli (strain K12) OX=83333 GN=malF
    UniRef     UniRef90_A0A1C6VGH7 Xylanase n=1 Tax=Micromonospora yangpuensis TaxID=683228 RepID=A0A1C6VGH7_9ACTN
    NCBI       WP_000011013.1 DEAD/DEAH box helicase [Streptococcus pneumoniae]
    Pfam       MALF_ECOLI/20-150, and Stockholm's OS tag, which reaches the description as OS=

A genus, a family or "uncultured bacterium" is no species: two rows under it need not come from one genome.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from covarlab.errors import InputError, some
from covarlab.io.groups import CATCH_ALL, GroupSource, read_groups
from covarlab.msa.alignment import Alignment

SpeciesSource: TypeAlias = GroupSource | tuple[GroupSource, GroupSource]

_NEARLY_AS_MANY = 0.8  # a more exact kind of key is kept if it pairs this share of the rows that the best kind does

_TAXON = re.compile(r"(?:\bOX|\bTaxID|_TaxID)=(\d+)", re.IGNORECASE)
_TAGGED_NAME = re.compile(r"(?:^|\s)(?:OS|Tax)=(.+?)(?=\s+\w+=|$)")
_BRACKETED_NAME = re.compile(r"(?:^|\s)\[(?:organism=)?((?:\[[A-Z]\w+\]|[A-Z][a-z]\w*) [^\[\]=]+)\]")
_ENTRY_NAME = re.compile(r"(?:^|\||RepID=)[A-Z0-9]{1,10}_([A-Z][A-Z0-9]{2,4})(?=$|[\s/|])")  # never as in _9BACT
_FURTHER_TITLE = re.compile(r"\x01| >")  # NCBI's nr lists the titles of all identical sequences
_NO_SPECIES = re.compile(
    r"^(uncultured|unclassified|unidentified|synthetic)\b|metagenome|environmental sample"
    r"|\b(bacterium|archaeon|organisms?|sp|spp|group|subgroup|complex|clade)\.?$"
    r"|^[a-z]*$"
)
_BINOMIAL = re.compile(r"[a-z]+ (?!(?:bacterium|archaeon|sp|cf|aff|genomosp|endosymbiont)\b)[a-z-]+(?= |$)")


class Keys(NamedTuple):
    """The ways in which a title names its species, the most exact first; "" where it does not."""

    taxon: str = ""  # NCBI's number, which may be a strain's
    name: str = ""
    code: str = ""  # UniProt's, such as ECOLI


def species_keys(name: str, description: str) -> Keys:
    """What one row's title says about its species."""
    description = _FURTHER_TITLE.split(description)[0]
    if "MULTISPECIES:" in description:
        return Keys()
    entry = _ENTRY_NAME.search(name) or _ENTRY_NAME.search(description)
    code = entry[1] if entry and not entry[1].startswith("UNC") else ""  # UNCCL is any "Clostridia bacterium"
    taxon = found[1] if (found := _TAXON.search(description)) else ""
    if tagged := _TAGGED_NAME.search(description):
        organism = plain_name(tagged[1])
        return Keys(taxon if organism else "", organism, code)
    bracketed = _BRACKETED_NAME.findall(description)
    return Keys(taxon, plain_name(bracketed[-1]) if bracketed else "", code)


def plain_name(organism: str) -> str:
    """An organism's name without its strain, on which the databases differ; "" if it is no species.

    Viruses, and names such as "Bacillus sp. X1", need all their words to be told apart.
    """
    name = " ".join(re.sub(r"[\[\]']|^candidatus ", "", organism.lower()).split())
    without_remarks = name.partition(" (")[0]
    if _NO_SPECIES.search(without_remarks) and "(strain" not in name:
        return ""
    binomial = _BINOMIAL.match(name)
    if binomial and not re.search(r"virus|phage\b", name):
        return binomial[0].capitalize()
    return re.sub(r"\(strain |[()]", "", name).capitalize()


def shared_species(
    first: Alignment, second: Alignment, species: SpeciesSource | None = None
) -> tuple[list[str], list[str]]:
    """Each row's species in two families, or "", by a kind of key that both have. The queries need none."""
    if species is None:
        kinds = list(zip(_from_titles(first), _from_titles(second), strict=True))
    else:
        kinds = [_from_table(first, second, species)]
    counts = [_rows_in_common(*labels) for labels in kinds]
    if not any(counts):
        examples = [_examples([labels[side] for labels in kinds]) for side in (0, 1)]
        raise InputError(
            f"{first.source} and {second.source} have no species in common, besides their queries: the first has "
            f"{examples[0]}, and the second {examples[1]}. Search one database for both, or give species=, a table "
            "of the rows' names and their species."
        )
    return kinds[_most_exact(counts)]


def species_of(alignment: Alignment) -> list[str]:
    """Each row's species, or "", by the most exact kind of key that nearly as many rows have as any."""
    kinds = _by_kind(alignment)
    counts = [sum(map(bool, labels)) for labels in kinds]
    return kinds[_most_exact(counts)]


def _most_exact(counts: list[int]) -> int:
    """The first kind of key that serves nearly as many rows as the best does."""
    return next(kind for kind, count in enumerate(counts) if count >= _NEARLY_AS_MANY * max(counts))


def _by_kind(alignment: Alignment) -> list[list[str]]:
    """For each kind of key, every row's."""
    keys = map(species_keys, alignment.names, alignment.descriptions)
    return [list(labels) for labels in zip(*keys, strict=True)]


def _from_titles(alignment: Alignment) -> list[list[str]]:
    kinds = _by_kind(alignment)
    if not any(any(labels[1:]) for labels in kinds):
        title = f"{alignment.names[-1]} {alignment.descriptions[-1]}".strip()
        raise InputError(
            f"{alignment.source}: no homolog's title names a species; the last is {title[:80]!r}. Search a database "
            "whose titles do (OX=562, TaxID=562, [Escherichia coli] or MALG_ECOLI), or give species=, a table of the "
            "rows' names and their species."
        )
    return kinds


def _from_table(first: Alignment, second: Alignment, species: SpeciesSource) -> tuple[list[str], list[str]]:
    if isinstance(species, tuple):
        if len(species) != 2:
            raise InputError(f"species= holds {len(species)} tables. Give one for both families, or one for each.")
        of_first = read_groups(species[0], first.names)
        of_second = read_groups(species[1], second.names)
    else:
        of_first = of_second = read_groups(species, [*first.names, *second.names])
    return _labelled(first, of_first), _labelled(second, of_second)


def _labelled(alignment: Alignment, labels: dict[str, str]) -> list[str]:
    given = [labels.get(name, "") for name in alignment.names]
    return ["" if label.lower() in CATCH_ALL else label for label in given]


def _rows_in_common(first: Sequence[str], second: Sequence[str]) -> int:
    """How many homologs, in the family that has fewer, are of a species that both have."""
    common = (set(first[1:]) & set(second[1:])) - {""}
    return min(sum(label in common for label in labels[1:]) for labels in (first, second))


def _examples(kinds: list[list[str]]) -> str:
    fullest = max(kinds, key=lambda labels: sum(map(bool, labels)))
    return some(list(dict.fromkeys(filter(None, fullest[1:]))), 2) or "none"
