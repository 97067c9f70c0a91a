// Hosts a scene in one nglview view. Every view of the widget is sent this, each time that one is added.
function attach(view, NGL, model) {
  if (view.attached) return;
  view.attached = true;
  const { stage } = view;
  // nglview would mirror each component to the kernel and to the other views. The scene is the whole state.
  for (const signal of ["componentAdded", "componentRemoved", "clicked"]) stage.signals[signal].removeAll();
  view.$pickingInfo.remove();

  const resize = () => {
    if (!view.el.clientWidth) return;
    view.setSize(view.el.clientWidth + "px", view.el.clientHeight + "px");
    view.el.scene?.resize();
  };
  const paint = () =>
    stage.setParameters({ backgroundColor: document.body.dataset.jpThemeLight === "false" ? "#111111" : "white" });
  const observers = [new ResizeObserver(resize), new MutationObserver(paint)];
  const dispose = () => { // a browser has only 16 WebGL contexts
    view.el.scene = null;
    observers.forEach((observer) => observer.disconnect());
    stage.viewer.render = () => {}; // a frame may still be due
    stage.viewer.renderer.forceContextLoss();
    stage.dispose();
  };
  if (view._removed) return dispose();
  view.once("remove", dispose);
  observers[0].observe(view.el); // a hidden tab has no size until it opens
  observers[1].observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
  resize();
  paint();
  view.el.scene = makeScene(NGL, stage, model, (pick) => view.send({ type: "pick", pick }));

  // Once the view has been left alone, send a picture of it for the saved notebook.
  let waiting;
  stage.viewer.signals.rendered.add(() => {
    clearTimeout(waiting);
    waiting = setTimeout(() => {
      if (!view.el.scene?.structure || !view.el.clientWidth) return;
      const still = Object.assign(document.createElement("canvas"), { width: stage.viewer.width, height: stage.viewer.height });
      const pen = Object.assign(still.getContext("2d"), { fillStyle: "white" });
      pen.fillRect(0, 0, still.width, still.height);
      pen.drawImage(stage.viewer.renderer.domElement, 0, 0, still.width, still.height);
      view.send({ type: "picture", data: still.toDataURL("image/jpeg", 0.85).split(",")[1] });
    }, 1000);
  });
}
