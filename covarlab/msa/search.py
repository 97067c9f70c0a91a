"""From one sequence to an alignment of its homologs."""

import math
import re
import warnings
from dataclasses import replace
from functools import partial
from importlib.metadata import version

from covarlab.errors import InputError
from covarlab.io import colabfold
from covarlab.io.files import Source
from covarlab.msa.alignment import Alignment, from_parsed
from covarlab.msa.alphabet import PROTEIN
from covarlab.msa.database import Database
from covarlab.msa.formats import parse
from covarlab.msa.hmmer import Match
from covarlab.msa.parsed import Parsed
from covarlab.msa.query import Query, read_query
from covarlab.msa.rounds import Hit, iterate
from covarlab.msa.titles import split_title

COLABFOLD = "colabfold"
ITERATIONS = 5
EVALUE = 0.001
MAX_HITS = 100_000


def search(
    query: Source,
    database: Source,
    *,
    iterations: int = ITERATIONS,
    evalue: float = EVALUE,
    max_hits: int = MAX_HITS,
) -> Alignment:
    """Find a protein's homologs and align them to it, when you have a sequence and no alignment yet.

    A FASTA file is searched on this computer, as jackhmmer would: each round's hits make the next round's profile.

    Args:
        query: One protein: a path, an open file, or the sequence itself, with or without a FASTA title.
        database: A FASTA file of proteins, plain or gzipped, of any size; your own unaligned homologs will do. Or
            "colabfold", which sends the sequence to a third party: ColabFold's public MMseqs2 service, or the server
            that the environment variable `COVARLAB_COLABFOLD_URL` names. That service chooses its own settings.
        iterations: The most rounds. The search ends sooner if a round adds under 0.3% to the hits.
        evalue: A hit must be so good that chance would give only this many like it in the database.
        max_hits: Only so many sequences are kept, the best.

    Returns:
        An `Alignment` with a column for each residue of the query, which is its first row. Each stretch that matches
        is a row, best first, named like `P12345/20-150` and with its description. `origin` holds the settings.

    Raises:
        ConnectionError: If the service gives no alignment. The message says why.

    Example:
        >>> import io
        >>> import covarlab as cl
        >>> family = cl.read_alignment(cl.example("trypsin")[0])
        >>> unaligned = "".join(f">protease{k}\\n{family.sequence(k)[0]}\\n" for k in range(1, 21))
        >>> found = cl.search(family.sequence(0)[0], io.StringIO(unaligned), iterations=2)
        >>> found.names[0], found.origin["hits"]
        ('query', 20)
    """
    _check_settings(iterations, evalue, max_hits)
    own = read_query(query)
    if database != COLABFOLD:
        return _from_file(own, Database(database), int(iterations), float(evalue), int(max_hits))
    if (iterations, evalue, max_hits) != (ITERATIONS, EVALUE, MAX_HITS):
        raise InputError("ColabFold's service sets its own iterations, E-value and number of hits. Leave them out.")
    found = colabfold.fetch_homologs(own.sequence, partial(_from_service, own))
    if len(found) == 1:
        raise InputError(f"ColabFold's service found no homolog of {own.name!r}. Check the sequence.")
    return found


def _check_settings(iterations: int, evalue: float, max_hits: int) -> None:
    for name, count in (("number of iterations", iterations), ("most hits to keep", max_hits)):
        if not (1 <= count < math.inf and count == int(count)):
            raise InputError(f"The {name} can't be {count!r}. Give a whole number, 1 or more.")
    if not 0 < evalue < math.inf:
        raise InputError(f"The E-value can't be {evalue!r}. Give a number above 0, such as {EVALUE}.")


def _from_service(query: Query, texts: list[str]) -> Alignment:
    """One alignment from the service's several, each of which starts with the query under a number."""
    parsed = Parsed([query.name], [query.sequence], descriptions=[query.description])
    for own in map(parse, texts):
        if not own.rows or not _is_same(own.rows[0], query.sequence):
            raise InputError("it does not start with the sequence that was sent")
        parsed.names += own.names[1:]
        parsed.descriptions += own.descriptions[1:]
        parsed.rows += own.rows[1:]
    try:
        alignment = from_parsed(f"{query.name} in {COLABFOLD}", parsed, PROTEIN.name)
    except InputError as error:
        raise InputError("its rows are damaged") from error
    origin = {
        "program": "MMseqs2",
        "database": COLABFOLD,
        "server": colabfold.server_name(),
        "mode": colabfold.MODE,
        "hits": len(alignment) - 1,
    }
    return replace(alignment, origin=origin)


def _is_same(returned: str, sent: str) -> bool:
    """MMseqs2 may put its own letter for a rare one, such as X for U."""
    if len(returned) != len(sent):
        return False
    return all(new == old for new, old in zip(returned, sent, strict=True) if old in PROTEIN.residues)


def _from_file(query: Query, database: Database, iterations: int, evalue: float, max_hits: int) -> Alignment:
    found, rounds = iterate(query.sequence, database, iterations, evalue, max_hits)
    hits = _without_query(found.hits, query)
    if not hits:
        raise InputError(
            f"{database.name} has no homolog of {query.name!r} among its {found.searched:,} sequences, at an E-value "
            f"of {evalue:g}. Check the sequence, or search a larger database."
        )
    if found.significant > max_hits:
        warnings.warn(
            f"{database.name} has {found.significant:,} hits, and only the best {max_hits:,} were kept.", stacklevel=3
        )
    parsed = Parsed([query.name], [query.sequence], descriptions=[query.description])
    for hit in hits:
        name, description = split_title(hit.title)
        for match in hit.matches:
            parsed.names.append(_with_range(name or f"row{hit.place + 1}", match, len(hit.sequence)))
            parsed.descriptions.append(description)
            parsed.rows.append(match.row)
    origin = {
        "program": "pyhmmer",
        "version": version("pyhmmer"),
        "database": database.name,
        "iterations": iterations,
        "iterations_run": rounds,
        "evalue": evalue,
        "max_hits": max_hits,
        "sequences_searched": found.searched,
        "hits": len(hits),
    }
    return replace(from_parsed(f"{query.name} in {database.name}", parsed, PROTEIN.name), origin=origin)


def _without_query(hits: list[Hit], query: Query) -> list[Hit]:
    """Drop the query's own entry: the copy that has its name, or else the first. Other copies are other organisms'."""
    copies = [hit for hit in hits if hit.sequence == query.sequence]
    named = [hit for hit in copies if split_title(hit.title)[0] == query.name]
    dropped = {hit.place for hit in named or copies[:1]}
    return [hit for hit in hits if hit.place not in dropped]


def _with_range(name: str, match: Match, length: int) -> str:
    """A name such as P12345/20-150. If it has its sequence's range already, the numbers stay the whole protein's."""
    before = 0
    given = re.fullmatch(r"(.*)/(\d+)-(\d+)", name)
    if given and int(given[3]) - int(given[2]) + 1 == length:
        name = given[1]
        before = int(given[2]) - 1
    return f"{name}/{before + match.first}-{before + match.last}"
