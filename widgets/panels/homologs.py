"""Two families, with sliders that realign, and what the alignment implies."""

import re
from html import escape
from typing import Any

import gemmi
import ipywidgets
import numpy as np
import xarray as xr
from bokeh.models import ColumnDataSource

from covarlab.errors import InputError, check_choice
from covarlab.homology import crf
from covarlab.homology.aligning import aligned, usable_mode
from covarlab.homology.comparing import aligned_columns, aligned_maps, mutual_information, top_positions
from covarlab.homology.family import Family, read_family
from covarlab.homology.modes import MODES, Comparison, Scoring, scoring_for
from covarlab.homology.pairs import offsets
from covarlab.homology.writing import format_pair
from covarlab.io.files import Source
from covarlab.msa.alignment import AlignmentSource
from covarlab.structure.superposition import THRESHOLD, Superposition, superpose
from covarlab.widgets.bridge import Canvas
from covarlab.widgets.markup import key, note
from covarlab.widgets.panels.base import dropdown, row
from covarlab.widgets.panels.keeping import Kept
from covarlab.widgets.plots.homologs import plot_matrix
from covarlab.widgets.scene import viewer_model
from covarlab.widgets.style import BLUE, ORANGE
from covarlab.widgets.viewer import Viewer

_SLIDERS = {
    "w_mut": ("Profile weight", 0, 3),
    "w_cor": ("CM weight", 0, 3),
    "w_sec": ("SS weight", 0, 5),
    "gap_open": ("Gap opening", 0, 30),
    "gap_extend": ("Gap extension", 0, 2),
    "base": ("Baseline", -1, 2),
}
_TOP = {"profile": "#009E73", "CM": "#D55E00", "both": "#CC79A7"}
_PALE = {BLUE: "#C4DEEC", ORANGE: "#F9E8C4"}
_FITTED = "fitted"  # to a dropdown, None means that nothing is chosen
_SIDE = {"frame_width": 300, "frame_height": 300}


