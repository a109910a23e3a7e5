// A form marked data-in-place is sent without leaving the page, and a link marked data-in-dialog opens its page in a
// dialog. The server answers both as it would without JavaScript, with a whole page, of which <main> is used.
(() => {
  const main = document.querySelector("main");
  const dialog = document.getElementById("dialog");
  const outcome = document.getElementById("outcome");
  if (!dialog) return;
  const sheet = dialog.querySelector(".dialog-content");
  let trail = []; // The ids of the control in use and of its ancestors. The first that survives gets the focus back.

  const isOurs = (element) => element.matches("[data-in-place], [data-in-dialog]");
  const addressOf = (path) => new URL(path, location.href).href.split("#")[0];

  function send(verb, path, source, event) {
    if (!dialog.open) {
      trail = [];
      const isInside = source.contains(document.activeElement) || document.activeElement.form === source;
      const used = isInside ? document.activeElement : source;
      for (let each = used; each; each = each.parentElement) if (each.id) trail.push(each.id);
    }
    event.preventDefault();
    outcome.replaceChildren();
    if (verb === "get" && source.matches("[data-in-place]")) {
      source.setAttribute("hx-push-url", "true");
      source.setAttribute("hx-sync", "closest body:replace"); // The last choice wins, not the first answer.
    }
    // A failure is shown by requests.js.
    htmx.ajax(verb, path, { source, event, target: main }).catch(() => {});
  }

  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (!isOurs(form)) return;
    const here = dialog.open ? dialog.dataset.address : location.pathname + (form.method === "get" ? "" : location.search);
    if (form.matches(".htmx-request") && form.method === "post") event.preventDefault();
    else send(form.method, form.getAttribute("action") ?? here, form, event);
  });

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (event.target.closest("#outcome button")) outcome.replaceChildren();
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (isOurs(link)) return send("get", link.getAttribute("href"), link, event);
    if (!dialog.contains(link) || link.pathname !== location.pathname) return;
    event.preventDefault(); // It leads back to the page behind the dialog, as Cancel does.
    dialog.close();
  });

  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    const { xhr, requestConfig: request } = detail;
    if (!detail.shouldSwap || !isOurs(request.elt)) return;
    const page = new DOMParser().parseFromString(detail.serverResponse, "text/html");
    const wasRedirected = xhr.responseURL !== addressOf(detail.pathInfo.finalRequestPath);
    const isForDialog = !request.elt.matches("[data-in-place]") && !wasRedirected;
    if (isForDialog) dialog.dataset.address = xhr.responseURL;
    else leaveFor(page, wasRedirected && xhr.responseURL);
    detail.target = isForDialog ? sheet : main;
    detail.serverResponse = page.querySelector("main").innerHTML;
    detail.swapOverride = "innerHTML";
    const typed = isForDialog ? [] : typedElsewhere(request.elt);
    xhr.addEventListener("loadend", () => (isForDialog ? openDialog() : resume(typed, request.elt.hash)));
  });

  // What lies outside <main>. Messages float, so that they are seen at any scroll position and move nothing.
  function leaveFor(page, address) {
    dialog.close();
    sheet.replaceChildren();
    document.title = page.title;
    if (address) history.replaceState(history.state, "", address);
    document.querySelector(".rail .health").replaceWith(page.querySelector(".rail .health"));
    const messages = page.querySelectorAll("main > [data-message]");
    for (const message of messages) message.removeAttribute("role");
    if (messages.length) outcome.replaceChildren(...messages, dialog.querySelector(".dismiss").cloneNode(true));
  }

  function typedElsewhere(source) {
    const fields = source.method === "post" ? [...main.querySelectorAll("form[method=post] input[id]")] : [];
    return fields.filter((field) => field.form !== source && field.value !== field.defaultValue);
  }

  function resume(typed, hash) {
    for (const { id, value } of typed) if (document.getElementById(id)) document.getElementById(id).value = value;
    const anchor = document.getElementById(hash?.slice(1));
    const asking = main.querySelector("[aria-invalid=true], [autofocus]") ?? anchor?.querySelector("input:not([type=hidden])");
    anchor?.scrollIntoView({ block: "nearest" });
    if (asking) asking.focus();
    else focusAgain();
  }

  function focusAgain() {
    const survivor = trail.map((id) => document.getElementById(id)).find((each) => each?.checkVisibility());
    if (!survivor) return;
    const control = survivor.matches("details") ? survivor.querySelector("summary") : survivor;
    if (control.tabIndex < 0) control.tabIndex = -1;
    control.focus({ preventScroll: true });
  }

  function openDialog() {
    for (const menu of main.querySelectorAll("details.menu[open]")) menu.open = false;
    for (const form of sheet.querySelectorAll("form")) form.dataset.inDialog = "";
    dialog.ariaLabel = sheet.querySelector("h1").textContent;
    if (!dialog.open) dialog.showModal();
    const field = sheet.querySelector("[aria-invalid=true]") ?? sheet.querySelector("input:not([type=hidden]), select, textarea");
    (field ?? dialog.querySelector(".dismiss")).focus();
  }

  dialog.querySelector(".dismiss").addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => {
    if (dialog.open || !sheet.hasChildNodes()) return;
    sheet.replaceChildren();
    focusAgain();
  });
})();
