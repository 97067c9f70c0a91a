// The map and the rods follow the threshold's slider in the browser, without waiting for the kernel. Each holds every
// pair that some threshold shows, with the n from which it does (`since`) and at which it no longer does (`until`).
window.covarlabThreshold ??= {
  // A view's slider, where it is on the page, is ahead of what the kernel last said.
  now(view, fromKernel) {
    const handle = document.querySelector(`.covarlab-threshold.${view} .noUi-handle`);
    return handle ? Math.round(handle.getAttribute("aria-valuenow")) : fromKernel;
  },

  showSpots(candidates, n) {
    const { since, until, ...columns } = candidates.data;
    const kept = (column) => column.filter((_, k) => since[k] <= n && n < until[k]);
    const data = Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, kept(column)]));
    if (candidates.filtered?.from === since && candidates.filtered.n === n) return;
    candidates.filtered = { from: since, n };
    candidates.document.get_model_by_name("spots").setv({ data }, { sync: false });
  },

  followKernel(candidates) {
    this.showSpots(candidates, this.now(...candidates.tags));
  },

  observer: new MutationObserver((changes) => {
    if (!changes.some(({ target }) => target.closest(".covarlab-threshold"))) return;
    for (const { model } of Bokeh.index) {
      const candidates = model.document?.get_model_by_name("candidates");
      if (candidates) covarlabThreshold.followKernel(candidates);
    }
    for (const viewer of document.querySelectorAll(".covarlab-viewer")) viewer.scene?.show({});
  }),
};
covarlabThreshold.observer.observe(document.body, { subtree: true, attributeFilter: ["aria-valuenow"] });
