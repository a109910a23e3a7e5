// Dragging across a waterfall's bars, its axis or its map zooms to that stretch. The other ways to zoom are plain links.
(() => {
  const LEAST_DRAG_PIXELS = 6;
  const selection = Object.assign(document.createElement("div"), { className: "zoom-selection" });
  let drag;

  // The clock's reading at a place on the screen. `points` pair places, in percent, with readings.
  function readingAt(clientX) {
    const x = Math.min(Math.max((100 * (clientX - drag.box.left)) / drag.box.width, 0), 100);
    const points = JSON.parse(drag.area.dataset.points);
    const after = points.findIndex(([place]) => place > x);
    if (after < 0) return points.at(-1)[1];
    const [left, first] = points[after - 1];
    const [right, last] = points[after];
    return Math.round(first + ((last - first) * (x - left)) / (right - left));
  }

  const endsAt = (clientX) => [Math.min(drag.startX, clientX), Math.max(drag.startX, clientX)];

  function stop() {
    drag = null;
    selection.remove();
  }

  document.addEventListener("pointerdown", (event) => {
    const bars = event.target.closest(".span-row > svg");
    const area = bars?.closest("[data-points]");
    if (!area || event.button !== 0 || event.pointerType === "touch") return;
    event.preventDefault();
    drag = { area, box: bars.getBoundingClientRect(), startX: event.clientX };
  });

  document.addEventListener("pointermove", (event) => {
    if (!drag || (!selection.isConnected && Math.abs(event.clientX - drag.startX) < LEAST_DRAG_PIXELS)) return;
    const [left, right] = endsAt(Math.min(Math.max(event.clientX, drag.box.left), drag.box.right));
    const { top, height } = drag.area.getBoundingClientRect();
    Object.assign(selection.style, { left: `${left}px`, width: `${right - left}px`, top: `${top}px`, height: `${height}px` });
    if (!selection.isConnected) document.body.append(selection);
  });

  document.addEventListener("pointerup", (event) => {
    if (selection.isConnected && Math.abs(event.clientX - drag.startX) >= LEAST_DRAG_PIXELS) {
      const address = new URL(drag.area.closest("[data-address]").dataset.address, location);
      address.searchParams.set("zoom", endsAt(event.clientX).map(readingAt).join("-"));
      swallowClick();
      location.assign(address);
    }
    stop();
  });

  // A drag that ends in the row where it began would also open that row.
  function swallowClick() {
    const swallow = (event) => {
      event.preventDefault();
      event.stopPropagation();
    };
    addEventListener("click", swallow, { capture: true });
    setTimeout(() => removeEventListener("click", swallow, { capture: true }));
  }

  document.addEventListener("pointercancel", stop);
  document.addEventListener("keydown", ({ key }) => key === "Escape" && stop());
  for (const name of ["dragstart", "selectstart"]) document.addEventListener(name, (event) => drag && event.preventDefault());
})();
