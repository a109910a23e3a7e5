// Runs before the first paint, so that a saved theme never flashes.
(() => {
  const root = document.documentElement;
  root.dataset.js = "";
  for (const name of ["theme", "keys"]) root.dataset[name] = localStorage.getItem(name) ?? "";

  const zone = encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone);
  document.cookie = `tracedesk_zone=${zone}; path=/; max-age=31536000; samesite=lax`;

  addEventListener("DOMContentLoaded", () => {
    for (const select of document.querySelectorAll("[data-preference]")) {
      const name = select.dataset.preference;
      select.value = root.dataset[name];
      select.addEventListener("change", () => localStorage.setItem(name, (root.dataset[name] = select.value)));
    }
  });
})();
