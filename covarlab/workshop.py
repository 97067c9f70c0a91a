"""What the workshop's lessons import: their answers, and the toy family."""

import math
import re
from collections.abc import Set
from typing import Any

import numpy as np

from covarlab.errors import check_choice
from covarlab.models.potts import PottsModel
from covarlab.models.simulation import simulate
from covarlab.msa.alignment import Alignment

# Each exercise's answer, and what to think about if it is missed.
_ANSWERS: dict[str, tuple[Any, str]] = {
    "1.1": (2.0, "Multiply the share of D in one column, the share of D in the other, and the number of rows."),
    "1.2": (0.0, "Pass the two columns to mutual_information. Does a column that never changes tell you anything?"),
    "1.3": ({57, 195}, "Look at the serine's best partners, and give the structure's numbers, not i and j."),
    "2.1": (0.25, "A row weighs one over the number of rows like it, itself included."),
    "2.2": (0.15, "Subtract the product of the two columns' means, divided by the overall mean."),
    "3.1": ({5, 25}, "Which two positions are linked only through a third?"),
    "3.2": ("gremlin", "Take the method with the highest precision: idxmax() gives its name."),
    "4.1": (2.3, "Divide the result's effective_rows attribute by its number of positions."),
    "4.2": (2.0, "Probabilities add up to the number of contacts that you should expect."),
    "5.1": ("rows", "Look at the rows that were scored, and at what the threshold changes."),
}
_AMOUNT = re.compile(r"(-?\d*\.?\d+(?:e[-+]?\d+)?) *(%|/ *[1-9]\d*)?")  # as in 0.25, 25% or 1/4

PLANTED = ((4, 20), (9, 27), (14, 23))
"""The only pairs that are coupled in `toy_family`."""

_ROWS, _COLUMNS = 300, 40
_LOOPS = ((11, 12), (17, 18), (32, 36))  # first and last positions


def check(exercise: str, answer: Any) -> None:
    """Say whether an answer is right, in whatever form it is written.

    >>> check("2.1", 1 / 4)
    ✓ Right.
    >>> check("1.3", "His57 and Ser195")
    ✓ Right.
    """
    check_choice("exercise", exercise, _ANSWERS)
    right, nudge = _ANSWERS[exercise]
    if answer is Ellipsis:
        print("Not answered yet: put your answer in place of the three dots.")
    else:
        print("✓ Right." if _agrees(_as_text(answer), right) else f"✗ Not yet. {nudge}")


def _as_text(answer: Any) -> str:
    """The items of an answer, be it one value, a tuple, an array or a table's row."""
    items = np.array(list(answer) if isinstance(answer, Set) else answer, dtype=object)
    return " ".join(map(str, items.flat)).lower()


def _agrees(text: str, right: float | set[int] | str) -> bool:
    if isinstance(right, set):
        return sorted(map(float, re.findall(r"\d+\.?\d*", text))) == sorted(right)
    if isinstance(right, str):
        return set(re.findall(r"\w+", text)) - {"more"} == {right}
    amounts = _AMOUNT.findall(text.replace(",", ".").replace("−", "-"))
    if len(amounts) != 1:
        return False
    number, over = amounts[0]
    divisor = 100 if over == "%" else int(over.removeprefix("/") or 1)
    return math.isclose(float(number) / divisor, right, rel_tol=0.03, abs_tol=1e-3)


def toy_family(*, ancestry: bool = False, conservation: bool = False, gaps: bool = False, seed: int = 0) -> Alignment:
    """300 independent rows of 40 columns, each of four letters, in which only the `PLANTED` pairs are coupled.

    Args:
        ancestry: Add 100 copies each of three rows, as if three species had been sequenced over and over.
        conservation: Let the columns outside the planted pairs range from two letters to all twenty.
        gaps: Let each of three loops, at 11–12, 17–18 and 32–36, be missing from 60% of the rows.
        seed: Another gives another draw.

    >>> toy_family(ancestry=True)
    <Alignment from_rows: 600 protein rows × 40 columns>
    """
    drawn = simulate(_toy_model(conservation), _ROWS, seed=seed)
    letters = np.array([list(row) for row in drawn.rows])
    if gaps:
        rng = np.random.default_rng(seed)
        for first, last in _LOOPS:
            is_missing = rng.random(_ROWS) < 0.6
            is_missing[0] = False  # the reference has every position
            letters[is_missing, first - 1 : last] = "-"
    rows = ["".join(row) for row in letters]
    return Alignment.from_rows(rows + 100 * rows[:3] if ancestry else rows)


def _toy_model(conservation: bool) -> PottsModel:
    variety = np.resize([20, 16, 20, 12, 2, 2, 16] if conservation else 4, _COLUMNS)  # the letters that a column allows
    variety[np.ravel(PLANTED) - 1] = 4
    fields = np.where(np.arange(20) < variety[:, None], 0, -20)
    return PottsModel(fields, dict.fromkeys(PLANTED, 1.3 * np.eye(20)))
