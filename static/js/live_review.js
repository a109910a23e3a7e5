// Brings colleagues' comments, verdicts and assignments onto an open page, without disturbing what the reader is writing.
(() => {
  const PAUSE_MS = 2000;
  const { news: address } = document.currentScript.dataset;
  const isInUse = (thread) => thread.querySelector("details.opens[open]");
  let version = "";
  let swaps = 0;
  document.addEventListener("htmx:afterSwap", () => swaps++);

  function adopt(element) {
    htmx.process(element);
    htmx.trigger(element, "htmx:load");
  }

  // A thread with an open box takes in new comments at once, and its other changes when the box is shut.
  function addComments(thread, fresh) {
    for (const comment of fresh?.querySelectorAll(".comment") ?? []) {
      if (thread.querySelector(`[data-comment="${comment.dataset.comment}"]`)) continue;
      [...thread.querySelectorAll(".comment")].at(-1).after(comment);
      adopt(comment);
    }
  }

  // Returns whether the thread is now as the server has it.
  function follow(thread, fresh) {
    if (thread.dataset.fingerprint === fresh?.dataset.fingerprint) return true;
    if (isInUse(thread)) {
      addComments(thread, fresh);
      return false;
    }
    const hadFocus = thread.contains(document.activeElement);
    if (!fresh) {
      thread.remove();
      return true;
    }
    if (thread.querySelector(".resolved[open]")) fresh.querySelector(".resolved")?.setAttribute("open", "");
    thread.replaceWith(fresh);
    adopt(fresh);
    if (hadFocus) fresh.focus({ preventScroll: true });
    return true;
  }

  const holderOf = (name) => document.querySelector(`[data-threads-of="${CSS.escape(name)}"]`);

  // On the Comments tab, a subagent's first thread brings its heading along.
  function add(thread) {
    const holder = holderOf(thread.parentElement.dataset.threadsOf);
    if (holder) holder.insertBefore(thread, holder.querySelector(":scope > .new-thread"));
    else document.getElementById("comments")?.append(...thread.closest("section").children);
    if (!thread.isConnected) return;
    thread.closest(".fold")?.setAttribute("open", "");
    document.getElementById("no-comments")?.remove();
    adopt(thread);
  }

  function followThreads(news) {
    const sent = new Map([...news.querySelectorAll(".thread")].map((thread) => [thread.id, thread]));
    const shown = [...document.querySelectorAll("[data-threads-of] > .thread")];
    for (const thread of sent.values()) if (!document.getElementById(thread.id)) add(thread);
    return shown.map((thread) => follow(thread, sent.get(thread.id))).every(Boolean);
  }

  function followCounts(news) {
    Refresh.morph(document.getElementById("comments-tab"), news.querySelector("#comments-tab"));
    const standing = document.getElementById("standing");
    const fresh = news.querySelector("#standing");
    fresh.append(...[...standing.querySelectorAll(":scope > :is(.warn, .bad):not(.badge)")].map((each) => each.cloneNode(true)));
    Refresh.morph(standing, fresh);
    for (const line of document.querySelectorAll("[data-comments-in]")) {
      const count = news.querySelector(`[data-comments-in="${line.dataset.commentsIn}"]`);
      line.hidden = !count;
      if (count) line.querySelector("a").textContent = count.textContent;
    }
  }

  async function turn() {
    const swapsBefore = swaps;
    const { status, content } = await Refresh.ask(address, { version });
    // What the reader has just sent or loaded may be newer than this answer.
    if (status !== 200 || swaps !== swapsBefore || document.querySelector(".threads .htmx-request")) return;
    const news = content.firstElementChild;
    followCounts(news);
    version = followThreads(news) ? news.dataset.version : "";
    document.getElementById("transcript")?.dispatchEvent(new Event("notes-arrived"));
  }

  Refresh.poll(turn, () => PAUSE_MS);
})();
