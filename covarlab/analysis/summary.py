"""A result in words: what was read, picked and dropped, and what not to conclude from it."""

from collections import defaultdict
from collections.abc import Iterator

import xarray as xr

from covarlab.analysis.conformations import support
from covarlab.errors import first_few
from covarlab.methods.scoring import TOO_FEW_ROWS
from covarlab.msa.alphabet import PROTEIN
from covarlab.msa.reference import CHAIN_NAMES
from covarlab.msa.selection import FEWEST_ROWS
from covarlab.result.layout import check_result, has_structure, methods_of, rows_dropped
from covarlab.result.settings import BlockRecord, Settings, settings_of

_HANDFUL = 10  # effective rows
_MOST_LISTED = 6


def summary(result: xr.Dataset) -> str:
    """What a result rests on, in words. Read it before the map: a wrong reference or chain gives a plausible picture.

    It names the reference and the rows, any region that was not scored, the structure's chain and where that differs
    from the reference, any stretch in which a structure disagrees with the family, and what can't be concluded.

    Returns:
        Text to print, one fact to a line.

    Example:
        >>> import covarlab as cl
        >>> print(cl.summary(cl.analyze(*cl.example("dhfr"), methods="mi")).splitlines()[-1])
        Chain 'A' differs from the reference at 2 residues: N(23A)P, S148A
    """
    check_result(result)
    return "\n".join(summary_lines(result, support(result) if has_structure(result) else None))


def summary_lines(result: xr.Dataset, supported: xr.Dataset | None) -> list[str]:
    """The lines of `summary`, given what `support` found."""
    methods = methods_of(result)
    made = settings_of(result)
    lines = [_overview(result, made), *_blocks(made), *_missing_chains(made), *_pairing(made)]
    if shortcuts := [f"{label} {how}" for label, how in made.shortcuts.items()]:
        lines.append(f"For speed, {'; '.join(shortcuts)} (a method that you name is exact)")
    for predictor in filter(made.predicts_contacts, methods):
        lines.append(
            f"{predictor} predicts contacts, partly from what proteins are like in general, "
            "and is no evidence of covariation"
        )
    if supported is not None:
        lines += [*_several(made), *result.attrs["structure_match"].split("\n"), *_disagreements(supported)]
    return lines


def _pairing(made: Settings) -> Iterator[str]:
    if not made.has_several_chains:
        return
    if made.matched_by_covariation:
        yield (
            f"{made.matched_by_covariation:,} of the {made.pairing['paired']:,} pairs of rows were matched among paralogs "
            "by covariation, which creates some even between unrelated families"
        )
    yield "Scores between chains mean little unless the chains covary; the interface's verdict says whether they do"


def _several(made: Settings) -> Iterator[str]:
    if made.structure and len(made.structures) > 1:
        names = [own.name for own in made.structures]
        listed = ", ".join(names if len(names) <= _MOST_LISTED else [*names[:2], "…", names[-1]])
        yield f"{len(names)} structures: {listed}. Distances and numbers are those of {made.structure.name}"


def _disagreements(supported: xr.Dataset) -> Iterator[str]:
    lines = supported.attrs["disagreements"].splitlines()
    yield from lines[:_MOST_LISTED]
    if len(lines) > _MOST_LISTED:
        yield f"… and {len(lines) - _MOST_LISTED} more such stretches"
    if lines:
        yield "There the structure may be wrong, or the family may take another conformation, or the pairs may be wrong"


def _overview(result: xr.Dataset, made: Settings) -> str:
    fragments, filtered = rows_dropped(result)
    clauses = [
        f"{made.alignment}: {result.attrs['rows']:,} rows × {result.sizes['i']:,} positions of {made.reference}",
        f"{fragments:,} fragments dropped",
    ]
    if len(made.blocks) == 1:
        clauses.append(_depth(made, made.blocks[0]))
    if filtered:
        clauses.append(f"{filtered:,} rows filtered out")
    if made.thinned_from:
        clauses.append(f"thinned from {made.thinned_from:,} rows, for speed (name the methods to use them all)")
    if made.alphabet is not PROTEIN:
        clauses.append("read as nucleotides")
    return "; ".join(clauses)


def _depth(made: Settings, block: BlockRecord) -> str:
    size = sum(made.parts[k].size for k in {k for pair in block.pairs for k in pair})
    text = f"{block.effective_rows:,.0f} effective rows ({block.effective_rows / size:.1f} per position)"
    return f"{text}, which is too few for any covariation to show" if block.effective_rows < _HANDFUL else text


def _blocks(made: Settings) -> Iterator[str]:
    """A line for each block that was scored apart, and one for each reason why others were not."""
    if len(made.blocks) == 1:
        return
    unscored = defaultdict(list)
    for block in made.blocks:
        region = region_of(made, block)
        if block.unscored:
            unscored[_reason(block)].append(region)
        else:
            yield f"{region[0].upper()}{region[1:]}: scored from {block.rows:,} rows; {_depth(made, block)}"
    for reason, regions in unscored.items():
        yield f"Not scored: {first_few(regions, 4, '; ')}. {reason}"


def _missing_chains(made: Settings) -> Iterator[str]:
    chains = set(CHAIN_NAMES[: len(made.lengths or ())]) if made.positions is None else set()
    for chain in sorted(chains - {part.chain for part in made.parts}):
        yield f"Not scored: chain {chain}. The reference has no residue there that passes the filters"


def _reason(block: BlockRecord) -> str:
    if block.unscored != TOO_FEW_ROWS:
        return str(block.unscored).capitalize()
    covering = "only the reference does" if block.rows == 1 else f"only {block.rows:,} do"
    return f"Too few rows cover that: {covering}, and it takes {FEWEST_ROWS} different ones"


def region_of(made: Settings, block: BlockRecord) -> str:
    """In words, the pairs that a block scores."""

    def name(index: int) -> str:
        part = made.parts[index]
        span = f"positions {part.first}–{part.last}"
        if len(made.lengths or ()) < 2:
            return span
        is_whole_chain = [own.chain for own in made.parts].count(part.chain) == 1
        return f"chain {part.chain}" if is_whole_chain else f"{span} (in chain {part.chain})"

    first, second = block.pairs[0]
    if first == second:
        return name(first)
    return "pairs " + ", and ".join(f"between {name(a)} and {name(b)}" for a, b in block.pairs)
