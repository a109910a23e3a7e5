// What every page of a session shares.
(() => {
  // Previous and next follow the list as it was last filtered.
  for (const link of document.querySelectorAll("[data-in-list]")) link.search = sessionStorage.getItem("list-query") ?? "";

  // The outline is open beside the page, and folded where it would sit above it.
  const outline = document.querySelector(".outline");
  if (outline) {
    let wasBeside;
    const fit = () => {
      const isBeside = getComputedStyle(outline).position === "sticky";
      if (isBeside !== wasBeside) outline.open = wasBeside = isBeside;
    };
    fit();
    addEventListener("resize", fit);
  }
})();
