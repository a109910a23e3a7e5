// A row of the waterfall opens its step in the side panel. The address says which, so a reload or a link opens it again.
(() => {
  const panel = document.getElementById("trace-panel");
  const stepOf = (address) => new URL(address).searchParams.get("step");
  let row;

  function show(next) {
    row?.removeAttribute("aria-current");
    next?.setAttribute("aria-current", "true");
    panel.hidden = !next;
    const address = new URL(location);
    if (next && !next.closest(".subagent-spans")) address.searchParams.set("step", stepOf(next.href));
    else address.searchParams.delete("step");
    history.replaceState(null, "", address);
    row = next;
  }

  panel.addEventListener("htmx:afterSwap", ({ detail }) => {
    if (detail.target.id !== "trace-step") return;
    show(detail.requestConfig.elt);
    for (const link of panel.querySelectorAll("[data-to-step]")) {
      link.pathname = link.pathname.replace(/^.*\/sessions\/\d+\//, row.pathname); // The row may be a subagent's.
      link.search = row.search;
    }
    panel.querySelector("[data-request]").textContent = row.title;
    panel.scrollTop = 0;
  });

  panel.querySelector("button").addEventListener("click", () => {
    row?.focus({ preventScroll: true });
    show(null);
  });

  // A request's row leads to its first step, so the step's own row is the last that does.
  addEventListener("load", () => {
    const asked = [...document.querySelectorAll(".waterfall a[hx-get]")].findLast((each) => stepOf(each.href) === stepOf(location));
    asked?.closest(".launch")?.setAttribute("open", "");
    asked?.focus();
    asked?.click();
  });
})();
