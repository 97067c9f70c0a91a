"""One HTML page with the linked map, slider and 3D view. It needs neither Python nor a network."""

import gzip
import json
from html import escape
from typing import Any

import xarray as xr
from bokeh.embed import components
from bokeh.layouts import column
from bokeh.models import CustomJS, Slider
from bokeh.resources import Resources

from covarlab.analysis.summary import summary
from covarlab.data import FOLDER
from covarlab.result.settings import settings_of
from covarlab.widgets.markup import key, note, web_file
from covarlab.widgets.plots.contact_map import MapPlot
from covarlab.widgets.scene import Scene
from covarlab.widgets.status import status_context, status_lines
from covarlab.widgets.view import View, view_of


class Page:
    """The linked map, slider and 3D view, shown in a cell with no widgets: for Colab, VS Code and published notebooks.

    It goes on working without a kernel, and adds about 4 MB to the notebook.

    Args:
        source: A result, or a panel's `view` to show the same.

    Attributes:
        html: The whole page, as `export` writes it.

    Example:
        >>> import covarlab as cl
        >>> Page(cl.analyze(*cl.example("rhomboid"), methods="mi"), n=40)
        <Page: mi, 40 pairs>
    """

    def __init__(self, source: xr.Dataset | View, **controls: Any) -> None:
        view = view_of(source, **controls)
        self.html = _html(view)
        self._shows = f"{', '.join(view.methods)}, {len(view.pairs)} pairs"

    def __repr__(self) -> str:
        return f"<Page: {self._shows}>"

    def _repr_html_(self) -> str:
        look = "width: 100%; height: 720px; border: 0; background: white"
        return f'<div><iframe sandbox="allow-scripts allow-downloads" style="{look}" srcdoc="{escape(self.html)}"></iframe></div>'


def _html(view: View) -> str:
    shown = view.shown
    plot = MapPlot(view, size=380)
    plot.follow_in_browser()
    slider = Slider(start=0, end=max(shown.most, 1), value=view.n, title="Top pairs", width=440, name="threshold")
    slider.js_on_change("value", CustomJS(code="covarlab.show()"))
    plot.figure.js_on_change("tags", CustomJS(code="covarlab.pick(JSON.parse(cb_obj.tags[0]))"))
    scripts = [*Resources(mode="inline", components=["bokeh", "bokeh-widgets"]).js_raw]
    if shown.has_structure:
        scripts.append(gzip.decompress((FOLDER / "ngl" / "ngl.js.gz").read_bytes()).decode())
    scripts += map(web_file, ("picks.js", "threshold.js", "save.js", "picture.js", "scene.js", "page.js"))
    scripts.append("window.covarlab = startPage({})".format(json.dumps(_data(view, plot)).replace("<", "\\u003c")))
    embedded, holder = components(column(slider, plot.figure))
    definitions = f"Separation ≥ {view.min_separation}; contacts under {view.cutoff:g} Å ({view.measure})"
    if view.between_chains:
        definitions += "; only pairs between chains"
    about = "<br>".join(map(note, [definitions, *summary(view.result).split("\n")]))
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Covariation in {escape(settings_of(view.result).reference)}</title>
<style>{web_file("panels.css")}</style>
<body style="font: 13px sans-serif; margin: 8px">
<p><span id="status"></span> {note(status_context(shown))} <b id="picked"></b></p>
<div style="display: flex; flex-wrap: wrap; gap: 12px">{holder}
<div style="flex: 1 1 320px; min-width: 0" {"" if shown.has_structure else "hidden"}>
<div id="viewer" style="height: 490px; overflow: hidden"></div><div id="keys"></div></div></div>
<p>{about}</p>
{"".join(f"<script>{script}</script>" for script in scripts)}{embedded}
</body></html>
"""


def _data(view: View, plot: MapPlot) -> dict[str, Any]:
    """What web/page.js needs. Whatever depends on the threshold is worked out here, for each one."""
    shown = view.shown
    scene = Scene(view) if shown.has_structure else None
    steps = []
    before: dict[int, str] = {}
    for n in range(shown.most + 1):
        colours = shown.track.colours(shown.track_values(n)) if n == 0 or "n" in shown.track.follows else before
        changed = {position: colour for position, colour in colours.items() if before.get(position) != colour}
        step: dict[str, Any] = {"status": " ".join(key(*own) for own in status_lines(shown, n)), "colours": changed}
        if scene and (n == 0 or "n" in shown.track.follows):
            step["keys"] = " ".join(key(*own) for own in scene.keys(n))
        steps.append(step)
        before = colours
    data = {
        "steps": steps,
        "names": shown.names,
        "span": plot.span,
        "picked": {"pair": view.pair, "residue": view.residue},
    }
    if scene:
        data |= {"model": scene.model, "parts": scene.parts()}
    return data
