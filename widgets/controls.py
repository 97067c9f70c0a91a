"""The names of a view's controls, in groups."""

MAX_PAIRS = 5000
LEVELS = {"min_score": "score", "min_probability": "probability"}

# The controls that each answer depends on.
CONTACTS = frozenset({"cutoff", "measure"})
SEPARATION = frozenset({"min_separation", "between_chains"})
RANKING = CONTACTS | SEPARATION | {"methods"}
CANDIDATES = RANKING | {"agreement", "held_by", "exclusive"}
SHOWN = CANDIDATES | {"n", *LEVELS}
SELECTION = frozenset({"pair", "residue", "mutant"})
