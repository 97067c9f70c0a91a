"""Lists of scored pairs, as other programs and spreadsheets write them. Errors leave the file's name to the caller."""

import re
from collections import defaultdict
from dataclasses import dataclass

import pandas as pd

from covarlab.errors import InputError
from covarlab.io.tables import find_header, parse_numbers, parse_table

# Our RR files hold scaled scores, unless they have this remark.
OUR_METHOD = "METHOD covarlab"
OUR_PROBABILITY = "REMARK The last field is the probability of contact"

_SCORE_TITLES = ("cn", "score", "probability")  # the first that a table has is its score
_SYNONYMS = {"a_i": "residue_i", "a_j": "residue_j", "segment_i": "chain_i", "segment_j": "chain_j"}
_SYNONYMS |= {"algorithm": "method"}
_COLUMNS = ["method", "i", "j", "chain_i", "chain_j", "residue_i", "residue_j", "score", "probability"]
_CASP_RECORD = re.compile(r"^(PFRMAT|TARGET|AUTHOR|METHOD|REMARK|RMODE|MODEL|ENDMDL|END)(\s|$)", re.MULTILINE)
_CASP_CONTACT = 8  # Å
# What a line's fields hold, by their count.
_WITH_LETTERS = {
    6: ("i", "residue_i", "j", "residue_j", "fn", "score"),  # plmc
    8: ("i", "residue_i", "j", "residue_j", "mi_raw", "mi_apc", "di", "score"),  # EVcouplings' mean field
}
_WITHOUT_LETTERS = {
    3: ("i", "j", "score"),
    5: ("i", "j", "lower", "upper", "score"),
    13: ("i", "j", "score", *(f"bin_{k}" for k in range(10))),  # CASP's RMODE 2
}


@dataclass(frozen=True, eq=False)
class Listing:
    """A file's pairs, in its own numbering, and the sequence that it gives, if any.

    `pairs` is indexed by line. It has numbers in `i`, `j`, `score` and `probability`, and text in `method`,
    `chain_i`, `chain_j`, `residue_i` and `residue_j`. What the file doesn't state is NaN or "".
    """

    pairs: pd.DataFrame
    sequence: str = ""


def parse_listing(text: str) -> Listing:
    """Read a table with titles, a plmc or EVcouplings list, or CASP RR."""
    if find_header(text, "ij") and not re.search(r"(?m)^PFRMAT", text):
        return Listing(_checked(_titled(text)))
    tabbed = re.sub(r"[ \t|]+", "\t", re.sub(r"(?m)^ +", "", text))
    if find_header(tabbed, "ij") and not _CASP_RECORD.search(text):
        return Listing(_checked(_titled(tabbed)))
    cells, sequence = _untitled(text)
    return Listing(_checked(cells), sequence)


def _titled(text: str) -> pd.DataFrame:
    table = parse_table(text, "ij")
    table = table.rename(columns={theirs: ours for theirs, ours in _SYNONYMS.items() if ours not in table})
    score = next((title for title in _SCORE_TITLES if title in table), None)
    if score is None:
        raise InputError(f"none of its columns is titled {' or '.join(_SCORE_TITLES)}. Title the scores 'score'")
    if "number_i" in table:  # our own table, whose i and j count on through the chains
        table = table.drop(columns=["chain_i", "chain_j"], errors="ignore")
    is_note = ~table["i"].str.contains(r"^\d") & ~table["j"].str.contains(r"\d")  # as units or a footnote are
    is_total = table.iloc[:, 0].str.fullmatch(r"(?i)totals?:?")
    return table.assign(score=table[score])[~is_note & ~is_total]


