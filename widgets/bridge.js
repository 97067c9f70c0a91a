// Mends BokehJS for life inside a widget, once for each page.
if (!Bokeh.mended) {
  Bokeh.mended = true;

  // jupyter_bokeh sends each change that came from the kernel back to it, where it would pass for a user's click.
  const { prototype } = Bokeh.require("document").Document, trigger = prototype._trigger_on_change;
  prototype._trigger_on_change = function (event) {
    if (event.sync !== false || event.kind !== "ModelChanged") trigger.call(this, event);
  };

  // A canvas reads the theme's colours only when it is painted.
  const repaint = () => { for (const view of Bokeh.index.all_views()) view.request_repaint?.() };
  new MutationObserver(() => setTimeout(repaint, 300)).observe(document.body, { attributeFilter: ["data-jp-theme-name"] });
}
