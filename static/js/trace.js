// A row of the waterfall opens its step in the side panel.
(() => {
  const panel = document.getElementById("trace-panel");
  if (!panel) return;
  let row;

  panel.addEventListener("htmx:afterSwap", ({ detail }) => {
    if (detail.target.id !== "trace-step") return;
    row?.removeAttribute("aria-current");
    row = detail.requestConfig.elt;
    row.ariaCurrent = "true";
    panel.querySelector("a").href = row.href;
    panel.querySelector("[data-request]").textContent = row.title;
    panel.hidden = false;
    panel.scrollTop = 0;
  });

  panel.querySelector("button").addEventListener("click", () => {
    panel.hidden = true;
    row?.removeAttribute("aria-current");
    row?.focus({ preventScroll: true });
  });
})();
