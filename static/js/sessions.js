// The session list's ticks, filters and live rows.
(() => {
  const list = document.querySelector("[data-list-query]");
  const ticks = () => [...document.querySelectorAll('input[name="session"][form="bulk"]')];

  function countTicks() {
    const count = ticks().filter((tick) => tick.checked).length;
    document.querySelector("[data-ticked-count]").textContent = `${count} ticked`;
    const all = document.querySelector("[data-tick-all]");
    all.checked = count === ticks().length;
    all.indeterminate = count > 0 && !all.checked;
  }

  if (list) {
    sessionStorage.setItem("list-query", list.dataset.listQuery);
    list.addEventListener("change", ({ target }) => {
      if (target.matches("[data-tick-all]")) for (const tick of ticks()) tick.checked = target.checked;
      countTicks();
    });
    document.getElementById("bulk").addEventListener("reset", () => setTimeout(countTicks));
    addEventListener("pageshow", countTicks);
  }

  // Rows change where they stand. Whatever would move them waits behind the link beside the heading.
  const rowOf = (id) => document.querySelector(`tr[data-session="${id}"]`);

  document.addEventListener("htmx:configRequest", ({ detail }) => {
    if (detail.elt.id !== "list-poll") return;
    const rows = [...document.querySelectorAll("tr[data-session]")];
    detail.parameters.shown = rows.map(({ dataset }) => `${dataset.session}.${dataset.version}`).join(" ");
  });

  document.addEventListener("htmx:afterRequest", ({ detail }) => {
    if (detail.elt.id !== "list-poll" || !detail.successful || !detail.xhr.responseText) return;
    const news = Refresh.parse(detail.xhr.responseText);
    Refresh.parts(news);
    for (const fresh of news.querySelectorAll("tr")) {
      const row = rowOf(fresh.dataset.session);
      if (!row) continue;
      [...fresh.children].forEach((cell, index) => Refresh.morph(row.children[index], cell));
      row.dataset.version = fresh.dataset.version;
    }
    for (const id of news.querySelector("table").dataset.gone.split(" ")) rowOf(id)?.remove();
    if (list) countTicks();
  });

  // Blank filters stay out of the address.
  document.querySelector("[data-filters]")?.addEventListener("formdata", ({ formData }) => {
    for (const [name, value] of [...formData]) if (!value) formData.delete(name);
  });
})();
