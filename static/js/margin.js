// Beside a wide transcript, threads take no room from the steps. Each is pushed down just clear of the one before.
(() => {
  const transcript = document.getElementById("transcript");

  function arrange() {
    const margins = [...transcript.querySelectorAll(".step-margin > :not(:empty, [hidden])")].filter((each) => each.checkVisibility());
    let floor = -Infinity;
    for (const notes of margins) {
      const { top, height } = notes.parentElement.getBoundingClientRect();
      const push = height ? 0 : Math.max(0, floor - top);
      notes.style.marginTop = height ? "" : `${push}px`;
      floor = top + push + notes.offsetHeight + 8;
      resized.observe(notes);
    }
    transcript.style.minHeight = margins.length ? `${floor - transcript.getBoundingClientRect().top}px` : "";
  }

  const resized = new ResizeObserver(() => requestAnimationFrame(arrange));
  resized.observe(transcript);
  for (const name of ["htmx:afterSettle", "toggle", "notes-arrived"]) transcript.addEventListener(name, arrange, { capture: true });
})();
