// A button that saves an NGL stage as a PNG for print: on white, and wide enough for a journal's page at 300 dpi.
function pictureButton(stage) {
  const LEAST_WIDTH = 2200; // pixels
  // The chunk that says 300 dpi, with its checksum. It goes after the file's signature and header, of 33 bytes.
  const RESOLUTION = new Uint8Array([0, 0, 0, 9, 112, 72, 89, 115, 0, 0, 46, 35, 0, 0, 46, 35, 1, 120, 165, 63, 118]);
  const button = document.createElement("button"), words = "Save PNG";
  Object.assign(button, { className: "covarlab-picture", textContent: words, title: "This view, for print at 300 dpi" });
  button.onclick = async () => {
    const { backgroundColor } = stage.getParameters();
    Object.assign(button, { disabled: true, textContent: "Drawing…" });
    try {
      stage.setParameters({ backgroundColor: "white" });
      const png = await stage.makeImage({ factor: Math.ceil(LEAST_WIDTH / stage.viewer.width) });
      covarlabSave([png.slice(0, 33), RESOLUTION, png.slice(33)], "structure.png");
    } finally {
      stage.setParameters({ backgroundColor });
      Object.assign(button, { disabled: false, textContent: words });
    }
  };
  return button;
}
