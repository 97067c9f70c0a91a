// The browser's half of panels/download.py: fetch a file from the kernel piece by piece, and save it.
if (!window.covarlabDownloads) {
  window.covarlabDownloads = true;

  const piece = (channel, file, start) => new Promise((resolve) => {
    const input = channel.querySelector("input"), image = channel.querySelector("img");
    const request = `${file} ${start} ${Math.random()}`;
    const observer = new MutationObserver(async () => {
      const reply = await (await fetch(image.src)).blob();
      if (await reply.slice(0, request.length).text() !== request) return;
      observer.disconnect();
      resolve(reply.slice(request.length));
    });
    observer.observe(image, { attributeFilter: ["src"] });
    input.value = request;
    input.dispatchEvent(new Event("input", { bubbles: true }));
  });

  const download = async (link, channel) => {
    const { file, size } = link.dataset, progress = link.nextElementSibling, pieces = [];
    let received = 0;
    do {
      progress.textContent = ` ${Math.floor(100 * received / size)}%`;
      pieces.push(await piece(channel, file, received));
      received += pieces.at(-1).size;
    } while (pieces.at(-1).size);
    const isWhole = received === Number(size);
    progress.textContent = isWhole ? "" : " has been changed or removed. Export it again.";
    if (isWhole) covarlabSave(pieces, link.textContent);
  };

  document.addEventListener("click", (event) => {
    const link = event.target.closest?.(".covarlab a[data-file]");
    if (!link) return;
    event.preventDefault();
    const channel = link.closest(".covarlab").querySelector(".covarlab-downloads");
    channel.turn = Promise.resolve(channel.turn).then(() => download(link, channel)); // one file at a time
  }, true);
}
