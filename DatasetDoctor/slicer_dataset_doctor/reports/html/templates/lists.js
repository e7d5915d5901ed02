"use strict";

// The page is complete without the script, which only hides and reorders what is there.
document.documentElement.classList.add("scripted");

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
      this.limit = target.dataset.show === "all" ? Infinity : this.limit + this.page;
      this.show();
    });
  }

  text(item) {
    if (!this.texts.has(item)) this.texts.set(item, (item.querySelector(".words") || item).textContent.toLowerCase());
    return this.texts.get(item);
  }

  filter(words, chosenCase) {
    const menus = [...this.section.querySelectorAll("[data-filter]")].filter((menu) => menu.value);
    for (const item of this.items) {
      item.hidden = !(
        menus.every((menu) => item.dataset[menu.dataset.filter] === menu.value) &&
        (chosenCase === null || item.dataset.cases.split(" ").includes(chosenCase)) &&
        words.every((word) => this.text(item).includes(word))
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
    const visible = this.ordered.filter((item) => !item.hidden);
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
  }
}
