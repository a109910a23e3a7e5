// Brings a run of steps up to date: a transcript, or a subagent's steps inside the call that launched it.
// Its holder says in data attributes where to ask and what it has seen.
const LiveSteps = (() => {
  const START_AGAIN = 205;
  const stepsOf = (parent) => [...parent.querySelectorAll(":scope > .step, :scope > .fold > .step")];
  const numberOf = (step) => Number(step?.dataset.number ?? 0);
  const firstNumberOf = (block) => numberOf(block.matches(".step") ? block : block.querySelector(":scope > .step"));
  const laterLink = (holder) => holder.querySelector(":scope > .more-steps:not([data-earlier])");
  const ownPart = (step, selector) => step.querySelector(`:scope > .step-main > ${selector}`);

  // The positions that the holder answers for. A filter may have left it no step near either end.
  function placeOf(holder) {
    const steps = stepsOf(holder);
    const start = Number(holder.dataset.after ?? 0);
    const first = holder.querySelector(":scope > [data-earlier]") ? numberOf(steps[0]) : start + 1;
    return { first, after: numberOf(steps.at(-1)) || start, to: laterLink(holder) ? "" : "end" };
  }

  // A step keeps what the reader did to it: opened, lit, focused, or a comment half written. Returns the one that stays.
  function update(old, fresh) {
    if (old.dataset.stepKey !== fresh.dataset.stepKey) {
      old.replaceWith(fresh);
      return fresh;
    }
    if (old.dataset.version === fresh.dataset.version) {
      const row = ownPart(old, "details > summary");
      if (row) Refresh.morph(row, ownPart(fresh, "details > summary")); // It may give a subagent's figures.
      return old;
    }
    const oldMain = old.querySelector(".step-main");
    const hadFocus = oldMain.contains(document.activeElement);
    const openBody = ownPart(old, "details[open] > .step-body");
    const row = ownPart(fresh, "details");
    if (openBody && row) carryOver(openBody, row.querySelector(".step-body"));
    old.className = fresh.className + (old.matches(".lit") ? " lit" : "");
    old.dataset.version = fresh.dataset.version;
    oldMain.replaceWith(fresh.querySelector(".step-main"));
    htmx.process(old);
    if (openBody && row) row.open = true;
    if (hadFocus) row?.querySelector("summary").focus({ preventScroll: true });
    return old;
  }

  // An open row shows its old body until the new one is fetched, and keeps its subagent's steps after that.
  function carryOver(oldBody, body) {
    const subagent = oldBody.querySelector(".subagent-steps");
    if (body.matches("[hx-get]")) body.replaceChildren(...oldBody.childNodes);
    else if (subagent) body.querySelector(".subagent-steps")?.replaceWith(subagent);
  }

  function insert(holder, block, number) {
    const following = [...holder.children].find((each) => firstNumberOf(each) > number);
    holder.insertBefore(block, following ?? laterLink(holder));
  }

  function placeStep(holder, fresh, known) {
    const old = known.get(numberOf(fresh));
    const step = old ? update(old, fresh) : fresh;
    if (step.parentElement !== holder) insert(holder, step, numberOf(step));
  }

  // A fold may take in steps that are on the page already. They move into it as they are.
  function placeFold(holder, fresh, known) {
    const number = firstNumberOf(fresh);
    const sent = stepsOf(fresh);
    const earlier = known.get(number)?.parentElement;
    const isSame = earlier?.className === fresh.className && firstNumberOf(earlier) === number;
    const fold = isSame ? earlier : fresh;
    if (isSame) Refresh.morph(fold.firstElementChild, fresh.firstElementChild);
    else insert(holder, fold, number);
    let previous = fold.firstElementChild;
    for (const each of sent) {
      const old = known.get(numberOf(each));
      const step = old ? update(old, each) : each;
      const isBeingRead = step.matches(".lit, :focus-within, .fold[open] > *");
      if (old && step.parentElement !== fold && isBeingRead) fold.open = true;
      if (step !== each) each.remove();
      if (previous.nextElementSibling !== step) previous.after(step);
      previous = step;
    }
  }

  function apply(holder, news) {
    const focused = document.activeElement;
    const dropped = new Set(news.dataset.dropped.split(" ").map(Number));
    for (const step of stepsOf(holder)) {
      if (dropped.has(numberOf(step)) || numberOf(step) > Number(news.dataset.stepCount)) step.remove();
    }
    const known = new Map(stepsOf(holder).map((step) => [numberOf(step), step]));
    for (const fresh of stepsOf(news.querySelector("[data-launches]"))) {
      if (known.has(numberOf(fresh))) known.set(numberOf(fresh), update(known.get(numberOf(fresh)), fresh));
    }
    for (const block of [...news.querySelector("[data-blocks]").children]) {
      if (block.matches(".step")) placeStep(holder, block, known);
      else if (block.matches(".fold")) placeFold(holder, block, known);
      else holder.append(block);
    }
    for (const fold of holder.querySelectorAll(":scope > .fold:not(:has(.step))")) fold.remove();
    if (stepsOf(holder).length) holder.querySelector(":scope > .empty")?.remove();
    for (const block of holder.children) if (!known.has(firstNumberOf(block)) || block.matches(".fold")) htmx.process(block);
    if (focused.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
    Object.assign(holder.dataset, { revision: news.dataset.revision, subagents: news.dataset.subagents });
  }

  // Resolves to the server's news, if it had any.
  async function catchUp(holder) {
    const place = placeOf(holder);
    const { revision, subagents = "" } = holder.dataset;
    const { status, content } = await Refresh.ask(holder.dataset.live, { ...place, revision, subagents });
    if (status === START_AGAIN) location.reload();
    if (status !== 200) return null;
    // If a window arrived meanwhile, this answer is for another page. The next one will fit.
    if (JSON.stringify(place) !== JSON.stringify(placeOf(holder))) return null;
    apply(holder, content.firstElementChild);
    holder.dispatchEvent(new Event("steps-arrived", { bubbles: true }));
    return content.firstElementChild;
  }

  // A subagent is asked until it has no news, and then not until `version`, which covers them all, changes.
  const caughtUpAt = new WeakMap();
  async function catchUpSubagents(version) {
    for (const holder of document.querySelectorAll(".subagent-steps:not(:has(> [data-loading]))")) {
      const state = `${version} ${JSON.stringify(placeOf(holder))}`;
      if (caughtUpAt.get(holder) === state || !holder.checkVisibility()) continue;
      if (!(await catchUp(holder))) caughtUpAt.set(holder, state);
    }
  }

  return { update, catchUp, catchUpSubagents };
})();
