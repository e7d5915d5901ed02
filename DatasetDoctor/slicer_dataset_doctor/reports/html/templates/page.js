function connectFilters(lists, structures) {
  let chosenCase = null;
  const menus = [...document.querySelectorAll("[data-filter]")];
  const caseNames = [...document.querySelectorAll(".cases tbody a")].map(textOf);

  function refresh() {
    const words = wordsOf(byId("search").value);
    // "1" or "hippocampus" may be in the name of a case too, and then means the case.
    const ofCase = words.length && caseNames.some((name) => hasAll(name, words));
    const named = structures.named(ofCase ? [] : words);
    structures.showOnly(named);
    for (const list of lists) list.filter(words, named, chosenCase);
    const name = chosenCase === null ? null : byId(`case-${chosenCase}`).querySelector("a").textContent;
    byId("clear").textContent = name === null ? "Clear filters ×" : `Only ${name} ×`;
    byId("clear").hidden = name === null && !words.length && !menus.some((menu) => menu.value);
  }

  function choose({ case: number = null, rule = "" }) {
    chosenCase = number;
    byId("search").value = "";
    for (const menu of menus) menu.value = menu.dataset.filter === "rule" ? rule : "";
    refresh();
  }

  for (const control of [byId("search"), ...menus]) control.addEventListener("input", refresh);
  byId("clear").addEventListener("click", () => {
    choose({});
    byId("search").focus({ preventScroll: true });
  });
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a, [data-case]");
    if (!link) return;
    // In a notebook's frame, following "#findings" would load the notebook itself.
    event.preventDefault();
    if (link.dataset.case || link.dataset.rule) choose(link.dataset);
    const target = link.dataset.case
      ? lists.find((list) => list.items.some((item) => !item.hidden)).section
      : byId(link.getAttribute("href").slice(1));
    target.scrollIntoView();
    focusOn(target.querySelector("h1, h2"), { preventScroll: true });
  });
  refresh();
}

function connectSorting(list) {
  const menu = list.section.querySelector("[data-sort]");
  menu?.addEventListener("input", () =>
    list.sort(({ dataset }) => (menu.value === "rule" ? dataset.rule : parseFloat(dataset[menu.value]) || 0)),
  );
  const headings = [...list.section.querySelectorAll("thead th")];
  headings.forEach((heading, column) =>
    heading.addEventListener("click", () => {
      const now = heading.getAttribute("aria-sort");
      const descending = now ? now === "ascending" : "highestFirst" in heading.dataset;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
      const key = (cell) => parseFloat(cell.dataset.key ?? cell.textContent.replace(/,/g, "")) || 0;
      list.sort((row) => key(row.cells[column]), descending ? -1 : 1);
    }),
  );
}

function connectPictures() {
  const dialog = byId("enlarged");
  function enlarge(event) {
    const picture = event.target.closest(".slices > svg");
    if (!dialog.open && !picture) return;
    event.preventDefault();
    if (dialog.open) return dialog.close();
    picture.focus({ preventScroll: true }); // the dialog gives the focus back to it
    dialog.replaceChildren(picture.cloneNode(true));
    dialog.showModal();
    dialog.firstChild.focus();
  }
  document.addEventListener("click", enlarge);
  document.addEventListener("keydown", (event) => ["Enter", " "].includes(event.key) && enlarge(event));
  const boxes = document.querySelectorAll(".overlay");
  for (const box of boxes)
    box.addEventListener("input", () => {
      document.body.classList.toggle("bare", !box.checked);
      for (const other of boxes) other.checked = box.checked;
    });
}

/** Paper cannot be clicked open. */
function connectPrinting() {
  let folded = [];
  addEventListener("beforeprint", () => {
    folded = [...document.querySelectorAll("details:not([open])")];
    for (const details of folded) details.open = true;
  });
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)));
}

document.addEventListener("DOMContentLoaded", () => {
  const lists = [...document.querySelectorAll("[data-page]")].map((section) => new List(section));
  const [sheet, structures] = [lists.find((list) => list.section.id === "sheet"), new Structures()];
  connectFilters(lists, structures);
  lists.forEach(connectSorting);
  connectPictures();
  connectPrinting();
  if (sheet) new Viewer(sheet, structures);
});
