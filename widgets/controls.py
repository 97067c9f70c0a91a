"""The names of a view's controls, in groups."""

MAX_PAIRS = 5000
LEVELS = ("min_score", "min_probability", "max_fdr")
USUAL_FDR = 0.05

# The controls that each answer depends on.
STRUCTURES = frozenset({"structure", "compared"})
CONTACTS = STRUCTURES | {"cutoff", "measure"}
SEPARATION = frozenset({"min_separation", "between_chains"})
ORDER = SEPARATION | {"tested", "tree"}
RANKING = CONTACTS | ORDER | {"methods"}
CANDIDATES = RANKING | {"agreement", "held_by", "exclusive"}
SHOWN = CANDIDATES | {"n", *LEVELS}
GROUPS = frozenset({"groups", "labels"})
COLOURING = GROUPS | {"structure_colour", "predictor", "sectors"}
SELECTION = frozenset({"pair", "residue", "mutant"})
