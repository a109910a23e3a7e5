// Keeps an open transcript in step with its session. The page scrolls only while Follow is on.
(() => {
  const transcript = document.getElementById("transcript");
  const follow = document.querySelector("[data-follow]");
  const [ACTIVE_MS, QUIET_MS, AFTER_FAILURE_MS, RECENT_MS] = [250, 500, 5000, 10 * 60_000];
  const steps = () => [...transcript.querySelectorAll("[data-position]")];
  const lastPosition = () => steps().at(-1)?.dataset.position ?? "0";
  const holdsEnd = () => !transcript.querySelector("[data-later]");
  const isFollowing = () => follow?.ariaPressed === "true";
  const toEnd = () => scrollTo(0, document.documentElement.scrollHeight);
  let activeAt = transcript.dataset.activeAt * 1000;
  const isActive = () => Date.now() - activeAt < RECENT_MS;

  // A step keeps what the reader did to it: opened, lit, focused, or a comment half written.
  function update(step) {
    const old = document.getElementById(step.id);
    if (!old) return;
    if (old.dataset.stepKey !== step.dataset.stepKey) {
      old.replaceWith(step);
      return htmx.process(step);
    }
    const [main, oldMain] = [step, old].map((each) => each.querySelector(".step-main"));
    const [wasOpen, hadFocus] = [oldMain.querySelector(":scope > details[open]"), oldMain.contains(document.activeElement)];
    old.className = step.className + (old.matches(".lit") ? " lit" : "");
    oldMain.replaceWith(main);
    htmx.process(main);
    if (wasOpen) main.querySelector(":scope > details")?.setAttribute("open", "");
    if (hadFocus) main.querySelector("summary")?.focus({ preventScroll: true });
  }

  // A fold may take in steps that are on the page already. They move into it as they are.
  function add(block) {
    const focused = document.activeElement;
    const known = [...block.querySelectorAll(":scope > .step")].map((step) => [step, document.getElementById(step.id)]).filter(([, old]) => old);
    const holders = known.map(([, old]) => old.closest("#transcript > *"));
    transcript.querySelector(":scope > .empty")?.remove();
    transcript.insertBefore(block, holders[0] ?? null);
    if (holders.some((each) => each.open || each.matches(".step.lit, .step:focus-within"))) block.open = true;
    for (const [step, old] of known) step.replaceWith(old);
    for (const holder of holders) if (holder.matches(".fold:not(:has(.step))")) holder.remove();
    htmx.process(block);
    if (known.length) (focused.isConnected ? focused : block.querySelector("summary")).focus({ preventScroll: true });
  }

  function apply(news) {
    for (const part of news.querySelectorAll(":scope > [id]")) document.getElementById(part.id)?.replaceWith(part);
    for (const step of steps()) if (Number(step.dataset.position) > Number(news.dataset.stepCount)) step.remove();
    news.querySelectorAll("[data-changed] > .step").forEach(update);
    [...news.querySelector("[data-added]").children].forEach(add);
    transcript.dataset.revision = news.dataset.revision;
    transcript.dispatchEvent(new Event("steps-arrived"));
    if (isFollowing()) toEnd();
  }

  async function ask() {
    const address = new URL(transcript.dataset.live, location);
    const place = { revision: transcript.dataset.revision, first: steps()[0]?.dataset.position ?? 1, after: lastPosition() };
    for (const [name, value] of Object.entries({ ...place, to: holdsEnd() ? "end" : "" })) address.searchParams.set(name, value);
    const response = await fetch(address, { headers: { "HX-Request": "true" }, cache: "no-store" });
    if (!response.ok) throw new Error(response.statusText);
    if (response.status === 205) location.reload();
    if (response.status !== 200) return;
    const template = document.createElement("template");
    template.innerHTML = await response.text();
    activeAt = Date.now();
    // If a window arrived meanwhile, this answer is for another page. The next one will fit.
    if (place.after === lastPosition()) apply(template.content.firstElementChild);
  }

  async function poll() {
    const failed = !document.hidden && (await ask().catch(() => true));
    follow?.classList.toggle("active", isActive() && !failed);
    setTimeout(poll, failed ? AFTER_FAILURE_MS : isActive() || isFollowing() ? ACTIVE_MS : QUIET_MS);
  }

  follow?.addEventListener("click", () => {
    follow.ariaPressed = String(!isFollowing());
    if (!isFollowing()) return;
    if (holdsEnd()) return toEnd();
    location.assign(document.querySelector("[data-end]").href.replace("#end", "#follow"));
  });
  addEventListener("wheel", ({ deltaY }) => deltaY < 0 && isFollowing() && follow.click(), { passive: true });
  transcript.addEventListener("htmx:afterSettle", () => isFollowing() && toEnd());
  if (location.hash === "#follow") follow?.click();
  follow?.classList.toggle("active", isActive());
  setTimeout(poll, ACTIVE_MS);
})();
