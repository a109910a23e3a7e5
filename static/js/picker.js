// The names that an agent lists. Each is a checkbox: a chip when ticked, and otherwise a line of the Add menu.
// Without this script a box stays where it is until the form is next drawn.
(() => {
  const shown = (holder) => [...holder.querySelectorAll("input")].filter((input) => input.checkVisibility());

  function narrow(menu, words) {
    for (const label of menu.querySelectorAll("label")) label.hidden = !label.textContent.toLowerCase().includes(words.toLowerCase());
  }

  function add(picker, label) {
    const menu = picker.querySelector("details");
    const finder = menu.querySelector("[type=search]");
    picker.querySelector(".chosen").append(label);
    if (finder) narrow(menu, (finder.value = ""));
    menu.open = false;
    menu.hidden = !menu.querySelector("label");
    (menu.hidden ? label.control : menu.querySelector("summary")).focus();
  }

  function remove(picker, label) {
    const menu = picker.querySelector("details");
    const others = menu.querySelector(".others");
    const next = label.nextElementSibling?.control ?? menu.querySelector("summary");
    others.insertBefore(label, [...others.children].find((each) => each.control.value > label.control.value) ?? null);
    menu.hidden = false;
    next.focus();
  }

  document.addEventListener("change", ({ target }) => {
    const picker = target.type === "checkbox" && target.closest("[data-picker]");
    if (picker) (target.checked ? add : remove)(picker, target.closest("label"));
  });

  document.addEventListener("input", ({ target }) => {
    if (target.matches("[data-picker] [type=search]")) narrow(target.closest("details"), target.value);
  });

  document.addEventListener("toggle", ({ target }) => target.matches("[data-picker] [open]") && shown(target)[0].focus(), true);

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (!target.matches("[data-picker] input") || event.ctrlKey || event.metaKey) return;
    const inputs = shown(target.closest("details, .chosen"));
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (step) inputs.at((inputs.indexOf(target) + step) % inputs.length).focus();
    else if (key === "Enter" && !target.checked) (target.type === "search" ? inputs[1] : target)?.click();
    else if ((key === "Backspace" || key === "Delete") && target.checked) target.click();
    else return;
    event.preventDefault();
  });
})();
