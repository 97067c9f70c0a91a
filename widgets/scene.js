// Draws what scene.py describes on an NGL stage. `onPick` gets {residue: position} or {pair: [i, j]}.
function makeScene(NGL, stage, model, onPick) {
  const select = (atoms) => (atoms.length ? "@" + atoms.join(",") : "none");
  const atomsAt = (positions) => [...model.positions.keys()].filter((k) => positions.includes(model.positions[k]));
  const scene = { stage, drawn: {}, structure: null };
  const parts = {};
  let wanted = {}, shape = null, scheme = null;

  // Atoms are named by their index, so that no chain name or insertion code has to be parsed.
  const draw = {
    colours(byPosition) {
      if (scheme) NGL.ColormakerRegistry.removeScheme(scheme);
      scheme = NGL.ColormakerRegistry.addScheme(function () {
        this.atomColor = (atom) => parseInt((byPosition[model.positions[atom.index]] ?? model.plain).slice(1), 16);
      });
      parts.cartoon.setColor(scheme);
    },
    ligands(shown) {
      parts.ligands.setVisibility(shown);
    },
    picked(positions) {
      parts.picked.setSelection(select(atomsAt(positions)));
    },
    links(links) { // all in one shape: one component to a pair is slow
      if (shape) stage.removeComponent(shape);
      const rods = new NGL.Shape("pairs", { disableImpostor: false });
      for (const link of links) {
        const colour = [1, 3, 5].map((k) => parseInt(link.colour.slice(k, k + 2), 16) / 255);
        rods.addCylinder(link.from, link.to, colour, link.radius, link.name);
      }
      shape = stage.addComponentFromObject(rods);
      shape.addRepresentation("buffer");
    },
  };

  scene.show = (changes) => {
    Object.assign(wanted, changes);
    if (!scene.structure) return;
    for (const [part, value] of Object.entries(wanted)) draw[part](value);
    Object.assign(scene.drawn, wanted);
    wanted = {};
  };

  stage.mouseControls.remove("clickPick-left"); // it would move the camera
  stage.signals.clicked.add((pick) => {
    const atom = pick?.atom ?? pick?.closestBondAtom;
    const pair = pick?.cylinder && scene.drawn.links.find((link) => link.name === pick.cylinder.name)?.pair;
    if (pair) onPick({ pair });
    else if (atom && model.positions[atom.index] !== null) onPick({ residue: model.positions[atom.index] });
  });

  stage.loadFile(new Blob([model.cif]), { ext: "cif", name: "structure" }).then((structure) => {
    const add = (kind, options) => structure.addRepresentation(kind, { assembly: "AU", ...options });
    const own = select(model.own);
    parts.cartoon = add(model.traceOnly ? "tube" : "cartoon", { sele: own, color: model.plain });
    add("trace", { sele: select(model.others), color: model.plain, opacity: 0.5 });
    parts.ligands = add("ball+stick", { sele: select(model.ligands), colorValue: "#009E73" });
    parts.picked = add("licorice", { sele: "none", colorValue: model.picked, radiusScale: 2.5 });
    structure.autoView(own, 0);
    scene.structure = structure;
    scene.show({});
  });
  return scene;
}
