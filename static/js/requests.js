// What every htmx request shares: the CSRF token, the progress line, and failures that keep what was typed.
// An element that polls is marked data-quiet. It shows no progress, and its failures give one notice while they last.
(() => {
  const line = document.querySelector(".progress-line");
  const running = new Map();
  const isQuiet = (event) => event.detail.requestConfig.elt.matches("[data-quiet]");

  const csrfToken = () => document.cookie.match(/tracedesk_csrf=(\w+)/)?.[1];
  // With its cookies cleared, a browser fails the CSRF check before anyone asks who it is.
  const isSignedOut = (xhr) => xhr.status === 401 || (xhr.status === 403 && !csrfToken());

  // The server carries out the same values under the same key once. A retry keeps the key, and an answer renews it.
  const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
  let submission = newKey();
  document.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
    if (detail.requestConfig.verb !== "get" && detail.xhr.status < 500) submission = newKey();
  });

  // The second click of a double click would land on whatever the first one's answer has put there.
  document.addEventListener("click", (event) => {
    const button = event.target.closest("button");
    const sends = button?.matches("[hx-post]") || (button?.type === "submit" && button.form?.method === "post");
    if (event.detail < 2 || !sends) return;
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true });

  // htmx would otherwise send a form again once its answer has come, if Enter was pressed meanwhile.
  document.addEventListener("htmx:confirm", (event) => {
    const { elt, verb } = event.detail;
    if (verb === "post" && elt.matches("form.htmx-request:not([hx-sync]), button.htmx-request")) event.preventDefault();
  });

  document.addEventListener("htmx:configRequest", (event) => {
    event.detail.headers["X-CSRFToken"] = csrfToken();
    event.detail.headers["X-Submission"] = submission;
    // A form's own token is outdated once its person has signed in again.
    event.detail.formData.delete("csrfmiddlewaretoken");
    // By the time of a retry, htmx has forgotten which of a form's buttons was pressed.
    const pressed = event.detail.triggeringEvent?.submitter;
    if (pressed?.name) event.detail.formData.set(pressed.name, pressed.value);
  });

  document.addEventListener("htmx:beforeRequest", (event) => {
    const { xhr, requestConfig } = event.detail;
    // A poll may reload the page, and the answer to a change that is under way would be lost.
    const isChanging = [...running.values()].some((verb) => verb !== "get");
    if (isQuiet(event)) return (document.hidden || (isChanging && requestConfig.verb === "get")) && event.preventDefault();
    running.set(xhr, requestConfig.verb);
    setTimeout(() => line && (line.hidden = !running.size), 200);
    xhr.addEventListener("loadend", () => running.delete(xhr) && line && !running.size && (line.hidden = true));
    document.querySelector(".request-failed")?.remove();
  });

  // A form that comes back with its errors is an answer, not a failure.
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    const isForm = detail.xhr.getResponseHeader("Content-Type")?.startsWith("text/html");
    if (isForm && [409, 422].includes(detail.xhr.status)) Object.assign(detail, { shouldSwap: true, isError: false });
  });

  function explain(xhr) {
    if (!xhr.status) return "The server cannot be reached. What you typed is still here.";
    if (isSignedOut(xhr)) return "You are signed out. What you typed is still here.";
    if (xhr.getResponseHeader("Content-Type")?.startsWith("text/plain")) return xhr.responseText;
    return xhr.status === 404 ? "That is no longer here." : `The request failed (${xhr.status}).`;
  }

  function showFailure(event) {
    const template = document.getElementById("request-failed");
    if (isQuiet(event) || !template) return;
    const { xhr, requestConfig: request, target } = event.detail;
    const notice = template.content.firstElementChild.cloneNode(true);
    notice.querySelector("span").textContent = explain(xhr);
    notice.querySelector("a").hidden = !isSignedOut(xhr);
    notice.querySelector("button").addEventListener("click", () => {
      htmx.ajax(request.verb, request.path, { source: request.elt, target, event: request.triggeringEvent });
    });
    document.querySelector(".request-failed")?.remove();
    (document.querySelector("dialog[open]") ?? document.querySelector("main")).append(notice);
  }
  document.addEventListener("htmx:responseError", showFailure);
  document.addEventListener("htmx:sendError", showFailure);

  function whyNotLive(status) {
    if (status === 401) return "You are signed out, so this page is not being updated.";
    if (status === 404) return "What this page shows is no longer here, or no longer shared with you.";
    if ([0, 502, 503, 504].includes(status)) return "The server is not answering, so this page is not being updated. Trying again…";
    return `This page is not being updated (${status}). Trying again…`;
  }

  // One failure says nothing, since leaving the page cuts a request off too.
  let failedPolls = 0;
  function notePoll(status) {
    failedPolls = status >= 200 && status < 400 ? 0 : failedPolls + 1;
    let notice = document.getElementById("not-live");
    if (failedPolls < 2) return notice?.remove();
    if (!notice) {
      notice = Object.assign(document.createElement("p"), { id: "not-live", className: "notice warning", role: "status" });
      document.querySelector("main").append(notice);
    }
    if (notice.textContent !== whyNotLive(status)) notice.textContent = whyNotLive(status);
  }
  document.addEventListener("polled", ({ detail: status }) => notePoll(status));
  document.addEventListener("htmx:beforeSend", (event) => {
    const { xhr, requestConfig } = event.detail;
    if (isQuiet(event) && requestConfig.verb === "get") xhr.addEventListener("loadend", () => notePoll(xhr.status));
  });
})();
