// A key presses the control that names it in data-key, looking first in the focused data-row, then in its data-key-group.
// j and k move between rows; Enter presses the row's data-key="Enter".
(() => {
  let leader = "";
  const currentRow = () => document.activeElement.closest("[data-row]");

  function moveRow(step) {
    const rows = [...document.querySelectorAll("[data-row]")].filter((row) => row.checkVisibility());
    const at = rows.indexOf(currentRow());
    const row = at < 0 ? rows.find((each) => each.getBoundingClientRect().top >= 0) : rows[at + step];
    if (!row) return;
    row.tabIndex = -1;
    row.focus({ preventScroll: true });
    row.scrollIntoView({ block: "nearest" });
  }

  function controlFor(key) {
    const selector = `[data-key="${CSS.escape(key)}"]`;
    const onPage = [...document.querySelectorAll(selector)].filter((control) => !control.closest("[data-row]"));
    // A row may hold other rows, as a call holds its subagent's steps.
    const row = currentRow();
    const inRow = [...(row?.querySelectorAll(selector) ?? [])].find((control) => control.closest("[data-row]") === row);
    const group = document.activeElement.closest("[data-key-group]");
    return inRow ?? onPage.find((control) => group?.contains(control)) ?? onPage.find((control) => control.closest("main")) ?? onPage[0];
  }

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || key === "Shift") return;
    if (target.closest("dialog")) return;
    if (target.matches("textarea, select, input:not([type=checkbox], [type=radio])")) {
      if (key === "Escape") target.blur();
      return;
    }
    if (document.documentElement.dataset.keys === "off" || (key === "Enter" && target !== currentRow())) return;
    const pressed = leader + key;
    leader = pressed === "g" ? "g " : "";
    if (pressed === "j" || pressed === "k") return moveRow(pressed === "j" ? 1 : -1);
    const control = controlFor(pressed);
    if (!control) return;
    event.preventDefault();
    if (control.matches("textarea, select, input:not([type=checkbox], [type=radio])")) control.focus();
    else control.click();
  });
})();
