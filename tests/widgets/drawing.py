"""Reading a figure back from its SVG's shapes and its PNG's pixels."""

import io
import re
from xml.etree import ElementTree

import numpy as np
from PIL import Image, ImageColor

from covarlab.widgets import plots
from covarlab.widgets.files.figures import as_png

NAMES = ["=1+1", "<b>x</script><img src=x onerror=window.ran=1>", "a; delete all", "$\\frac$"]
SVG = "{http://www.w3.org/2000/svg}"


class Drawing:
    """An SVG file's words and shapes. Its layers are named after their data source or their glyph."""

    def __init__(self, path):
        self.root = ElementTree.parse(path).getroot()
        self.words = [node.text for node in self.root.iter(f"{SVG}text")]
        self._defined = {f"#{node.get('id')}": node for node in self.root.iter(f"{SVG}path") if node.get("id")}

    def layers(self, name):
        """For each layer of this name, its shapes' nodes."""
        groups = [group for group in self.root.iter(f"{SVG}g") if re.fullmatch(rf"{name}-\d+", group.get("id", ""))]
        return [[*group.findall(f"{SVG}path"), *group.iter(f"{SVG}use")] for group in groups]

    def styles(self, name, key):
        return [re.search(rf"{key}: ([^;]+)|$", node.get("style"))[1] for own in self.layers(name) for node in own]

    def shapes(self, name, frame=0):
        """Each shape's points, as shares of a frame from its bottom left corner."""
        return [self._in_frame(node, frame) for layer in self.layers(name) for node in layer]

    def ticks(self, axis):
        """Each label along "x" or "y", with where it first stands, as a share of the first frame."""
        places = {}
        for group in self.root.iter(f"{SVG}g"):
            if group.get("id", "").startswith(f"{axis}tick"):
                place = self._in_frame(group.find(f".//{SVG}use"), 0)[0, "xy".index(axis)]
                places.setdefault(group.findtext(f".//{SVG}text"), place)
        return places

    def centres(self, name):
        return np.array([(shape.min(0) + shape.max(0)) / 2 for shape in self.shapes(name)]).reshape(-1, 2)

    def heights(self, name):
        return np.array([np.ptp(shape[:, 1]) for shape in self.shapes(name)])

    def _in_frame(self, node, frame):
        corners = self._points(self.layers("frame")[frame][0])
        left, top = corners.min(0)
        right, bottom = corners.max(0)
        return (self._points(node) - (left, bottom)) / (right - left, top - bottom)

    def _points(self, node):
        path = self._defined.get(node.get("{http://www.w3.org/1999/xlink}href"), node)
        points = np.array(re.findall(r"-?[\d.]+", path.get("d")), float).reshape(-1, 2)
        return points + np.array([node.get("x", 0), node.get("y", 0)], float)


def pixels_of(plot):
    return np.asarray(Image.open(io.BytesIO(as_png(plot))).convert("RGB"))


def where(pixels, colour):
    """The x and y of each pixel of just this colour."""
    return np.argwhere((pixels == ImageColor.getrgb(colour)).all(axis=2))[:, ::-1]


def own_plot(**options):
    return plots.new_figure("Title", "Across", "Up", **options)
