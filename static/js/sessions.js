// The session list's ticks and filters.
(() => {
  const list = document.querySelector("[data-list-query]");
  const ticks = [...document.querySelectorAll('input[name="session"][form="bulk"]')];

  function countTicks() {
    const count = ticks.filter((tick) => tick.checked).length;
    document.querySelector("[data-ticked-count]").textContent = `${count} ticked`;
    const all = document.querySelector("[data-tick-all]");
    all.checked = count === ticks.length;
    all.indeterminate = count > 0 && !all.checked;
  }

  if (list) {
    sessionStorage.setItem("list-query", list.dataset.listQuery);
    list.addEventListener("change", ({ target }) => {
      if (target.matches("[data-tick-all]")) for (const tick of ticks) tick.checked = target.checked;
      countTicks();
    });
    document.getElementById("bulk").addEventListener("reset", () => setTimeout(countTicks));
    addEventListener("pageshow", countTicks);
  }

  // Blank filters stay out of the address.
  document.querySelector("[data-filters]")?.addEventListener("formdata", ({ formData }) => {
    for (const [name, value] of [...formData]) if (!value) formData.delete(name);
  });
})();
