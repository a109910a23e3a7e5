async () => {
  // All that an element and those around it add to its contrast.
  const looks = new Map([[null, ""]]);
  const lookOf = (element) => {
    if (!looks.has(element)) {
      const { color, background, opacity, font, position } = getComputedStyle(element);
      const own = [element.tagName, element.getAttribute("class"), color, background, opacity, font, position];
      looks.set(element, `${lookOf(element.parentElement)} ${own}`);
    }
    return looks.get(element);
  };
  const ownText = (element) =>
    [...element.childNodes].map((node) => (node.nodeType === Node.TEXT_NODE ? node.data.trim() : "")).join("");

  // Measuring contrast is most of axe's work, so of the texts that look alike it gets the first and the longest.
  const examples = new Map();
  for (const element of document.body.querySelectorAll("*")) {
    const length = element.matches("input, select, textarea") ? element.value.length + 1 : ownText(element).length;
    if (length && element.checkVisibility({ visibilityProperty: true })) {
      const known = examples.get(lookOf(element)) ?? { first: element, length: 0 };
      if (length > known.length) examples.set(lookOf(element), { first: known.first, longest: element, length });
    }
  }
  document.querySelectorAll("[data-contrast-example]").forEach((each) => delete each.dataset.contrastExample);
  examples.forEach(({ first, longest }) => (first.dataset.contrastExample = longest.dataset.contrastExample = ""));
  axe.configure({ rules: [{ id: "color-contrast", selector: "[data-contrast-example]" }] });

  const { violations } = await axe.run({ resultTypes: ["violations"], preload: false });
  return violations.map(({ id, help, nodes }) => `${id} (${help}): ${nodes.slice(0, 3).map((node) => node.target)}`);
}
