// The docked rubric. Digits answer the marked question without taking the focus from the step being read.
(() => {
  const form = document.getElementById("rubric");
  if (!form) return;
  const questions = [...form.querySelectorAll(".question")];
  const status = document.getElementById("draft");
  let timer;
  let isLeaving = false;

  function mark(current) {
    for (const question of questions) {
      question.classList.toggle("current", question === current);
      question.querySelectorAll("input").forEach((radio, at) => {
        if (question === current) radio.dataset.key = at + 1;
        else delete radio.dataset.key;
      });
    }
  }

  function saveDraft(delay) {
    if (!status || isLeaving) return;
    clearTimeout(timer);
    status.textContent = "Not saved yet";
    timer = setTimeout(() => htmx.trigger(status, "draft"), delay);
  }

  function cite(step) {
    const { stepKey, position } = step.dataset;
    const known = [...form.querySelectorAll("[name=evidence]")].find((tick) => tick.value === stepKey);
    if (known) return known.click();
    const tick = { type: "checkbox", name: "evidence", value: stepKey, checked: true, ariaLabel: `Cite step ${position}` };
    const address = new URL(location);
    address.searchParams.set("step", stepKey);
    const words = step.querySelector(".step-main > :first-child").innerText.replace(/\s+/g, " ").slice(0, 80);
    const link = { className: "clip", href: address, textContent: `Step ${position}: ${words}` };
    const line = document.getElementById("evidence").appendChild(document.createElement("p"));
    line.append(Object.assign(document.createElement("input"), tick), Object.assign(document.createElement("a"), link));
    saveDraft(0);
  }

  // After the last question comes the first again, so that a slip can be put right by digits alone.
  form.addEventListener("click", ({ target }) => {
    if (target.type === "radio") mark(questions[(questions.indexOf(target.closest(".question")) + 1) % questions.length]);
  });
  form.addEventListener("focusin", ({ target }) => target.type === "radio" && mark(target.closest(".question")));
  form.addEventListener("input", ({ target }) => saveDraft(target.name === "note" ? 600 : 0));

  // A draft that followed a skip would reserve the session again.
  form.addEventListener("htmx:confirm", ({ target }) => target !== status && clearTimeout(timer));
  form.addEventListener("htmx:beforeRequest", ({ target }) => (isLeaving ||= target !== status));
  form.addEventListener("htmx:afterRequest", ({ detail }) => detail.xhr.status === 200 || (isLeaving = false));

  document.addEventListener("click", ({ target }) => target.matches("[data-cite]") && cite(target.closest("[data-step-key]")));
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.target.form) return;
    event.preventDefault();
    form.requestSubmit();
  });

  // Where it has no room beside the transcript it would cover it, so it starts folded.
  const fold = form.closest("details");
  fold.open = !matchMedia("(max-width: 1099px)").matches;
  for (const name of ["input", "invalid"]) form.addEventListener(name, () => (fold.open = true), { capture: true });

  mark(questions.find((question) => !question.querySelector(":checked")) ?? questions[0]);
})();
