"""Which methods are fooled by a chain of couplings?"""

from typing import Any

import ipywidgets
import numpy as np

import covarlab as cl
from covarlab.widgets.bridge import Canvas
from covarlab.widgets.markup import note
from covarlab.widgets.panels.base import row
from covarlab.widgets.panels.keeping import Kept
from covarlab.widgets.plots.grids import grid
from covarlab.widgets.style import BLUE, GREY, ORANGE, new_figure

_COLUMNS, _SHOWN = 30, 12
# All with APC alone.
_METHODS = cl.MI(zpx=False, gap_power=0), cl.MI3D(zpx=False, gap_power=0), cl.MfDCA(), cl.Gremlin()


class Simulator(Kept):
    """Which methods are fooled by a chain of couplings? Plants A–B and B–C among 30 columns, and ranks the false A–C.

    Attributes:
        ranks: For each method, the ranks of "A–B", "B–C" and "A–C".
        result: The analysis of the simulated family.
    """

    def __init__(self) -> None:
        look: dict[str, Any] = {
            "continuous_update": False,
            "layout": {"width": "285px"},
            "style": {"description_width": "70px"},
        }
        self.chain = [
            ipywidgets.BoundedIntText(at, 1, _COLUMNS, description=name, layout={"width": "90px"})
            for name, at in zip("ABC", (5, 15, 25), strict=True)
        ]
        self.rows = ipywidgets.IntSlider(500, min=20, max=2000, step=10, description="Rows", **look)
        self.strength = ipywidgets.FloatSlider(2, max=4, step=0.25, description="Coupling", **look)
        self.ancestry = ipywidgets.FloatSlider(0, max=0.85, step=0.05, description="Ancestry", **look)
        self.gaps = ipywidgets.FloatSlider(0, max=0.3, step=0.05, description="Gaps", **look)
        self.seed = ipywidgets.BoundedIntText(0, 0, 999, description="Draw", layout={"width": "120px"})
        self.status = ipywidgets.HTML()
        self.figure = Canvas()
        controls = [self.rows, self.strength, self.ancestry, self.gaps, *self.chain, self.seed]
        super().__init__([row(*controls), self.status, self.figure])
        for control in controls:
            control.observe(self._simulate, "value")
        self._simulate()

    def _simulate(self, _change: Any = None) -> None:
        a, b, c = (box.value for box in self.chain)
        if len({a, b, c}) < 3:
            self.status.value = note("A, B and C must be three different positions.", "error")
            return
        model = cl.plant([(a, b), (b, c)], _COLUMNS, strength=self.strength.value)
        drawn = {"ancestry": self.ancestry.value, "gaps": self.gaps.value, "seed": self.seed.value}
        self.result = cl.analyze(cl.simulate(model, self.rows.value, **drawn), methods=_METHODS)
        names = {frozenset(pair): name for pair, name in (((a, b), "A–B"), ((b, c), "B–C"), ((a, c), "A–C"))}
        self.ranks, plots = {}, []
        for method in (own.name for own in _METHODS):
            pairs = cl.top_pairs(self.result, method, _COLUMNS**2, min_separation=1)
            kinds = np.array([names.get(frozenset(pair), "") for pair in zip(pairs["i"], pairs["j"], strict=True)])
            self.ranks[method] = ranks = {name: int(np.argmax(kinds == name)) + 1 for name in names.values()}
            title = f"{method}: " + ", ".join(f"{name} is #{rank}" for name, rank in ranks.items())
            plots.append(plot := new_figure(title, "Rank", "Score", frame_width=300, frame_height=110))
            for label, colour, own in (
                ("planted", BLUE, ["A–B", "B–C"]),
                ("false: A–C", ORANGE, ["A–C"]),
                ("unrelated", GREY, [""]),
            ):
                bars = pairs[:_SHOWN][np.isin(kinds[:_SHOWN], own)]
                x, top = bars.index.tolist() or [np.nan], bars["score"].tolist() or [np.nan]  # or its key is blank
                plot.vbar(x, 0.8, top, color=colour, legend_label=label)
        fooled = [method for method, ranks in self.ranks.items() if ranks["A–C"] <= 3]
        self.status.value = f"The false pair A–C is in the top three of: <b>{', '.join(fooled) or 'no method'}</b>"
        self.figure.show(grid(plots))
        self.keep_soon()
