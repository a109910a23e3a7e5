// Menus and boxes that take the focus when they open, and typed text that outlives swaps, reloads and sign-ins.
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

  htmx.onLoad((content) => {
    for (const box of content.querySelectorAll("[data-draft]")) {
      const draft = sessionStorage.getItem(draftKey(box));
      if (!draft || draft === box.value) continue;
      box.value = draft;
      box.closest("details.opens")?.setAttribute("open", "");
    }
  });
})();
