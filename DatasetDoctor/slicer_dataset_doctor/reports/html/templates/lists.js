"use strict";

// The page is complete without the script, which only hides and reorders what is there.
document.documentElement.classList.add("scripted");

const byId = (id) => document.getElementById(id);
const wordsOf = (text) => text.toLowerCase().split(/\s+/).filter(Boolean);
const hasAll = (text, words) => words.every((word) => text.includes(word));

function focusOn(element, options) {
  if (!element.matches("a, button, input, [tabindex]")) element.tabIndex = -1;
  element.focus(options);
}

/** Each piece of text in lower case, on a line of its own, so that no word is made up of two. */
function textOf(element) {
  const [walker, pieces] = [document.createTreeWalker(element, NodeFilter.SHOW_TEXT), []];
  while (walker.nextNode()) pieces.push(walker.currentNode.data);
  return pieces.join("\n").toLowerCase();
}

/** A section whose items are filtered, sorted and shown a page at a time. */
class List {
  constructor(section) {
    this.section = section;
    this.holder = section.querySelector("[data-items]");
    this.pager = section.querySelector(".pager");
    this.page = Number(section.dataset.page);
    this.limit = this.page;
    this.items = [...this.holder.children];
    this.ordered = this.items;
    this.texts = new Map();
    this.pager.addEventListener("click", ({ target }) => {
      if (!target.dataset.show) return;
      const first = this.visible[this.limit];
      this.limit = target.dataset.show === "all" ? Infinity : this.limit + this.page;
      this.show();
      focusOn(first.querySelector("a, button") ?? first);
    });
  }

  get visible() {
    return this.ordered.filter((item) => !item.hidden);
  }

  /** The texts of an item, one of which has to hold all the words. Volumes are not searched. */
  fields(item) {
    if (!this.texts.has(item)) {
      const first = item.cells && (this.section.querySelector("th[data-structure]")?.cellIndex ?? Infinity);
      const parts = item.cells ? [...item.cells].slice(0, first) : item.querySelectorAll(".words, .sheet figcaption > *");
      this.texts.set(item, [...parts].map(textOf));
    }
    return this.texts.get(item);
  }

  /** `structures` has the numbers of the classes that the words name. The table keeps a case that lacks them. */
  filter(words, structures, chosenCase) {
    const menus = [...this.section.querySelectorAll("[data-filter]")].filter((menu) => menu.value);
    const named = (item) =>
      structures.size > 0 && (Boolean(item.cells) || item.dataset.holds?.split(" ").some((own) => structures.has(own)));
    for (const item of this.items) {
      item.hidden = !(
        menus.every((menu) => item.dataset[menu.dataset.filter] === menu.value) &&
        (chosenCase === null || item.dataset.cases.split(" ").includes(chosenCase)) &&
        (!words.length || named(item) || this.fields(item).some((text) => hasAll(text, words)))
      );
    }
    this.limit = this.page;
    this.show();
  }

  /** By a number or a text for each item; ties keep the report's order. */
  sort(keyOf, direction = 1) {
    const keyed = this.items.map((item) => [keyOf(item), item]);
    keyed.sort(([a], [b]) => direction * ((a > b) - (a < b)));
    this.ordered = keyed.map(([, item]) => item);
    this.holder.textContent = "";
    this.show();
    for (const item of this.ordered) this.holder.append(item);
  }

  show() {
    const visible = this.visible;
    visible.forEach((item, place) => item.classList.toggle("later", place >= this.limit));
    const [all, matching] = [this.items.length, visible.length];
    const shown = Math.min(this.limit, matching);
    const number = (count) => count.toLocaleString("en");
    const total = `${number(all)} ${this.pager.dataset.noun}${all === 1 ? "" : "s"}`;
    const pool = matching === all ? total : `the ${number(matching)} that match, out of ${total}`;
    let status = `Showing ${number(shown)} of ${shown === matching ? total : pool}.`;
    if (!matching) status = `No ${this.pager.dataset.noun} matches the filter.`;
    this.pager.firstElementChild.textContent = shown === all ? "" : status;
    for (const button of this.pager.querySelectorAll("button")) button.hidden = shown === matching;
    const seen = new Set(visible.flatMap((item) => item.dataset.shows?.split(" ") ?? []));
    for (const entry of this.section.querySelectorAll(".key > *")) entry.hidden = !seen.has(entry.dataset.structure);
  }
}
