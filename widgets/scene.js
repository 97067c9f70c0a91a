// Draws what scene.py describes on an NGL stage. `onPick` gets {residue: position} or {pair: [i, j]}.
function makeScene(NGL, stage, model, onPick) {
  const select = (atoms) => (atoms.length ? "@" + atoms.join(",") : "none");
  const atomsAt = (positions) => [...model.positions.keys()].filter((k) => positions.includes(model.positions[k]));
  const scene = { stage, drawn: {}, structure: null };
  const parts = {}, origins = [];
  let wanted = {}, scheme = null;
  const rgb = ({ colour }) => [1, 3, 5].map((k) => parseInt(colour.slice(k, k + 2), 16) / 255);

  function reshape(name, items, add) { // all in one shape: one component to an item is slow
    if (parts[name]) stage.removeComponent(parts[name]);
    const shape = new NGL.Shape(name);
    items.forEach((item) => add(shape, item));
    parts[name] = stage.addComponentFromObject(shape);
    parts[name].addRepresentation("buffer");
  }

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
    links(links) {
      reshape("pairs", links, (shape, link) => shape.addCylinder(link.from, link.to, rgb(link), link.radius, link.name));
    },
    balls(balls) {
      reshape("balls", balls, (shape, ball) => shape.addSphere(ball.at, rgb(ball), 1.4, ball.name));
    },
    motion(rows) { // of the chain `model.moving`, from where the file had it
      const first = !origins.length;
      scene.structure.structure.eachAtom((atom) => {
        if (atom.chainname !== model.moving) return;
        const [x, y, z] = (origins[atom.index] ??= [atom.x, atom.y, atom.z]);
        [atom.x, atom.y, atom.z] = rows.map((row) => row[0] * x + row[1] * y + row[2] * z + row[3]);
      });
      scene.structure.structure.refreshPosition();
      scene.structure.updateRepresentations({ position: true });
      if (first) scene.structure.autoView(0);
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
    parts.cartoon = add("cartoon", { sele: own, color: model.plain });
    add("cartoon", { sele: select(model.others), color: "#D8C8A8", opacity: 0.45, side: "front" });
    parts.ligands = add("ball+stick", { sele: select(model.ligands), colorValue: "#009E73" });
    parts.picked = add("licorice", { sele: "none", colorValue: model.picked, radiusScale: 2.5 });
    structure.autoView(model.others.length > 3 * model.own.length ? own : select([...model.own, ...model.others].sort((a, b) => a - b)), 0);
    scene.structure = structure;
    scene.show({});
  });
  return scene;
}
