// Mends BokehJS for life inside a widget, once for each page.
if (!Bokeh.mended) {
  Bokeh.mended = true;

  // jupyter_bokeh sends each change that came from the kernel back to it, where it would pass for a user's click.
  const { prototype } = Bokeh.require("document").Document, trigger = prototype._trigger_on_change;
  prototype._trigger_on_change = function (event) {
    if (event.sync !== false || event.kind !== "ModelChanged") trigger.call(this, event);
    if (event.attr === "children") queueMicrotask(() => this._recompute_all_models?.()); // let go of a replaced figure
  };

  // bridge.py sends a patch's parts in one message, since JupyterLab takes some milliseconds over each.
  const receiver = Bokeh.require("protocol/receiver").Receiver.prototype, consume = receiver.consume;
  receiver.consume = function (parts) {
    for (const part of [parts].flat()) consume.call(this, part);
  };

  // A canvas reads the theme's colours only when it is painted.
  const repaint = () => { for (const view of Bokeh.index.all_views()) view.request_repaint?.() };
  new MutationObserver(() => setTimeout(repaint, 300)).observe(document.body, { attributeFilter: ["data-jp-theme-name"] });

  // A table does not notice new data of the same length. It is also slow to draw, so let the map and the 3D view go first.
  const table = Bokeh.Tables.DataTable.prototype.default_view.prototype;
  const { connect_signals, updateGrid, _after_render, _after_resize } = table;
  table.connect_signals = function () {
    connect_signals.call(this);
    this.on_change(this.model.source.properties.data, () => this.updateGrid());
  };
  table._after_render = function () {
    if (this.el.isConnected) return _after_render.call(this);
    // Its cell was run again, or scrolled away. SlickGrid can only start on the page, so lend it a place for a moment.
    const place = document.createComment("");
    this.el.replaceWith(place);
    document.body.append(this.el);
    _after_render.call(this);
    this.el.remove();
    place.replaceWith(this.el);
    new ResizeObserver((_, observer) => {
      if (!this.el.clientWidth) return;
      observer.disconnect();
      requestAnimationFrame(() => this.el.isConnected && this.rerender()); // its columns' widths were lost in the move
    }).observe(this.el);
  };
  table._after_resize = function () {
    _after_resize.call(this);
    if (this.isBehind) this.updateGrid();
  };
  table.updateGrid = function () {
    clearTimeout(this.due);
    this.due = setTimeout(() => {
      this.isBehind = !this.el.isConnected; // off the page it can't be drawn, so it catches up when it is back
      if (this.isBehind) return;
      updateGrid.call(this);
      const { picked, i, j } = this.model.source.data, row = this.data.index.findIndex((k) => picked?.[k]);
      const pick = row < 0 ? "" : String([i, j].map((ends) => ends[this.data.index[row]]));
      if (pick && pick !== this.lastPick) this.grid.scrollRowIntoView(row);
      this.lastPick = pick;
    }, 120);
  };

  // A table's own selection follows row numbers, and fires when its data is replaced. So read the row that was clicked.
  document.addEventListener("click", (event) => {
    const path = event.composedPath(), row = path.find((node) => node.classList?.contains("slick-row"));
    const pair = row?.querySelector("[data-pair]")?.dataset.pair;
    const clicked = pair && [...Bokeh.index.all_views()].find((view) => view.grid && path.includes(view.el));
    if (clicked) covarlabPicks.tell(clicked.model, { pair: pair.split(",").map(Number) });
  }, true);

  // Esc clears the selection of the panel that is under the pointer, or else of the one last clicked in.
  let lastUsed = null;
  document.addEventListener("pointerdown", (event) => (lastUsed = event.target.closest?.(".covarlab")), true);
  window.addEventListener("keydown", (event) => {
    if (event.key === "Escape") (document.querySelector(".covarlab:hover") ?? lastUsed)?.querySelector(".covarlab-clear")?.click();
  }, true);
}
