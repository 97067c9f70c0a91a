// Links the exported page's slider, map and 3D view, with no kernel behind them.
function startPage({ pairs, span, model, rods, colours }) {
  const named = (name) => Bokeh.documents[0].get_model_by_name(name);
  let everySpot = null, picked = {};
  const scene = model && makeScene(NGL, new NGL.Stage("viewer", { backgroundColor: "white" }), model, pick);

  function pick(what) {
    picked = what;
    show();
  }

  function tapped() {
    const { data, selected } = named("spots"), [k] = selected.indices;
    if (k === undefined) return;
    selected.indices = [];
    pick({ pair: [data.x[k], data.y[k]].sort((a, b) => a - b) });
  }

  function show() {
    const n = named("threshold").value, pair = picked.pair ?? [], at = "residue" in picked ? [picked.residue] : [];
    everySpot ??= named("spots").data;
    const kept = (column) => [...column].filter((_, k) => everySpot.rank[k] <= n);
    named("spots").data = Object.fromEntries(Object.entries(everySpot).map(([name, column]) => [name, kept(column)]));
    named("rings").data = { x: pair, y: [...pair].reverse() };
    const [low, high] = span.map((end) => at.map(() => end));
    named("guides").data = { x0: [...low, ...at], y0: [...at, ...low], x1: [...high, ...at], y1: [...at, ...high] };

    document.getElementById("status").textContent = [...new Set(pairs.map((own) => own.method))].map((method) => {
      const shown = pairs.filter((own) => own.method === method && own.rank <= n);
      const known = shown.filter((own) => own.contact >= 0), touching = known.filter((own) => own.contact).length;
      return `${method}: ${shown.length} pairs` + (known.length ? `, precision ${Math.round((100 * touching) / known.length)}%` : "");
    }).join(" · ");
    const marked = (rod) => (String(rod.pair) === String(pair) ? { ...rod, colour: model.picked, radius: 0.5 } : rod);
    scene?.show({ links: rods.filter((rod) => rod.rank <= n).map(marked), picked: [...pair, ...at], colours });
  }

  const waiting = setInterval(() => Bokeh.documents[0]?.is_idle && (clearInterval(waiting), show()), 50);
  return { show, tapped, scene };
}
