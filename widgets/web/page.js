// Links the stand-alone page's slider, map and 3D view. page.py has worked out what each threshold shows.
function startPage({ steps, names, span, picked, model, parts }) {
  const named = (name) => Bokeh.documents[0].get_model_by_name(name);
  const element = (id) => document.getElementById(id);
  const stage = model && new NGL.Stage("viewer", { backgroundColor: "white" });
  const scene = model && makeScene(NGL, stage, model, pick);
  scene?.show(parts);
  let coloursDrawn = null;

  function pick(what) {
    picked = what;
    const rod = parts?.rods.find((own) => String(own.pair) === String(what.pair));
    const pair = what.pair ?? [], at = "residue" in what ? [what.residue] : [];
    const [low, high] = span.map((end) => at.map(() => end));
    named("rings").data = { x: pair, y: [...pair].reverse() };
    named("guides").data = { x0: [...low, ...at], y0: [...at, ...low], x1: [...high, ...at], y1: [...at, ...high] };
    scene?.show({ marked: rod ? [{ ...rod, colour: model.picked }] : [], picked: [...pair, ...at], residue: what.residue });
    show();
  }

  function show() {
    const n = named("threshold").value;
    covarlabThreshold.showSpots(named("candidates"), n);
    scene?.show({ n });

    // Each step lists only the colours that differ from the step before.
    const colours = Object.assign({}, ...steps.slice(0, n + 1).map((step) => step.colours));
    if (JSON.stringify(colours) !== coloursDrawn) {
      coloursDrawn = JSON.stringify(colours);
      const track = named("track"), inOrder = Object.keys(colours).sort((a, b) => a - b).map((position) => colours[position]);
      track.data = { ...track.data, colour: [...inOrder, ...inOrder] };
      scene?.show({ colours });
    }

    const selection = [names[picked.residue], picked.pair?.map((position) => names[position]).join(" – ")].filter(Boolean);
    element("status").innerHTML = steps[n].status;
    element("keys").innerHTML = steps[n].keys ?? steps[0].keys ?? "";
    element("picked").textContent = selection.length ? `Picked: ${selection.join(", ")}` : "";
  }

  window.addEventListener("keydown", (event) => event.key === "Escape" && pick({}));
  window.addEventListener("resize", () => scene?.resize());
  const waiting = setInterval(() => {
    if (!Bokeh.documents[0]?.is_idle) return;
    clearInterval(waiting);
    scene?.resize();
    show();
  }, 50);
  return { show, pick, scene };
}
