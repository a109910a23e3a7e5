// Writing comments: where the focus goes, and completing @names.
(() => {
  function focusRow(element) {
    const row = element.closest("[data-row]");
    if (!row) return;
    row.tabIndex = -1;
    row.focus({ preventScroll: true });
  }

  function closeBox(form) {
    focusRow(form);
    if (form.matches(".step-margin .new-thread")) form.remove();
    else form.closest("details.opens")?.removeAttribute("open");
  }

  document.addEventListener("click", ({ target }) => {
    if (!target.matches("[data-cancel]")) return;
    sessionStorage.removeItem(`draft ${target.form.elements.body.dataset.draft}`);
    closeBox(target.form);
  });

  // A step has one box for a new thread at a time.
  document.addEventListener("htmx:confirm", (event) => {
    const box = event.target.matches("[data-starts-thread]") && event.detail.target.querySelector(".new-thread textarea");
    if (!box) return;
    event.preventDefault();
    box.focus();
  });

  htmx.onLoad((content) => content.matches(".step-margin .new-thread") && content.elements.body.focus());

  // The control that was used is swapped away, so the focus goes to what takes its place.
  document.addEventListener("htmx:beforeSwap", ({ detail: { requestConfig: request, target, shouldSwap } }) => {
    if (request.verb !== "post" || !shouldSwap) return;
    const menu = request.elt.closest("#handover details")?.querySelector("summary");
    const holder = target.closest(".threads");
    const thread = request.elt.closest(".thread");
    if (target.id === "threads") request.elt.reset();
    setTimeout(() => {
      if (menu) return document.getElementById(menu.id).focus({ preventScroll: true });
      const successor = thread ? document.getElementById(thread.id) : holder?.querySelector(".thread:last-of-type");
      if (successor) successor.focus({ preventScroll: true });
      else if (holder) focusRow(holder);
    });
  });

  const suggestions = Object.assign(document.createElement("p"), { className: "suggestions", role: "status" });
  const partialName = (box) => box.value.slice(0, box.selectionStart).match(/(?:^|[\s(])@([\p{L}\p{N}_.-]*)$/u)?.[1];

  function suggest(box) {
    const partial = partialName(box)?.toLowerCase();
    const names = document.getElementById("mentionable").textContent.split(" ");
    const found = partial === undefined ? [] : names.filter((name) => name.toLowerCase().startsWith(partial));
    if (!found.length) return suggestions.remove();
    const buttons = found.slice(0, 5).map((name) => {
      const button = Object.assign(document.createElement("button"), { type: "button", className: "small", tabIndex: -1 });
      button.textContent = `@${name}`;
      button.addEventListener("click", () => complete(box, name));
      return button;
    });
    suggestions.replaceChildren(...buttons, Object.assign(document.createElement("kbd"), { textContent: "Tab" }));
    box.after(suggestions);
  }

  function complete(box, name) {
    box.setRangeText(`${name} `, box.selectionStart - (partialName(box) ?? "").length, box.selectionStart, "end");
    box.focus();
    box.dispatchEvent(new Event("input", { bubbles: true }));
  }

  document.addEventListener("input", ({ target }) => target.matches("[data-mentions]") && suggest(target));

  document.addEventListener(
    "keydown",
    (event) => {
      const box = event.target;
      if (!box.matches("[data-mentions]")) return;
      const isSuggesting = box.nextSibling === suggestions && partialName(box) !== undefined;
      if (event.key === "Tab" && !event.shiftKey && isSuggesting) suggestions.firstChild.click();
      else if (event.key === "Escape" && isSuggesting) suggestions.remove();
      else if (event.key === "Escape" && box.id !== "new-comment") closeBox(box.form);
      else return;
      event.preventDefault();
    },
    { capture: true },
  );
})();
