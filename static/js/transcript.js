// Moving about a transcript: windows that load as they near the screen, jumps, and the outline's place.
(() => {
  const transcript = document.getElementById("transcript");
  const UNDER_THE_BAR = 64;
  const TARGETS = { prompt: ".prompt-step, .task-step, .command-step:not(.housekeeping)", failure: ".failed" };
  const steps = () => [...transcript.querySelectorAll("[data-position]")];
  const positionOf = (step) => Number(step?.dataset.position ?? 0);
  const topStep = () => steps().find((step) => step.checkVisibility() && step.getBoundingClientRect().bottom > UNDER_THE_BAR);

  function unfold(step) {
    const fold = step.closest(".fold");
    if (fold) fold.open = true;
  }

  // Rows that the reader opened or shut, by their step's id. They come back with the place.
  const toggled = { ...history.state?.toggled };
  const toRestore = new Map(Object.entries(toggled));
  const reopened = new Set();

  transcript.addEventListener("click", ({ target }) => {
    const row = target.closest(".step-main > details > summary")?.parentElement;
    if (!row) return;
    toggled[row.closest(".step").id] = !row.open;
    history.replaceState({ ...history.state, toggled }, "");
  });

  function restoreRows() {
    for (const [id, isOpen] of toRestore) {
      const row = document.getElementById(id)?.querySelector(":scope > .step-main > details");
      if (!row) continue;
      toRestore.delete(id);
      row.open = isOpen;
      if (isOpen) unfold(row);
      if (isOpen) reopened.add(row);
    }
  }

  function goTo(step) {
    unfold(step);
    transcript.querySelector(".lit")?.classList.remove("lit");
    step.tabIndex = -1;
    step.focus({ preventScroll: true });
    step.scrollIntoView({ block: "start" });
    history.replaceState({ toggled }, "", addressWith("step", step.dataset.stepKey));
    reach = [positionOf(step) - 5, positionOf(step) + 20];
  }

  // The positions that the address brings back with room to spare below.
  let reach = [positionOf(steps()[0]), positionOf(steps().at(-1)) - (transcript.querySelector("[data-later]") ? 20 : 0)];

  function addressWith(name, value) {
    const address = new URL(location);
    for (const each of ["step", "after", "before"]) address.searchParams.delete(each);
    if (value) address.searchParams.set(name, value);
    address.hash = "";
    return address;
  }

  // The browser's own memory is in pixels, which mean nothing once other windows have loaded or rows have opened.
  function keepPlace() {
    const step = topStep();
    if (!step) return;
    const position = positionOf(step);
    const isInReach = reach[0] <= position && position <= reach[1];
    if (!isInReach) reach = [position, position];
    history.scrollRestoration = "manual";
    history.replaceState({ position, top: step.getBoundingClientRect().top, toggled }, "", isInReach ? location : addressWith("after", position - 1));
  }
  addEventListener("scrollend", keepPlace);

  // To the nearest such step on the page; failing that, the server knows if there is one beyond it.
  function jump(link) {
    const backwards = "backwards" in link.dataset;
    const current = document.activeElement.closest("[data-position]");
    const from = current ? positionOf(current) : positionOf(topStep()) - (backwards ? 0 : 1);
    const found = steps().filter((step) => step.matches(TARGETS[link.dataset.jump]));
    const step = backwards ? found.findLast((each) => positionOf(each) < from) : found.find((each) => positionOf(each) > from);
    if (step) return goTo(step);
    const address = new URL(link.href);
    address.searchParams.set(backwards ? "before" : "after", Math.max(from, backwards ? 1 : 0));
    htmx.ajax("get", address.href, { source: link, swap: "none" });
  }

  document.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    const link = event.target.closest("[data-jump], [data-step-link]");
    const step = link && transcript.querySelector(`[data-position="${link.dataset.stepLink}"]`);
    if (!step && !link?.dataset.jump) return;
    event.preventDefault();
    if (step) return goTo(step);
    link.closest("details").open = false;
    jump(link);
  });

  const nearing = new IntersectionObserver(
    (entries) => entries.forEach(({ target, isIntersecting }) => isIntersecting && htmx.trigger(target, "near")),
    { rootMargin: "200px 0px 800px" },
  );

  function prepare() {
    restoreRows();
    for (const link of transcript.querySelectorAll("[data-earlier], [data-later]")) nearing.observe(link);
    // What is written in the margin must not hide in a fold.
    for (const note of transcript.querySelectorAll(".fold:not([data-seen]) .step-margin > :not(:empty, [hidden])")) unfold(note);
    for (const fold of transcript.querySelectorAll(".fold")) fold.dataset.seen = "";
  }

  // Steps that arrive above must not move those being read.
  let held;
  transcript.addEventListener("htmx:beforeSwap", ({ target }) => {
    if (target.matches("[data-earlier]")) held = [target.nextElementSibling, target.nextElementSibling.getBoundingClientRect().top];
  });
  transcript.addEventListener("htmx:afterSwap", () => {
    if (held) scrollBy(0, held[0].getBoundingClientRect().top - held[1]);
    held = null;
  });
  transcript.addEventListener("htmx:afterSettle", prepare);
  transcript.addEventListener("steps-arrived", prepare);

  // A long outline scrolls by itself. scrollIntoView would move the page too.
  function keepInOutline(link) {
    const outline = link.closest(".outline");
    const [box, place] = [outline.getBoundingClientRect(), link.getBoundingClientRect()];
    if (place.top < box.top || place.bottom > Math.min(box.bottom, innerHeight)) outline.scrollTop += place.top - box.top - box.height / 3;
  }

  function markPlace() {
    const position = positionOf(topStep());
    const links = [...document.querySelectorAll("[data-step-link]")];
    const current = links.findLast((link) => Number(link.dataset.stepLink) <= position) ?? links[0];
    for (const link of links) link.ariaCurrent = link === current ? "true" : null;
    if (current) keepInOutline(current);
  }
  addEventListener("scrollend", markPlace);

  const lit = transcript.querySelector(".lit");
  const place = history.state;
  const kept = place && transcript.querySelector(`[data-position="${place.position}"]`);
  if (kept) {
    const goBack = () => scrollBy(0, kept.getBoundingClientRect().top - place.top);
    unfold(kept);
    restoreRows();
    goBack();
    // A reopened row fetches its body, which moves what is below it. The place is held until the reader moves.
    transcript.addEventListener("htmx:afterSettle", ({ target }) => [...reopened].some((row) => row.contains(target)) && goBack());
    for (const name of ["wheel", "keydown", "pointerdown"]) addEventListener(name, () => reopened.clear(), { once: true, passive: true });
  } else if (lit) {
    lit.tabIndex = -1;
    lit.focus({ preventScroll: true });
    lit.scrollIntoView({ block: lit.offsetHeight < innerHeight / 2 ? "center" : "start" });
    const hit = lit.querySelector(".step-body mark");
    if (hit?.getBoundingClientRect().bottom > innerHeight * 0.8) hit.scrollIntoView({ block: "center" });
  }
  addEventListener("DOMContentLoaded", prepare);
  markPlace();
})();
