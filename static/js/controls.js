// Small behaviours that markup asks for by attribute, since the content security policy allows no inline script.
(() => {
  function closeMenus(except) {
    for (const menu of document.querySelectorAll("details.menu[open]")) {
      if (menu.contains(except)) continue;
      if (menu.contains(document.activeElement)) menu.querySelector("summary").focus();
      menu.open = false;
    }
  }

  // A page that is served over plain HTTP to another machine has no navigator.clipboard.
  async function writeToClipboard(text) {
    if (navigator.clipboard) return navigator.clipboard.writeText(text);
    const write = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", write);
    const isCopied = document.execCommand("copy");
    document.removeEventListener("copy", write);
    if (!isCopied) throw new Error("The browser refused to copy.");
  }

  // data-copy holds the text to copy; empty on a link, it copies the link's address.
  async function copy(control) {
    await writeToClipboard(control.dataset.copy || control.href);
    if (control.dataset.copied) return;
    const content = [...control.childNodes];
    control.dataset.copied = control.textContent = "Copied";
    setTimeout(() => {
      control.replaceChildren(...content);
      delete control.dataset.copied;
    }, 1200);
  }

  document.addEventListener("click", (event) => {
    closeMenus(event.target);
    if (event.target.closest("[data-back]")) history.back();
    const copier = event.target.closest("[data-copy]");
    if (copier && (navigator.clipboard || !copier.href)) {
      event.preventDefault();
      copy(copier);
    }
  });

  document.addEventListener("change", ({ target }) => target.closest("[data-submit-on-change]") && target.form.requestSubmit());

  // After Back, a browser shows the choice that led away from the page, and not the one that the page was made with.
  // A box that searches as one types is exempt, since the results on the page are those of what it holds.
  function showAppliedFilters() {
    for (const form of document.querySelectorAll("form:not([method=post], [hx-post], [hx-get], :has(input[hx-get]))")) form.reset();
  }
  addEventListener("pageshow", ({ persisted }) => {
    if (persisted) closeMenus(document.querySelector("[aria-invalid=true]"));
    const isRestored = persisted || performance.getEntriesByType("navigation")[0]?.type !== "navigate";
    if (isRestored) setTimeout(showAppliedFilters); // The browser puts its values back just after this event.
  });

  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") closeMenus(null);
    const { form } = event.target;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && form) {
      event.preventDefault();
      form.requestSubmit(form.querySelector("button.primary"));
    }
  });
})();
