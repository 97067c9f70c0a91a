"""One HTML file with the linked map, slider and 3D view."""

import gzip
import json
from html import escape
from pathlib import Path

from bokeh.embed import components
from bokeh.layouts import column
from bokeh.models import CustomJS, Slider, TapTool
from bokeh.resources import Resources

from covarlab.data import FOLDER
from covarlab.export.pairs import KINDS
from covarlab.result.summary import summary
from covarlab.widgets.panels.base import key
from covarlab.widgets.plots.contact_map import MapPlot
from covarlab.widgets.scene import Scene
from covarlab.widgets.view import MAX_PAIRS, View


def page(view: View) -> str:
    """The page holds up to 3L pairs of each shown method, and starts at the view's threshold."""
    start = view.n
    if not view.selection_rule:  # which pairs methods agree on depends on n, so that choice stays as it is
        view.n = min(max(3 * view.size, start), MAX_PAIRS)
    plot, pairs = MapPlot(view, size=480), view.pairs
    slider = Slider(start=0, end=max(view.n, 1), value=start, title="Top pairs", width=520, name="threshold")
    slider.js_on_change("value", CustomJS(code="covarlab.show()"))
    plot.figure.add_tools(TapTool(renderers=[plot.spot_renderer], mode="replace", visible=False))
    plot.spots.selected.js_on_change("indices", CustomJS(code="covarlab.tapped()"))
    table = pairs[["rank"]].assign(
        method=pairs["method"].map({name: view.title(name) for name in view.drawn_methods}),
        contact=pairs["contact"].astype("Int8").fillna(-1),
    )
    data = {"pairs": table.astype(object).to_dict("records"), "span": view.result.i.values[[0, -1]].tolist()}
    scripts = [*Resources(mode="inline", components=["bokeh", "bokeh-widgets"]).js_raw]
    keys = ""
    if view.has_structure:
        scene = Scene(view)
        data |= {"model": scene.model, "rods": scene.rods(pairs), "colours": scene.colours()}
        scripts.append(gzip.decompress((FOLDER / "ngl" / "ngl.js.gz").read_bytes()).decode())
        legend = KINDS if view.pair_colour == "contact" else {name: view.colours[name] for name in view.drawn_methods}
        keys = " ".join(key(colour, name.replace("_", " ")) for name, colour in legend.items())
    scripts += [(Path(__file__).parents[1] / name).read_text(encoding="utf-8") for name in ("scene.js", "page.js")]
    scripts.append(f"window.covarlab = startPage({json.dumps(data).replace('<', chr(92) + 'u003c')})")
    embedded, holder = components(column(slider, plot.figure))
    about = escape(summary(view.result)).replace("\n", "<br>")
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Covariation in {escape(view.result.attrs["reference"])}</title>
<body style="font: 14px sans-serif; margin: 16px">
<p id="status"></p>
<div style="display: flex; flex-wrap: wrap; gap: 16px">{holder}
<div><div id="viewer" style="width: 600px; height: 560px"></div>{keys}</div></div>
<p style="color: #666">{about}<br>Separation ≥ {view.min_separation}; contacts under {view.cutoff:g} Å ({view.measure}).</p>
{"".join(f"<script>{script}</script>" for script in scripts)}{embedded}
</body></html>
"""
