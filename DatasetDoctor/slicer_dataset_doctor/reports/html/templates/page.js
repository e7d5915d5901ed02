const byId = (id) => document.getElementById(id);

function connectFilters(lists) {
  let chosenCase = null;
  const menus = [...document.querySelectorAll("[data-filter]")];

  function refresh() {
    const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const list of lists) list.filter(words, chosenCase);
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
  byId("clear").addEventListener("click", () => choose({}));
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
      const descending = heading.getAttribute("aria-sort") === "ascending";
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
      const key = (cell) => parseFloat(cell.dataset.key ?? cell.textContent.replace(/,/g, "")) || 0;
      list.sort((row) => key(row.cells[column]), descending ? -1 : 1);
    }),
  );
}

function connectPictures() {
  const dialog = byId("enlarged");
  function enlarge({ target }) {
    if (dialog.open) return dialog.close();
    const picture = target.closest(".slice, .sheet [data-left]");
    if (!picture) return;
    dialog.textContent = "";
    dialog.append(picture.cloneNode(true));
    dialog.showModal();
  }
  document.addEventListener("click", enlarge);
  document.addEventListener("keydown", (event) => event.key === "Enter" && enlarge(event));
  byId("paint")?.addEventListener("input", ({ target }) => document.body.classList.toggle("bare", !target.checked));
}

document.addEventListener("DOMContentLoaded", () => {
  const lists = [...document.querySelectorAll("[data-page]")].map((section) => new List(section));
  connectFilters(lists);
  lists.forEach(connectSorting);
  connectPictures();
});
