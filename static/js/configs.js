// The config editor's conveniences. It works without them, and the server checks that what is written was reviewed.
(() => {
  const editor = () => document.getElementById("editor");

  function markEdited() {
    editor().dataset.unsaved = "";
    for (const part of editor().querySelectorAll(".reviewed")) part.remove();
    for (const part of editor().querySelectorAll(".unreviewed")) part.hidden = false;
  }

  // A mask is read-only until Replace, so that a stray key cannot become the secret.
  function guardSecret(input) {
    const mask = input.value;
    const wrapper = Object.assign(document.createElement("span"), { className: "secret" });
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Replace" });
    button.addEventListener("click", () => {
      input.readOnly = !input.readOnly;
      input.value = input.readOnly ? mask : "";
      button.textContent = input.readOnly ? "Replace" : "Keep";
      if (!input.readOnly) input.focus();
      markEdited();
    });
    input.readOnly = true;
    input.removeAttribute("data-secret");
    input.replaceWith(wrapper);
    wrapper.append(input, button);
  }

  // There is always one empty row to type into.
  function growPairs(pair) {
    if (!pair || pair.nextElementSibling) return;
    const blank = pair.cloneNode(true);
    for (const input of blank.querySelectorAll("input")) input.value = "";
    pair.after(blank);
  }

  document.addEventListener("input", ({ target }) => {
    if (!target.closest(".editor-fields") || target.type === "search") return;
    markEdited();
    growPairs(target.closest(".pair"));
  });

  document.addEventListener("click", ({ target }) => {
    if (target.closest("[data-discard]")) delete editor().dataset.unsaved;
    const pair = target.closest("[data-remove-pair]")?.closest(".pair");
    if (!pair?.nextElementSibling) return;
    pair.nextElementSibling.querySelector("input").focus();
    pair.remove();
    markEdited();
  });

  document.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.form?.matches("#editor")) return;
    const isSubmit = event.target.id === "reason" || event.ctrlKey || event.metaKey;
    if (!isSubmit) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    editor().querySelector("button.primary[name=intent]:not([hidden] *)")?.click();
  }, true);

  document.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
    if (detail.xhr.getResponseHeader("HX-Redirect")) delete editor()?.dataset.unsaved;
  });

  document.addEventListener("htmx:afterSettle", ({ target }) => {
    if (target.id !== "editor") return;
    target.querySelectorAll("[data-secret]").forEach(guardSecret);
    const trouble = target.querySelector(".conflict, .notice.error[role=alert], [aria-invalid=true]");
    const review = target.querySelector("#review");
    const needsReview = target.querySelector(".reviewed") || document.activeElement === document.body;
    (trouble ?? (needsReview ? review : null))?.focus();
  });

  window.addEventListener("beforeunload", (event) => editor()?.matches("[data-unsaved]") && event.preventDefault());
  document.querySelectorAll("[data-secret]").forEach(guardSecret);
})();
