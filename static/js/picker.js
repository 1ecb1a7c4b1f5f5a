// Choosing labels by key, by typing or by pointer. The markup is templates/_picker.html.

const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[\s_]+/g, " ").trim();
const sameName = (a, b) => a.trim().replace(/\s+/g, " ").toLowerCase() === b.toLowerCase();

export class Picker {
  /** `onChosen` gets the names, and whether the last of them is new. */
  constructor(root, onChosen) {
    Object.assign(this, { root, onChosen, chosen: new Set(), likeliest: [] });
    this.finder = root.querySelector(".finder");
    this.adder = root.querySelector(".choice.new");
    this.choices = [...root.querySelectorAll(".choice[data-name]")];
    this.many = "many" in root.dataset;
    this.multi = "multi" in root.dataset;
    this.finder.addEventListener("input", () => this.draw());
    root.addEventListener("click", (event) => {
      const button = event.target.closest("button");
      if (!button) return;
      if (event.detail) button.blur(); // or the next Enter would press it again
      if (button.matches(".choice")) this.choose(button);
      else if (button.matches(".save")) this.save();
      else this.toggleAll(button);
    });
  }

  /** Starts afresh. `isGiven` says which choices the text already has. */
  reset({ likeliest = [], isGiven = () => false } = {}) {
    this.likeliest = likeliest;
    this.chosen = new Set(this.choices.filter(isGiven).map((choice) => choice.dataset.name));
    this.finder.value = "";
    // The likeliest labels borrow the digits that no label owns, in the labels' own order.
    const owned = this.choices.map((choice) => choice.dataset.ownKey);
    const spare = [..."123456789"].filter((key) => !owned.includes(key));
    for (const choice of this.choices) {
      const borrowed = likeliest.includes(choice.dataset.id) && !choice.dataset.ownKey && spare.shift();
      choice.firstElementChild.textContent = borrowed || choice.dataset.ownKey;
    }
    this.draw();
    this.adder.parentElement.scrollTop = 0;
  }

  draw() {
    const typed = fold(this.finder.value);
    const all = !this.many || this.showsAll;
    const offered = (choice) =>
      choice.dataset.ownKey || this.likeliest.includes(choice.dataset.id) || this.chosen.has(choice.dataset.name);
    this.shown = typed ? this.matching(typed) : this.choices.filter((choice) => all || offered(choice));
    const isNew = typed && "creates" in this.root.dataset && !this.choices.some((c) => sameName(this.finder.value, c.dataset.name));
    if (isNew) this.shown.push(this.adder);
    this.adder.querySelector(".name").textContent = this.finder.value.trim();
    for (const choice of [...this.choices, this.adder]) {
      const place = this.shown.indexOf(choice);
      choice.hidden = place < 0;
      choice.style.order = place;
      const chosen = this.chosen.has(choice.dataset.name);
      choice.ariaPressed = this.multi || chosen ? String(chosen) : null;
    }
    this.root.classList.toggle("typing", Boolean(typed));
    if (this.multi) this.root.querySelector(".save span").textContent = this.chosen.size ? "Save" : "Save with no label";
    this.highlight(typed ? 0 : -1);
  }

  toggleAll(button) {
    this.showsAll = !this.showsAll;
    [button.textContent, button.dataset.otherwise] = [button.dataset.otherwise, button.textContent];
    this.draw();
  }

  matching(typed) {
    const rank = (choice) => {
      const name = fold(choice.dataset.name);
      const everything = fold(choice.lastElementChild.textContent);
      const words = typed.split(" ");
      return [
        sameName(this.finder.value, choice.dataset.name),
        name.startsWith(typed),
        words.every((word) => name.includes(word)),
        words.every((word) => everything.includes(word)),
      ].indexOf(true);
    };
    const ranked = this.choices.map((choice) => [rank(choice), choice]).filter(([place]) => place >= 0);
    return ranked.sort(([a], [b]) => a - b).map(([, choice]) => choice);
  }

  highlight(place) {
    this.highlighted?.classList.remove("highlighted");
    this.highlighted = this.shown[place];
    this.highlighted?.classList.add("highlighted");
    this.highlighted?.scrollIntoView({ block: "nearest" });
  }

  choose(choice) {
    const name = choice === this.adder ? this.finder.value.trim() : choice.dataset.name;
    this.finder.blur();
    if (choice === this.adder) return this.onChosen(this.multi ? [...this.chosen, name] : [name], true);
    if (!this.multi) return this.onChosen("none" in choice.dataset ? [] : [name], false);
    if (!this.chosen.delete(name)) this.chosen.add(name);
    this.finder.value = "";
    this.draw();
  }

  save() {
    this.onChosen([...this.chosen], false);
  }

  /** Whether labels are mostly given by key, and not by name. */
  isKeyed() {
    return !this.many && this.choices.length > 0;
  }

  withKey(key) {
    return this.choices.find((choice) => choice.firstElementChild.textContent === key.toLowerCase());
  }

  /** Returns whether the key was the picker's. */
  handleKey(event) {
    const { key } = event;
    const typing = event.target === this.finder;
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (step && event.target.id !== "text") {
      const place = this.shown.indexOf(this.highlighted);
      this.highlight((Math.max(place, step < 0 ? 0 : -1) + step + this.shown.length) % this.shown.length);
    } else if (key === "Enter" && !event.target.closest("button, a")) {
      if (event.repeat) return true;
      if (this.highlighted) this.choose(this.highlighted);
      else if (this.multi && !this.finder.value) this.save();
    } else if (key === "Escape" && typing) {
      this.finder.value = "";
      this.finder.blur();
      this.draw();
    } else if (typing) {
      return false;
    } else if (this.withKey(key)) {
      if (!event.repeat) this.choose(this.withKey(key));
    } else if (key === "/" || key === "+") {
      this.finder.focus();
    } else {
      // Beside a few keyed labels, a stray digit is a slip and not the start of a name.
      if ((this.isKeyed() ? /^\p{L}$/u : /^[\p{L}\p{N}]$/u).test(key)) this.finder.focus();
      return false; // the key lands in the field
    }
    event.preventDefault();
    return true;
  }
}

export const isPlainKey = (event) =>
  !event.isComposing && !event.metaKey && (event.getModifierState("AltGraph") || !(event.ctrlKey || event.altKey));
export const isTyping = (event) => event.target.matches("input:not([type=checkbox], [type=radio]), textarea, select");
