// Draws what scene.py describes on an NGL stage. `onPick` gets {residue: position}, {pair: [i, j]}, or {} for nothing.
function makeScene(NGL, stage, model, onPick) {
  const THIN = 0.15, THICK = 0.32, MARKED = 0.5; // Å
  const NAME = { // of a picked residue; it stands well before it, where the chain can't hide it
    assembly: "AU", sele: "none", labelType: "text", color: "black", radiusType: "size", radiusSize: 3.8, xOffset: 1, yOffset: 1, zOffset: 25,
    showBackground: true, backgroundColor: "#DDF5CC", backgroundOpacity: 1,
  };
  const select = (atoms) => (atoms.length ? "@" + atoms.join(",") : "none");
  const atomsAt = (positions) => [...model.positions.keys()].filter((k) => positions.includes(model.positions[k]));
  const rgb = (colour) => [1, 3, 5].map((k) => parseInt(colour.slice(k, k + 2), 16) / 255);
  const scene = { stage, drawn: { rods: [], links: [], marked: [] }, structure: null };
  const parts = {}, origins = [];
  let wanted = {}, isDue = false, isLoading = false, rodsAt = null, scheme = null;

  function reshape(name, fill) { // all in one shape: one component to an item is slow
    if (parts[name]) stage.removeComponent(parts[name]);
    const shape = new NGL.Shape(name);
    fill(shape);
    parts[name] = stage.addComponentFromObject(shape);
    parts[name].addRepresentation("buffer");
  }

  // Several links of one pair, as of two methods, share a rod in stripes.
  function addRod(shape, links, radius) {
    const [{ from, to, pair }] = links, stripes = links.length > 1 ? 3 * links.length : 1;
    const at = (k) => from.map((start, axis) => start + ((to[axis] - start) * k) / stripes);
    for (let k = 0; k < stripes; k++) shape.addCylinder(at(k), at(k + 1), rgb(links[k % links.length].colour), radius, String(pair));
  }

  function drawRods(shape) {
    const byPair = {};
    for (const link of scene.drawn.links) (byPair[link.pair] ??= []).push(link);
    for (const links of Object.values(byPair)) addRod(shape, links, links[0].pair.includes(scene.drawn.residue) ? THICK : THIN);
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
    ligands: (shown) => parts.ligands.setVisibility(shown),
    picked(positions) {
      parts.picked.setSelection(select(atomsAt(positions)));
      const labelText = Object.fromEntries(positions.map((own) => [model.positions.indexOf(own), model.names[own]]));
      delete labelText[-1]; // the structure lacks it
      if (positions.length) parts.names ??= scene.structure.addRepresentation("label", NAME); // its font is slow to make
      parts.names?.setParameters({ labelText }).setSelection(select(Object.keys(labelText)));
    },
    marked: (links) => reshape("marked", (shape) => links.forEach((link) => addRod(shape, [link], MARKED))),
    balls: (balls) => reshape("balls", (shape) => balls.forEach((ball) => shape.addSphere(ball.at, rgb(ball.colour), 1.4, ball.name))),
    motion(rows) { // of the chain `model.moving`, from where the file had it
      const first = !origins.length;
      scene.structure.structure.eachAtom((atom) => {
        if (atom.chainname !== model.moving) return;
        const [x, y, z] = (origins[atom.index] ??= [atom.x, atom.y, atom.z]);
        [atom.x, atom.y, atom.z] = rows.map((row) => row[0] * x + row[1] * y + row[2] * z + row[3]);
      });
      scene.structure.structure.refreshPosition();
      scene.structure.updateRepresentations({ position: true });
      if (first) frame();
    },
  };

  function redraw() {
    isDue = false;
    if (isLoading) return;
    const changes = wanted;
    wanted = {};
    Object.assign(scene.drawn, changes);
    for (const [part, value] of Object.entries(changes)) draw[part]?.(value);
    const n = model.view ? covarlabThreshold.now(model.view, scene.drawn.n) : scene.drawn.n;
    if (n !== rodsAt || "rods" in changes || "residue" in changes) {
      rodsAt = n;
      scene.drawn.links = scene.drawn.rods.filter((rod) => rod.since <= n && n < rod.until);
      reshape("pairs", drawRods);
    }
  }

  // Changes that arrive within one frame are drawn once, so a drag never queues stale steps.
  scene.show = (changes) => {
    if (!isDue) requestAnimationFrame(redraw);
    isDue = true;
    Object.assign(wanted, changes);
  };

  // Turn the mapped chains' longest axis sideways, and come as close as leaves their backbone in the picture.
  function frame() {
    const chains = scene.structure.structure.getView(new NGL.Selection(select(model.own)));
    stage.viewerControls.rotate(chains.getPrincipalAxes().getRotationQuaternion());
    const turn = stage.viewer.rotationGroup.quaternion, box = new NGL.Box3(), points = [];
    chains.eachAtom((atom) => atom.isBackbone() && points.push(atom.positionToVector3().applyQuaternion(turn)));
    const centre = box.setFromPoints(points).getCenter(new NGL.Vector3());
    const { width, height, perspectiveCamera } = stage.viewer, slope = Math.tan((perspectiveCamera.fov * Math.PI) / 360);
    const needed = ({ x, y, z }) => (Math.max(Math.abs(y), (Math.abs(x) * height) / width) + 2) / slope - z;
    stage.viewerControls.distance(points.reduce((most, point) => Math.max(most, needed(point.sub(centre))), 10));
    stage.viewerControls.center(centre.applyQuaternion(turn.clone().conjugate()));
  }

  // The holder may get its size only after the structure has loaded. Until the user takes the camera, follow it.
  let isFramed = true;
  for (const signal of ["dragged", "scrolled"]) stage.mouseObserver.signals[signal].add(() => (isFramed = false));
  scene.resize = () => {
    stage.handleResize();
    if (scene.structure && isFramed) frame();
  };

  function meaning(hit) {
    if (hit?.cylinder) return { pair: hit.cylinder.name.split(",").map(Number) };
    const position = model.positions[(hit?.atom ?? hit?.closestBondAtom)?.index];
    return position == null ? {} : { residue: position };
  }

  // NGL's own label is fixed to the window, which JupyterLab's panels shift.
  const holder = stage.viewer.renderer.domElement.parentElement;
  const label = holder.appendChild(Object.assign(document.createElement("div"), { className: "covarlab-label", hidden: true }));
  holder.style.position = "relative";
  holder.addEventListener("mouseleave", () => (label.hidden = true));
  stage.mouseControls.remove("hoverPick");
  stage.signals.hovered.add((hit) => {
    const { pair, residue } = meaning(hit), atom = hit?.atom ?? hit?.closestBondAtom;
    const names = (pair ?? [residue]).map((position) => model.names[position]);
    label.textContent = names[0] ? names.join(" – ") : atom ? `${atom.chainname}:${atom.resname}${atom.resno}${atom.inscode}` : hit?.sphere?.name ?? "";
    label.hidden = !label.textContent;
    const { x, y } = stage.mouseObserver.canvasPosition, { width, height } = stage.viewer;
    label.style.left = `${Math.max(0, Math.min(x + 12, width - label.offsetWidth))}px`;
    label.style.top = `${Math.max(0, height - y - label.offsetHeight - 6)}px`;
  });
  stage.mouseControls.remove("clickPick-left"); // it would move the camera
  stage.signals.clicked.add((hit) => {
    const pick = meaning(hit);
    if (!hit || Object.keys(pick).length) onPick(pick);
  });

  holder.append(pictureButton(stage));

  // By default NGL draws a still view eight times over, which without a graphics card holds up the next step for seconds.
  stage.setParameters({ sampleLevel: -1, quality: "medium" });

  // A later structure takes the place of the one before only once it is read, and leaves the camera alone.
  let loads = 0;
  scene.load = async (next, changes = {}) => {
    const turn = ++loads, before = scene.structure;
    isLoading = true;
    Object.assign(wanted, changes);
    const structure = await stage.loadFile(new Blob([next.cif]), { ext: "cif", name: "structure" });
    if (turn !== loads) return stage.removeComponent(structure);
    model = next;
    parts.names = null;
    const add = (kind, options) => structure.addRepresentation(kind, { assembly: "AU", ...options });
    parts.cartoon = add("cartoon", { sele: select(model.own), color: model.plain });
    add("cartoon", { sele: select(model.others), color: "#D8C8A8", opacity: 0.45, side: "front" });
    parts.ligands = add("ball+stick", { sele: select(model.ligands), colorValue: "#009E73" });
    parts.picked = add("licorice", { sele: "none", colorValue: model.picked, radiusScale: 2.5 });
    scene.structure = structure;
    isLoading = false;
    if (before) {
      stage.removeComponent(before);
      isFramed = false;
    } else {
      frame();
      // A rod too thin to see keeps the rods' shader compiled while they are replaced.
      const inside = stage.viewerControls.position.clone().negate().toArray();
      reshape("shader", (shape) => shape.addCylinder(inside, inside.map((x) => x + 0.01), [0, 0, 0], 1e-4, ""));
    }
    redraw();
  };
  scene.load(model);
  return scene;
}