def _untitled(text: str) -> tuple[pd.DataFrame, str]:
    """The fields of the lines that start with a residue, and the sequence. Each later MODEL is a method."""
    rows: dict[int, list[str]] = {}
    models: list[int] = []
    sequences: defaultdict[int, str] = defaultdict(str)
    records: list[str] = []
    model = 0
    closed = False
    for number, line in enumerate(text.split("\n"), 1):
        line = line.partition("#")[0].strip()
        if record := _CASP_RECORD.match(line):
            records.append(" ".join(line.split()))
            closed = closed or record[1].startswith("END")
            if record[1] == "MODEL":
                model += 1
        elif re.match(r"[A-Za-z]?\d+\s", line):
            rows[number] = line.split()
            models.append(model)
            closed = False
        elif re.fullmatch(r"[A-Z]+|[a-z]+", line):
            sequences[model] += line.upper()

    is_casp = "PFRMAT RR" in records
    if is_casp and not closed:
        raise InputError("it has no END, and seems cut short. Save or download it again")
    if len(set(sequences.values())) > 1:
        raise InputError("its models have different sequences. Give each a file of its own")
    cells = _fields(rows).assign(method=[str(model) if model > 1 else "" for model in models])
    states_probability = is_casp and (OUR_METHOD not in records or OUR_PROBABILITY in records)
    if "upper" in cells:
        cells = cells[parse_numbers(cells["lower"]) < _CASP_CONTACT]  # other lines say that a pair is apart
        states_probability = states_probability and (parse_numbers(cells["upper"]) == _CASP_CONTACT).all()
    if states_probability:
        cells = cells.assign(probability=cells["score"])
    return cells, next(iter(sequences.values()), "")


def _fields(rows: dict[int, list[str]]) -> pd.DataFrame:
    """Titles for the fields. A residue such as B34 is split into its chain and its number."""
    first = next(iter(rows.values()), [])
    has_letters = bool(first) and re.fullmatch(r"\D", first[1])
    titles = (_WITH_LETTERS if has_letters else _WITHOUT_LETTERS).get(len(first))
    if titles is None:
        raise InputError(
            "it is not a whole CCMpred matrix, plmc or EVcouplings list, or CASP RR file. "
            "Check the file; in a table, title the columns i, j and score"
        )
    for line, fields in rows.items():
        if len(fields) != len(titles):
            raise InputError(f"line {line} has {len(fields)} fields, and the first pair has {len(titles)}. Correct it")
    cells = pd.DataFrame(list(rows.values()), index=list(rows), columns=titles)
    for end in "ij":
        cells[[f"chain_{end}", end]] = cells[end].str.extract(r"([A-Za-z]?)(.*)")
    return cells


def _checked(cells: pd.DataFrame) -> pd.DataFrame:
    """The columns of a `Listing`, from text."""
    if cells.empty:
        raise InputError("it lists no pairs. Export it again")
    pairs = cells.reindex(columns=_COLUMNS, fill_value="")
    for end in "ij":
        numbers = parse_numbers(pairs[end])
        if (wrong := (numbers % 1 != 0) | (numbers.abs() > 1e9)).any():
            line = wrong.idxmax()
            raise InputError(f"line {line} has {pairs[end][line]!r} as its {end}. Give a residue's number")
        pairs[end] = numbers.astype(int)
        pairs[f"chain_{end}"] = pairs[f"chain_{end}"].str.replace(r"_\d+$", "", regex=True)  # EVcouplings' A_1
    pairs["method"] = pairs["method"].str.removeprefix("'")  # the mark that keeps a name from being a formula
    pairs["score"] = parse_numbers(pairs["score"])
    pairs["probability"] = parse_numbers(pairs["probability"])

    for method, scores in pairs.groupby("method")["score"]:
        if scores.isna().all():
            raise InputError(f"its score column is empty{f' for {method}' if method else ''}. Export it with scores")
    pairs = pairs.dropna(subset="score")
    same_pair = ["method", "chain_i", "i", "chain_j", "j"]
    if (repeated := pairs.drop_duplicates([*same_pair, "score"]).duplicated(same_pair)).any():
        raise InputError(
            f"line {repeated.idxmax()} gives a pair a second score. Keep one, or tell them apart in a column 'method'"
        )
    return pairs
