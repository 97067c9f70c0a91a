"""The workshop's answers, and the learners' version of its notebooks."""

import json
import math
import re
from typing import Any

from covarlab.errors import check_choice

# Each exercise's answer, and what to think about if it is missed.
_ANSWERS: dict[str, tuple[Any, str]] = {
    "1.1": (2.0, "Multiply the share of D in one column, the share of D in the other, and the number of rows."),
    "1.2": (0.0, "Pass the two columns to mutual_information. Does a column that never changes tell you anything?"),
    "1.3": ({57, 195}, "Sort by score, and read the structure's numbers, not i and j."),
    "2.1": (0.25, "A row weighs one over the number of rows like it, itself included."),
    "2.2": (0.15, "Subtract the product of the two rows' means, divided by the overall mean."),
    "3.1": ({5, 25}, "Which two positions are linked only through a third?"),
    "3.2": ("gremlin", "Take the method with the highest precision: idxmax() gives its name."),
    "4.1": (2.3, "Divide the result's effective_rows attribute by its number of positions."),
    "4.2": (2.0, "Probabilities add up to the number of contacts that you should expect."),
    "5.1": ("rows", "Look at the rows that were scored, and at what the threshold changes."),
}
_SOLUTION = re.compile(r"(?m)^(\w+) = .*# solution$")


def check(exercise: str, answer: Any) -> None:
    """Say whether an answer is right.

    >>> check("2.1", 1 / 4)
    ✓ Right.
    """
    check_choice("exercise", exercise, _ANSWERS)
    right, nudge = _ANSWERS[exercise]
    if answer is Ellipsis:
        print("Not answered yet: put your answer in place of the three dots.")
    else:
        print("✓ Right." if _agrees(answer, right) else f"✗ Not yet. {nudge}")


def _agrees(answer: Any, right: Any) -> bool:
    try:
        if isinstance(right, float):
            return math.isclose(answer, right, rel_tol=0.03, abs_tol=1e-3)
        return set(answer) == right if isinstance(right, set) else answer.strip().lower() == right
    except (TypeError, AttributeError):
        return False


def for_learners(notebook: str) -> str:
    """A notebook's text with each line that ends in `# solution` left for the learner to fill in."""
    content = json.loads(notebook)
    for cell in content["cells"]:
        cell["source"] = _SOLUTION.sub(r"\1 = ...  # your answer", "".join(cell["source"]))
    return json.dumps(content, indent=1)
