"""Scripts that draw a sketch in PyMOL and in ChimeraX. Several can share a session, and names in them stay text."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from covarlab.export.drawing import PLAIN, End, Rod, Sketch, mmcif

_THIN, _STRIPE, _THICK = 0.15, 0.2, 0.5  # Å

_PYMOL = """\
# Open this in PyMOL.
python
def covarlab_draw(structure, colours, picked, ligands, groups):
    # Every object takes a name that is still free, and nothing else in the session is changed.
    model = cmd.get_unused_name('structure', 0)
    cmd.load_raw(structure, 'cif', model)
    cmd.color('{plain}', model + ' and polymer')
    for residue, colour in colours + picked:
        cmd.color(colour, model + ' and ' + residue)
    for residue, colour in picked:
        cmd.show('sticks', model + ' and ' + residue)
    if not ligands:
        cmd.hide('everything', model + ' and not polymer')
    for group, colour, radius, dashed, links in groups:
        name = cmd.get_unused_name(model + '_' + group, 0)
        for a, b in links:
            cmd.distance(name, model + ' and ' + a, model + ' and ' + b)
        cmd.color(colour, name)
        cmd.hide('labels', name)
        cmd.set('dash_gap', 1.2 if dashed else 0, name)
        cmd.set('dash_length', 0.8, name)
        cmd.set('dash_radius', radius, name)
    cmd.orient(model)

covarlab_draw({structure!a}, {colours!a}, {picked!a}, {ligands}, [
{groups}
])
python end
"""


def pymol(sketch: Sketch, path: Path) -> dict[Path, str]:
    """The script's text, by its path. It holds its structure."""

    def residue(end: End) -> str:
        return f"chain {end.chain} and resi {end.number}".replace("-", "\\-")

    def coloured(colours: Mapping[int, str]) -> list[tuple[str, str]]:
        return [(residue(end), colour.replace("#", "0x")) for end, colour in _residues(sketch, colours)]

    groups = []
    for (name, colour, radius), rods in _groups(sketch).items():
        links = [tuple(f'{residue(end)} and name "{end.atom}"' for end in rod.ends) for rod in rods]
        groups.append(f"    {(name, colour.replace('#', '0x'), radius, radius == _STRIPE, links)!a},")
    text = _PYMOL.format(
        plain=PLAIN.replace("#", "0x"),
        structure=mmcif(sketch.drawing.structure),
        colours=coloured(sketch.colours),
        picked=coloured(sketch.picked),
        ligands=bool(sketch.ligands),
        groups="\n".join(groups),
    )
    return {path: text}


def chimerax(sketch: Sketch, path: Path) -> dict[Path, str]:
    """The texts of the script and of the structure that it opens, by their paths.

    The model is called `last-opened`, because any number or name may be taken already.
    """
    structure = mmcif(sketch.drawing.structure)
    model = path.with_name(f"covarlab-{zlib.crc32(structure.encode()):08x}.cif")
    lines = [
        "# Open this in ChimeraX. Keep the .cif file beside it.",
        f"open {model.name}",
        f"color last-opened {PLAIN}",
    ]
    for end, colour in _residues(sketch, {**sketch.colours, **sketch.picked}):
        lines.append(f"color last-opened & /{end.chain}:{end.number} {colour}")
    lines += [f"show last-opened & /{end.chain}:{end.number} atoms" for end, _ in _residues(sketch, sketch.picked)]
    if not sketch.ligands:
        lines.append("hide last-opened & ~polymer atoms")
    for (name, colour, radius), rods in _groups(sketch).items():
        look = f"color {colour} radius {radius} dashes {6 if radius == _STRIPE else 0} reveal true name {name}"
        for rod in rods:
            atoms = "".join(f"/{end.chain}:{end.number}@{end.atom}" for end in rod.ends)
            lines.append(f"pbond last-opened & {atoms} {look}")
    return {path: "\n".join([*lines, "view last-opened\n"]), model: structure}


def _groups(sketch: Sketch) -> dict[tuple[str, str, float], list[Rod]]:
    """The rods by their name, colour and radius. A pair's later rods are dashed over its first, as stripes."""
    groups = defaultdict(list)
    drawn: Counter[tuple[int, int]] = Counter()
    for rod in (*sketch.rods, *sketch.marked):
        name = re.sub(r"\W", "_", rod.group, flags=re.ASCII)
        if rod in sketch.marked:
            radius = _THICK
        elif drawn[rod.pair]:
            name, radius = f"{name}_shared", _STRIPE
        else:
            radius = _THIN
        drawn[rod.pair] += 1
        if all(map(_can_be_named, rod.ends)):
            groups[name, rod.colour, radius].append(rod)
    return groups


def _residues(sketch: Sketch, colours: Mapping[int, str]) -> Iterator[tuple[End, str]]:
    for position, colour in colours.items():
        if (end := sketch.drawing.end(position)) and _can_be_named(end):
            yield end, colour


def _can_be_named(end: End) -> bool:
    return bool(re.fullmatch(r"-?\d+[A-Za-z]?", end.number))