class PairExplorer(Kept):
    """Align two families, and watch the alignment and its superposition change as you move the weights and gap costs.

    Given structures, MaxSub's set of pairs that superpose within 3.5 Å is in full colour in 3D, and starred in the text.

    Args:
        query, template: Each family's alignment: a path, an open file, an `Alignment`, or what `read_family` returned.
        query_structure, template_structure: The two seeds' structures, to superpose. Give both, or neither.
        mode: The mode to start in: one of the paper's, as in `align`, or None for the fitted aligner.

    Attributes:
        pair: The present alignment, as `align` returns it.
        maxsub: Its MaxSub, from 0 to 1; NaN without structures.
    """

    def __init__(
        self,
        query: AlignmentSource | Family,
        template: AlignmentSource | Family,
        query_structure: Source | None = None,
        template_structure: Source | None = None,
        *,
        mode: str | None = "cmpa_ppa",
    ) -> None:
        check_choice("mode", mode, [None, *MODES])
        if (query_structure is None) != (template_structure is None):
            raise InputError("Give both structures, or neither.")
        families = read_family(query), read_family(template)
        self.comparison = Comparison(*families)
        self.maxsub = np.nan
        self._posterior = crf.posterior(self.comparison)
        self._information = [mutual_information(family) for family in families]
        structures = zip(families, (query_structure, template_structure), strict=True)
        self._matches = [family.seed.match(path) for family, path in structures if path is not None]

        self.mode = dropdown("Mode", [_FITTED, *MODES])
        self.mode.value = mode or _FITTED
        wide = {"layout": {"width": "285px"}, "style": {"description_width": "95px"}, "step": 0.001}
        self.sliders = {
            name: ipywidgets.FloatSlider(description=label, min=low, max=high, **wide)
            for name, (label, low, high) in _SLIDERS.items()
        }
        self.status = ipywidgets.HTML()
        self.text = ipywidgets.HTML(layout={"max_height": "360px", "overflow": "auto"})
        self.scores = Canvas()
        self.maps = Canvas()
        self.viewer = self._viewer()
        self._keys = ipywidgets.HTML()
        beside = [self.viewer, self._keys] if self.viewer else []
        pictures = row(self.scores, ipywidgets.VBox(beside, layout={"flex": "1 1 380px", "min_width": "0"}))
        super().__init__(
            [row(self.mode, self.status), row(*self.sliders.values()), pictures, row(self.maps, self.text)]
        )
        self._resetting = False
        self.mode.observe(self._reset, "value")
        for slider in self.sliders.values():
            slider.observe(self._realign, "value")
        self._reset()

    def _viewer(self) -> Viewer | None:
        """Both chains in one model. A position is positive in the query, and negative in the template."""
        if not self._matches:
            return None
        model = gemmi.Model(1)
        positions: dict[str, int] = {}
        for name, sign, match in zip("AB", (1, -1), self._matches, strict=True):
            chain = gemmi.Chain(name)
            chain.append_residues(match.chain.residues)
            model.add_chain(chain)
            mapped = np.flatnonzero(match.residues >= 0).tolist()
            positions |= {f"{name}:{match.chain.residues[match.residues[k]].seqid}": sign * (k + 1) for k in mapped}
        structure = gemmi.Structure()
        structure.add_model(model)
        polymer = {f"{chain.name}:{residue.seqid}" for chain in model for residue in chain}
        viewer = Viewer(viewer_model(structure, positions, polymer) | {"moving": "B"}, lambda pick: None, height=330)
        viewer.on_picture = self.keep_soon
        return viewer

    def _reset(self, _change: Any = None) -> None:
        """Put the sliders at the mode's tuned settings. The fitted aligner has none."""
        if self.mode.value is None:
            self.mode.value = _FITTED
            return
        is_fitted = self.mode.value == _FITTED
        tuned = scoring_for("ppa" if is_fitted else usable_mode(self.comparison, self.mode.value))
        self._resetting = True
        for name, slider in self.sliders.items():
            slider.value = getattr(tuned, name)
            slider.disabled = is_fitted
        self._resetting = False
        self._realign()

    def _realign(self, _change: Any = None) -> None:
        if self._resetting:
            return
        settings = {name: slider.value for name, slider in self.sliders.items()}
        scoring = None if self.mode.value == _FITTED else Scoring(**settings)
        self.pair = pair = aligned(self.comparison, scoring, self.mode.value, self._posterior)
        path = aligned_columns(pair, self.comparison)
        self._draw_scores(scoring, path)
        self._draw_maps(path)

        identical = (pair.query_residue == pair.template_residue).sum().item()
        status = f"{len(path[0])} pairs aligned, {identical} identical"
        text = format_pair(pair)
        if self.viewer:
            query, template = (match.trace for match in self._matches)
            fit = superpose(query, template, offsets(pair))
            self.maxsub = fit.score
            self._draw_superposition(self.viewer, fit)
            status += f" · <b>MaxSub {fit.score:.3f}</b>, from the {fit.close.sum()} pairs within {THRESHOLD} Å"
            text = _starred(text, fit.close)
        self.status.value = status
        self.text.value = f'<pre style="font-size:10px;line-height:1.2">{escape(text)}</pre>'
        self.keep_soon()

    def _draw_scores(self, scoring: Scoring | None, path: tuple[np.ndarray, np.ndarray]) -> None:
        comparison = self.comparison
        values, name = (comparison.scores(scoring), "score") if scoring else (self._posterior, "posterior probability")
        positions = {"query_position": comparison.query.positions, "template_position": comparison.template.positions}
        matrix = xr.DataArray(values, positions, name=name)
        plot = plot_matrix(matrix, "Scores, and the best path", name="scores", **_SIDE)
        steps = ColumnDataSource({"x": (path[1] + 1).tolist(), "y": (path[0] + 1).tolist()}, name="path")
        plot.scatter("x", "y", source=steps, marker="square", size=1.5, color="black")
        self.scores.show(plot)

    def _draw_maps(self, path: tuple[np.ndarray, np.ndarray]) -> None:
        both, r = aligned_maps(self._information[0], self._information[1], path)
        maps = xr.DataArray(both, dims=("aligned_pair", "aligned_partner"), name="MI (standard deviations)")
        title = "MI: too little to compare" if np.isnan(r) else f"MI: query above, template below; r = {r:.2f}"
        self.maps.show(plot_matrix(maps, title, name="maps", **_SIDE))

    def _draw_superposition(self, viewer: Viewer, fit: Superposition) -> None:
        if not fit.close.any():  # the chains would lie as their files have them, which may look like a fit
            viewer.layout.display = "none"
            self._keys.value = note("Too few pairs are aligned to superpose the structures.")
            return
        query, template = self._matches[0].trace, fit.motion.move(self._matches[1].trace)
        colours = dict.fromkeys(range(1, len(query) + 1), _PALE[BLUE])
        colours |= dict.fromkeys(range(-len(template), 0), _PALE[ORANGE])
        for i, j in (offsets(self.pair)[fit.close] + 1).tolist():
            colours |= {i: BLUE, -j: ORANGE}
        balls = [
            {"at": point.round(2).tolist(), "colour": _TOP[by], "name": f"query {i}, template {j}: top by {by}"}
            for i, j, by in top_positions(self.pair, self.comparison).itertuples(index=False)
            for point in (query[i - 1], template[j - 1])
            if not np.isnan(point).any()
        ]
        viewer.layout.display = None
        viewer.show(motion=fit.motion.matrix[:3].round(5).tolist(), colours=colours, balls=balls)
        chains = [key(BLUE, "query"), key(ORANGE, "template"), note("pale outside MaxSub's set")]
        tops = [note("Balls: the top ten by"), *map(key, _TOP.values(), _TOP)]
        self._keys.value = f"{' '.join(chains)}<br>{' '.join(tops)}"


def _starred(text: str, close: np.ndarray) -> str:
    """`format_pair`'s text, with a further line in each block that stars the pairs in MaxSub's set."""
    stars = iter(np.where(close, "*", " "))
    blocks = []
    for block in text.rstrip("\n").split("\n\n"):
        confidences = block.splitlines()[-1]  # a digit to each aligned pair
        marks = re.sub(r"\d", lambda _: next(stars), confidences).replace("confidence", "MaxSub set")
        blocks.append(f"{block}\n{marks}")
    return "\n\n".join(blocks)
