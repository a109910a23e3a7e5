// Keeps a session's Trace, Changes or Raw in step with it, by fetching the page again when the session has changed.
(() => {
  const PAUSE_MS = 1000;
  const NO_CHANGE = 204;
  const tab = document.getElementById("live-tab");

  async function turn() {
    const { live, revision, subagents } = tab.dataset;
    const { status } = await Refresh.ask(live, { revision, subagents });
    if (status !== NO_CHANGE) {
      const { content } = await Refresh.ask(location.href);
      document.title = content.querySelector("title").textContent;
      Refresh.parts(content);
      await Refresh.fetchedParts();
      await refreshOpenStep();
    }
    await LiveSteps.catchUpSubagents(tab.dataset.subagents);
  }

  // The step in the trace's side panel.
  async function refreshOpenStep() {
    const step = tab.querySelector("#trace-step > .step");
    const row = tab.querySelector(".waterfall [aria-current]");
    if (!step || !row) return;
    const fresh = (await Refresh.ask(row.getAttribute("hx-get"))).content.firstElementChild;
    if (step.isConnected && step.id === fresh.id) htmx.process(LiveSteps.update(step, fresh));
  }

  Refresh.poll(turn, () => PAUSE_MS);
})();
