/** The dataset's classes, which are found by name. */
class Structures {
  constructor() {
    this.headings = [...document.querySelectorAll("th[data-structure]")];
    this.names = new Map(this.headings.map((own) => [own.dataset.structure, own.querySelector("span").textContent]));
    // One rule hides whole columns, however many cells they have.
    const [style] = document.styleSheets;
    this.hiding = style.cssRules[style.insertRule(":not(*) { display: none !important; }")];
  }

  /** The numbers of those whose name has all the words. */
  named(words) {
    const found = [...this.names].filter(([, name]) => words.length && hasAll(name.toLowerCase(), words));
    return new Set(found.map(([number]) => number));
  }

  /** In the table, the plots and the sheet's key. With none chosen, all are shown. */
  showOnly(chosen) {
    const others = chosen.size ? this.headings.filter((own) => !chosen.has(own.dataset.structure)) : [];
    const selectors = others.flatMap((own) => [
      `.cases tr > :nth-child(${own.cellIndex + 1})`,
      `:is(#sheet, #plots) [data-structure="${own.dataset.structure}"]`,
    ]);
    this.hiding.selectorText = selectors.join() || ":not(*)";
  }
}
