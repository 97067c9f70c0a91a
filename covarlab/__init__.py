"""Covariation in protein alignments. Start with `analyze`; the panels are in `covarlab.widgets`."""

from covarlab.analysis.claims import paper_claims
from covarlab.analysis.columns import combinations, conservation, covariation
from covarlab.analysis.conformations import compare_structures, support
from covarlab.analysis.contacts import chance, contacts_found, precision, precision_by_range
from covarlab.analysis.curves import average
from covarlab.analysis.graphs import hubs, transitivity, transitivity_by_separation
from covarlab.analysis.history import joint_changes, tree
from covarlab.analysis.interface import interface
from covarlab.analysis.mutations import mutations
from covarlab.analysis.numbering import position
from covarlab.analysis.overlap import agreement, intersections, overlap
from covarlab.analysis.paths import indirect_path, indirect_paths
from covarlab.analysis.periodicity import periodicity
from covarlab.analysis.quality import assess
from covarlab.analysis.ranking import partners, top_pairs
from covarlab.analysis.refitting import potts_model
from covarlab.analysis.resampling import stability
from covarlab.analysis.scans import compare_scan, match_scan
from covarlab.analysis.sectors import sectors
from covarlab.analysis.significance import significance
from covarlab.analysis.subfamilies import group_residues, specificity
from covarlab.analysis.summary import summary
from covarlab.analysis.variants import compensation, score_variants
from covarlab.batch.running import analyze_many
from covarlab.data import example, example_database, example_groups, example_partners, example_scan, example_structures
from covarlab.docstrings import add_shared_arguments
from covarlab.errors import ConvergenceError, InputError, TooLargeError
from covarlab.export.mutations import write_mutations
from covarlab.export.pairs import write_pairs
from covarlab.homology.aligning import align
from covarlab.homology.family import read_family
from covarlab.homology.modes import Scoring
from covarlab.homology.structures import maxsub, write_model
from covarlab.homology.tuning import tune
from covarlab.homology.writing import format_pair, write_pair
from covarlab.io.download import fetch_arsc
from covarlab.methods.consensus import Consensus, ConsensusESM2
from covarlab.methods.esm import ESM2
from covarlab.methods.mean_field import HpPCA, MfDCA
from covarlab.methods.merged import Merged
from covarlab.methods.mutual_information import MI, MI3D, MI4D, MI4DSampled
from covarlab.methods.pseudolikelihood import Gremlin, PlmDCA
from covarlab.methods.psicov import Psicov, SlPsicov
from covarlab.models.potts import PottsModel
from covarlab.models.simulation import plant, simulate
from covarlab.msa.alignment import Alignment, read_alignment
from covarlab.msa.filters import Filters
from covarlab.msa.pairing import pair_alignments, paired_rows
from covarlab.msa.search import search
from covarlab.pipeline import analyze, analyze_rows
from covarlab.report import citations, methods_text
from covarlab.result.other_programs import add_scores
from covarlab.result.placement import with_structure
from covarlab.result.settings import settings
from covarlab.result.storage import load, save
from covarlab.result.structures import structure_names, use_structure, with_structures
from covarlab.structure.fetching import fetch_structure, read_structure
from covarlab.version import __version__

__all__ = [
    "ESM2",
    "MI",
    "MI3D",
    "MI4D",
    "Alignment",
    "Consensus",
    "ConsensusESM2",
    "ConvergenceError",
    "Filters",
    "Gremlin",
    "HpPCA",
    "InputError",
    "MI4DSampled",
    "Merged",
    "MfDCA",
    "PlmDCA",
    "PottsModel",
    "Psicov",
    "Scoring",
    "SlPsicov",
    "TooLargeError",
    "__version__",
    "add_scores",
    "agreement",
    "align",
    "analyze",
    "analyze_many",
    "analyze_rows",
    "assess",
    "average",
    "chance",
    "citations",
    "combinations",
    "compare_scan",
    "compare_structures",
    "compensation",
    "conservation",
    "contacts_found",
    "covariation",
    "example",
    "example_database",
    "example_groups",
    "example_partners",
    "example_scan",
    "example_structures",
    "fetch_arsc",
    "fetch_structure",
    "format_pair",
    "group_residues",
    "hubs",
    "indirect_path",
    "indirect_paths",
    "interface",
    "intersections",
    "joint_changes",
    "load",
    "match_scan",
    "maxsub",
    "methods_text",
    "mutations",
    "overlap",
    "pair_alignments",
    "paired_rows",
    "paper_claims",
    "partners",
    "periodicity",
    "plant",
    "position",
    "potts_model",
    "precision",
    "precision_by_range",
    "read_alignment",
    "read_family",
    "read_structure",
    "save",
    "score_variants",
    "search",
    "sectors",
    "settings",
    "significance",
    "simulate",
    "specificity",
    "stability",
    "structure_names",
    "summary",
    "support",
    "top_pairs",
    "transitivity",
    "transitivity_by_separation",
    "tree",
    "tune",
    "use_structure",
    "with_structure",
    "with_structures",
    "write_model",
    "write_mutations",
    "write_pair",
    "write_pairs",
]

add_shared_arguments(globals()[name] for name in __all__)
