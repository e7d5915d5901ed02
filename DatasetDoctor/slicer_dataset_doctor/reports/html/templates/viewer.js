/** Three views of one case, and a way to the next in the sheet's order. */
class Viewer {
  constructor(sheet, structures) {
    Object.assign(this, { sheet, structures, dialog: byId("viewer"), figure: null });
    sheet.holder.addEventListener("click", ({ target }) => {
      if (!target.closest("button")) return;
      // A structure that the page is filtered by is the one to look at.
      byId("structure").value = structures.named(wordsOf(byId("search").value)).size ? byId("search").value : "";
      this.show(target.closest("figure"));
      this.dialog.showModal();
      byId("viewer-title").focus();
    });
    this.dialog.addEventListener("click", ({ target }) => {
      if (target.dataset.step) this.step(Number(target.dataset.step));
      if (target.dataset.case) this.figure = null; // the link says where the focus goes
      if (target.id === "viewer-close" || target.dataset.case) this.dialog.close();
      const entry = target.closest("figcaption [data-structure]");
      if (!entry || !structures.names.has(entry.dataset.structure)) return;
      byId("structure").value = byId("structure").value === entry.textContent ? "" : entry.textContent;
      this.find();
    });
    this.dialog.addEventListener("keydown", ({ key, target }) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (step && target.id !== "structure") this.step(step);
    });
    this.dialog.addEventListener("close", () => this.figure && this.returnToSheet());
    byId("structure").addEventListener("input", () => this.find());
  }

  get figures() {
    return this.sheet.visible.filter((figure) => figure.querySelector("button"));
  }

  step(by) {
    const next = this.figures[this.figures.indexOf(this.figure) + by];
    if (!next) return;
    const fromPicture = byId("viewer-pictures").contains(document.activeElement);
    this.show(next);
    if (fromPicture || !document.activeElement.matches(":is(button, input):enabled")) byId("viewer-title").focus();
  }

  show(figure) {
    this.figure = figure;
    const [link, ...about] = figure.querySelector("figcaption").cloneNode(true).children;
    const [place, count] = [this.figures.indexOf(figure) + 1, this.figures.length];
    byId("viewer-title").textContent = link.textContent;
    byId("viewer-place").textContent = `${place} of ${count}`;
    const [previous, next] = this.dialog.querySelectorAll("[data-step]");
    [previous.disabled, next.disabled] = [place === 1, place === count];
    link.textContent = figure.dataset.severity === "sound" ? "Show only this case" : "Show its findings";
    byId("viewer-about").dataset.severity = figure.dataset.severity;
    byId("viewer-about").replaceChildren(...about, link);
    const views = byId(`views-${figure.dataset.cases}`)?.content.cloneNode(true);
    const instead = () => [byId("views-capped"), figure.querySelector("img")].filter(Boolean).map((own) => own.cloneNode(true));
    byId("viewer-pictures").replaceChildren(...(views ? [views] : instead()));
    byId("viewer-pictures").querySelector("[id]")?.removeAttribute("id");
    this.find();
  }

  returnToSheet() {
    this.sheet.limit = Math.max(this.sheet.limit, this.sheet.visible.indexOf(this.figure) + 1);
    this.sheet.show();
    this.figure.querySelector("button").focus();
  }

  find() {
    const words = wordsOf(byId("structure").value);
    const [pictures, named] = [byId("viewer-pictures"), this.structures.named(words)];
    const wanted = (entry) => !words.length || named.has(entry.dataset.structure);
    for (const entry of pictures.querySelectorAll("[data-structure]")) entry.hidden = !wanted(entry);
    const elsewhere = pictures.querySelector(".elsewhere");
    if (elsewhere) elsewhere.hidden = !elsewhere.querySelector("figure:not([hidden])");
    const held = this.figure.dataset.holds.split(" ");
    const absent = [...named].filter((own) => !held.includes(own)).map((own) => this.structures.names.get(own));
    const listed = absent.length > 6 ? `${absent.slice(0, 5).join(", ")} and ${absent.length - 5} more` : absent.join(", ");
    byId("structure-status").textContent =
      words.length && !named.size ? "No class has this name." : listed && `Not in this case: ${listed}.`;
    const key = [...pictures.querySelectorAll(".strip [data-structure]")].map((entry) => ({
      color: entry.querySelector("rect").getAttribute("fill").match(/\w\w/g).map((hex) => parseInt(hex, 16)),
      wanted: wanted(entry),
    }));
    for (const paint of pictures.querySelectorAll(".paint")) repaint(paint, key);
  }
}

/** Takes the structures that are not wanted out of an overlay. Each pixel has one of the key's colours. */
async function repaint(paint, key) {
  paint.whole ??= paint.getAttribute("href");
  paint.key = key;
  if (key.every((own) => own.wanted)) return paint.setAttribute("href", paint.whole);
  const image = Object.assign(new Image(), { src: paint.whole });
  await image.decode();
  if (paint.key !== key) return; // more was typed meanwhile
  const canvas = Object.assign(document.createElement("canvas"), { width: image.width, height: image.height });
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.drawImage(image, 0, 0);
  const pixels = context.getImageData(0, 0, image.width, image.height);
  for (let [at, data] = [0, pixels.data]; at < data.length; at += 4) {
    if (!data[at + 3]) continue;
    // A canvas rounds the colour of a translucent pixel.
    const off = ({ color }) => Math.abs(color[0] - data[at]) + Math.abs(color[1] - data[at + 1]) + Math.abs(color[2] - data[at + 2]);
    data[at + 3] = key.reduce((best, own) => (off(own) < off(best) ? own : best)).wanted ? Math.max(data[at + 3], 96) : 0;
  }
  context.putImageData(pixels, 0, 0);
  paint.setAttribute("href", canvas.toDataURL());
}
