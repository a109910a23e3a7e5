// What live pages share: asking the server again and again, and changing what is on the page without disturbing it.
const Refresh = (() => {
  const AFTER_FAILURE_MS = 2000;
  const ANSWER_LIMIT_MS = 30_000;
  const SET_BY_THE_READER = new Set(["open", "tabindex", "aria-current"]);
  const keyOf = (node) => node.id || node.dataset?.id;

  // Rejects with the status of a failure, which is 0 if there was no answer.
  async function ask(url, parameters = {}) {
    const address = new URL(url, location);
    for (const [name, value] of Object.entries(parameters)) address.searchParams.set(name, value);
    const options = { headers: { "HX-Request": "true" }, cache: "no-store", signal: AbortSignal.timeout(ANSWER_LIMIT_MS) };
    let response, text;
    try {
      response = await fetch(address, options);
      text = await response.text();
    } catch {
      throw { status: 0 };
    }
    if (!response.ok) throw { status: response.status };
    return { status: response.status, content: parse(text) };
  }

  function parse(text) {
    const template = document.createElement("template");
    template.innerHTML = text;
    return template.content;
  }

  // Runs `turn` while the page is in view. requests.js tells the reader when that keeps failing.
  function poll(turn, pauseMs) {
    async function takeTurn() {
      let status = 200;
      if (!document.hidden) {
        try {
          await turn();
        } catch (failure) {
          status = failure.status ?? 500;
          if (failure instanceof Error) reportError(failure);
        }
        document.dispatchEvent(new CustomEvent("polled", { detail: status }));
      }
      setTimeout(takeTurn, status === 200 ? pauseMs() : AFTER_FAILURE_MS);
    }
    setTimeout(takeTurn, pauseMs());
  }

  // Makes `old` read as `fresh` does. Nodes that stay keep their focus, selection and open state.
  // What is marked data-kept is left alone, and so is the content of data-fetched, which has a request of its own.
  function morph(old, fresh) {
    if (old.isEqualNode(fresh) || old.matches?.("[data-kept]")) return;
    if (old.nodeName !== fresh.nodeName || old.nodeType !== Node.ELEMENT_NODE) return old.replaceWith(fresh);
    for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name) && !SET_BY_THE_READER.has(name)) old.removeAttribute(name);
    for (const { name, value } of fresh.attributes) if (name !== "open" && old.getAttribute(name) !== value) old.setAttribute(name, value);
    if (!old.matches("[data-fetched]")) morphChildren(old, fresh);
  }

  // Children pair up by their id or data-id, and those with neither by their order.
  function morphChildren(parent, fresh) {
    const wanted = new Set([...fresh.children].map(keyOf));
    for (const child of [...parent.children]) if (keyOf(child) && !wanted.has(keyOf(child))) child.remove();
    const keyed = new Map([...parent.children].filter(keyOf).map((child) => [keyOf(child), child]));
    let next = parent.firstChild;
    const dropNext = () => {
      const dropped = next;
      next = next.nextSibling;
      dropped.remove();
    };
    for (const child of [...fresh.childNodes]) {
      let old = keyed.get(keyOf(child));
      keyed.delete(keyOf(child));
      if (old) while (!keyOf(next)) dropNext();
      else if (next && !keyOf(child) && !keyOf(next) && next.nodeName === child.nodeName) old = next;
      if (old && old === next) next = next.nextSibling;
      else parent.insertBefore(old ?? child, next);
      if (old) morph(old, child);
    }
    while (next) dropNext();
  }

  // The page's elements that are marked data-live-part follow those of an answer that have their ids.
  function parts(content) {
    for (const fresh of content.querySelectorAll("[data-live-part]")) {
      const old = document.getElementById(fresh.id);
      if (!old) continue;
      morph(old, fresh);
      htmx.process(old);
    }
  }

  // Fetches again what htmx has loaded into the elements marked data-fetched.
  async function fetchedParts() {
    for (const part of document.querySelectorAll("[data-fetched]:not(:empty)")) {
      const { content } = await ask(part.getAttribute("hx-get"));
      morphChildren(part, content);
      htmx.process(part);
    }
  }

  return { ask, parse, poll, morph, parts, fetchedParts };
})();
