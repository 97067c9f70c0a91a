"""Two families, with sliders that realign, and what the alignment implies."""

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
from covarlab.homology.comparing import aligned_maps, mutual_information, path_of, top_positions
from covarlab.homology.family import Family, read_family
from covarlab.homology.modes import MODES, Comparison, Scoring, scoring_for
from covarlab.homology.pairs import offsets
from covarlab.homology.writing import format_pair
from covarlab.io.files import Source
from covarlab.msa.alignment import AlignmentSource
from covarlab.structure.superposition import superpose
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
_SIDE = {"frame_width": 300, "frame_height": 300}


class PairExplorer(Kept):
    """Align two families, and watch the alignment and its superposition change as you move the weights and gap costs.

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

        self.mode = dropdown("Mode", [("fitted", None), *((name, name) for name in MODES)])
        self.mode.value = mode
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
        keys = [key(BLUE, "query"), key(ORANGE, "template"), note("top ten by"), *map(key, _TOP.values(), _TOP)]
        beside = [self.viewer, ipywidgets.HTML(" ".join(keys))] if self.viewer else []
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
        return Viewer(viewer_model(structure, positions, polymer) | {"moving": "B"}, lambda pick: None, height=330)

    def _reset(self, _change: Any = None) -> None:
        """Put the sliders at the mode's tuned settings. The fitted aligner has none."""
        self._resetting = True
        tuned = scoring_for(usable_mode(self.comparison, self.mode.value or "ppa"))
        for name, slider in self.sliders.items():
            slider.value = getattr(tuned, name)
            slider.disabled = self.mode.value is None
        self._resetting = False
        self._realign()

    def _realign(self, _change: Any = None) -> None:
        if self._resetting:
            return
        comparison = self.comparison
        settings = {name: slider.value for name, slider in self.sliders.items()}
        scoring = self.mode.value and Scoring(**settings)
        self.pair = pair = aligned(comparison, scoring, self.mode.value or "fitted", self._posterior)
        path = path_of(pair, comparison)

        values, name = (comparison.scores(scoring), "score") if scoring else (self._posterior, "posterior probability")
        positions = {"query_position": comparison.query.positions, "template_position": comparison.template.positions}
        matrix = xr.DataArray(values, positions, name=name)
        plot = plot_matrix(matrix, "Scores, and the best path", name="scores", **_SIDE)
        steps = ColumnDataSource({"x": (path[1] + 1).tolist(), "y": (path[0] + 1).tolist()}, name="path")
        plot.scatter("x", "y", source=steps, marker="square", size=1.5, color="black")
        self.scores.show(plot)

        both, r = aligned_maps(self._information[0], self._information[1], path)
        maps = xr.DataArray(both, dims=("aligned_pair", "aligned_partner"), name="MI (standard deviations)")
        self.maps.show(plot_matrix(maps, f"MI: query above, template below; r = {r:.2f}", **_SIDE))
        self.text.value = f'<pre style="font-size:10px;line-height:1.2">{escape(format_pair(pair))}</pre>'
        identical = (pair.query_residue == pair.template_residue).sum().item()
        self.status.value = f"{len(path[0])} pairs aligned, {identical} identical"
        if self.viewer:
            self._superpose(self.viewer)
            self.status.value += f" · <b>MaxSub {self.maxsub:.3f}</b>"

    def _superpose(self, viewer: Viewer) -> None:
        query, template = (match.trace for match in self._matches)
        fit = superpose(query, template, offsets(self.pair))
        self.maxsub = fit.score
        template = fit.motion.move(template)
        colours = dict.fromkeys(range(1, len(query) + 1), BLUE) | {-k: ORANGE for k in range(1, len(template) + 1)}
        balls = [
            {"at": point.round(2).tolist(), "colour": _TOP[by], "name": f"query {i}, template {j}: top by {by}"}
            for i, j, by in top_positions(self.pair, self.comparison).itertuples(index=False)
            for point in (query[i - 1], template[j - 1])
            if not np.isnan(point).any()
        ]
        viewer.show(motion=fit.motion.matrix[:3].round(5).tolist(), colours=colours, balls=balls)
