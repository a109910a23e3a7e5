// Keeps an open transcript in step with its session. The page scrolls only while Follow is on.
(() => {
  const transcript = document.getElementById("transcript");
  const follow = document.querySelector("[data-follow]");
  const [ACTIVE_MS, QUIET_MS, OUTLINE_MS, RECENT_MS] = [250, 500, 1000, 10 * 60_000];
  const holdsEnd = () => !transcript.querySelector("[data-later]");
  const isFollowing = () => follow?.ariaPressed === "true";
  const toEnd = () => scrollTo(0, document.documentElement.scrollHeight);
  let activeAt = transcript.dataset.activeAt * 1000;
  const isActive = () => Date.now() - activeAt < RECENT_MS;
  let isOutlineStale = false;
  let outlinedAt = 0;

  async function turn() {
    const news = await LiveSteps.catchUp(transcript);
    if (news) {
      activeAt = Date.now();
      isOutlineStale = true;
      document.title = news.dataset.title;
      Refresh.parts(news);
    }
    await LiveSteps.catchUpSubagents(transcript.dataset.subagents);
    // The outline takes a pass over the whole session, so it follows less closely.
    if (isOutlineStale && Date.now() - outlinedAt > OUTLINE_MS) {
      await Refresh.fetchedParts();
      isOutlineStale = false;
      outlinedAt = Date.now();
    }
  }

  follow?.addEventListener("click", () => {
    follow.ariaPressed = String(!isFollowing());
    if (!isFollowing()) return;
    if (holdsEnd()) return toEnd();
    location.assign(document.querySelector("[data-end]").href.replace("#end", "#follow"));
  });
  addEventListener("wheel", ({ deltaY }) => deltaY < 0 && isFollowing() && follow.click(), { passive: true });
  for (const name of ["htmx:afterSettle", "steps-arrived"]) transcript.addEventListener(name, () => isFollowing() && toEnd());
  document.addEventListener("polled", ({ detail: status }) => follow?.classList.toggle("active", isActive() && status === 200));
  if (location.hash === "#follow") follow?.click();
  follow?.classList.toggle("active", isActive());
  Refresh.poll(turn, () => (isActive() || isFollowing() ? ACTIVE_MS : QUIET_MS));
})();
