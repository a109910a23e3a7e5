// Where the focus goes as menus open and lists change, and typed text that outlives swaps, reloads and sign-ins.
(() => {
  const draftKey = (box) => `draft ${box.dataset.draft}`;

  document.addEventListener("click", ({ target }) => {
    const details = target.closest("[data-focus-inside] > summary")?.parentElement;
    if (details) setTimeout(() => details.open && details.querySelector("textarea, button, input:not([type=hidden])").focus());
  });

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (key === "Enter" && target.dataset.enterPresses) {
      event.preventDefault();
      document.getElementById(target.dataset.enterPresses).click();
    } else if ((key === "ArrowDown" || key === "ArrowUp") && target.matches(".choices > button")) {
      event.preventDefault();
      const buttons = [...target.parentElement.querySelectorAll("button")];
      buttons.at((buttons.indexOf(target) + (key === "ArrowDown" ? 1 : -1)) % buttons.length).focus();
    }
  });

  document.addEventListener("input", ({ target }) => {
    if (!target.dataset.draft) return;
    if (target.value) sessionStorage.setItem(draftKey(target), target.value);
    else sessionStorage.removeItem(draftKey(target));
  });

  document.addEventListener("htmx:beforeOnLoad", ({ detail: { xhr, requestConfig: request } }) => {
    const box = request.elt.closest("form")?.querySelector("[data-draft]");
    const isKept = box && request.verb === "post" && xhr.status < 300 && request.formData.get(box.name) === box.value;
    if (isKept) sessionStorage.removeItem(draftKey(box));
  });

  // The ticks stay after an action on them, so that another can follow.
  const bulk = document.getElementById("bulk");
  bulk?.addEventListener("htmx:afterRequest", ({ target, detail }) => {
    if (![200, 409].includes(detail.xhr.status)) return;
    const menu = target.closest("details");
    menu.open = false;
    menu.querySelector("summary").focus({ preventScroll: true });
    bulk.elements.tags.value = "";
  });
  if (bulk) document.addEventListener("change", ({ target }) => target.type === "checkbox" && document.getElementById("bulk-outcome")?.replaceChildren());

  // What is cleared from the inbox hands the focus to the row that takes its place.
  document.addEventListener("htmx:beforeSwap", ({ detail: { target, requestConfig: request, shouldSwap } }) => {
    if (target.id !== "inbox" || !shouldSwap) return;
    const rows = () => [...document.querySelectorAll("#inbox [data-row]")];
    const at = rows().indexOf(request.elt.closest("[data-row]") ?? request.elt.closest("section").querySelector("[data-row]"));
    setTimeout(() => {
      const next = rows()[at] ?? rows().at(-1) ?? document.querySelector("#inbox .lead");
      next.tabIndex = -1;
      next.focus({ preventScroll: true });
    });
  });

  htmx.onLoad((content) => {
    for (const box of content.querySelectorAll("[data-draft]")) {
      const draft = sessionStorage.getItem(draftKey(box));
      if (!draft || draft === box.value) continue;
      box.value = draft;
      box.closest("details.opens")?.setAttribute("open", "");
    }
  });
})();
