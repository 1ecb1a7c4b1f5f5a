// What every page but the annotation page does: keys, live parts and a few small helpers.

import "./files.js";
import { callApi, element, say } from "./api.js";
import { carryOut, dialogPicker, undo } from "./actions.js";
import { splitNames } from "./forms.js";
import { isPlainKey, isTyping } from "./picker.js";
import { OUT_OF_DATE, inTurn, refresh, rows } from "./redraw.js";

let unreachable = false;

function press(event) {
  const row = document.activeElement.closest("[data-row]");
  const step = { j: 1, k: -1 }[event.key];
  if (step) return (rows()[rows().indexOf(row) + step] ?? row ?? rows()[0])?.focus();
  if (event.repeat) return;
  if (event.key === "?") return document.getElementById("keys")?.showModal();
  if (event.key === "u") return undo();
  const selector = `[data-key="${CSS.escape(event.key)}"]`;
  const target = row?.querySelector(selector) ?? document.querySelector(`${selector}:not([data-row] *)`);
  if (target?.checkVisibility()) {
    event.preventDefault();
    return target.matches("input, canvas") ? target.focus() : target.click();
  }
  const choice = dialogPicker()?.withKey(event.key);
  if (choice && row) inTurn((current) => give(choice.dataset, current.querySelector("[data-pick]")), row);
}

function give(label, changeButton) {
  if (!changeButton) return;
  const labels = new Set(dialogPicker().multi ? JSON.parse(changeButton.dataset.pick) : []);
  if (!labels.delete(label.name) && !("none" in label)) labels.add(label.name);
  return carryOut(changeButton, { labels: [...labels] });
}

function move(row, step) {
  const labels = rows().map((each) => each.dataset.name);
  const place = rows().indexOf(row);
  if (!(place + step in labels)) return;
  labels.splice(place + step, 0, ...labels.splice(place, 1));
  return carryOut(row.parentElement, { labels });
}

document.addEventListener("keydown", (event) => {
  if (!isPlainKey(event)) return;
  const dialog = document.querySelector("dialog[open]");
  if (dialog?.id === "pick" && event.key !== "Escape") dialogPicker().handleKey(event);
  else if (dialog) return;
  else if (!isTyping(event)) press(event);
  else if (event.key === "Escape") {
    event.preventDefault(); // the browser would empty a search field, but not its results
    event.target.blur();
  }
});

document.addEventListener("htmx:config:request", (event) => {
  const { sourceElement, request } = event.detail.ctx;
  if ("polling" in sourceElement.dataset && document.hidden) event.preventDefault();
  if (!sourceElement.matches(".filters")) return;
  for (const [name, value] of [...request.body]) if (!value) request.body.delete(name);
});

document.addEventListener("htmx:response:error", ({ detail: { ctx } }) => {
  if (ctx.text.startsWith("{")) say(JSON.parse(ctx.text).detail, { alert: true });
});

document.addEventListener("htmx:error", () => {
  if (!unreachable) say(OUT_OF_DATE, { alert: true, seconds: 0 });
  unreachable = true;
});

document.addEventListener("htmx:before:swap", (event) => {
  if (unreachable) say("", { alert: true });
  unreachable = false;
  const { sourceElement, text } = event.detail.ctx;
  if (!("polling" in sourceElement.dataset) || text.includes(`id="${sourceElement.id}"`)) return;
  event.preventDefault(); // the work that it was waiting for is done
  inTurn(() => sourceElement.isConnected && refresh());
});

document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  if (ctx.sourceEvent?.type === "submit") rows()[0]?.focus(); // Enter in a filter goes on to the texts
});

document.addEventListener("click", ({ target }) => {
  const row = target.closest("a") && target.closest("[data-row]");
  if (row) history.replaceState({ ...history.state, row: row.id }, ""); // for the way back
  if (target.dataset.appendsTo) {
    const field = document.getElementById(target.dataset.appendsTo);
    field.value += (field.value.trim() ? ", " : "") + target.value;
    target.remove();
  } else if (target.dataset.moves) {
    inTurn((current) => move(current, Number(target.dataset.moves)), target.closest("[data-row]"));
  }
});

// Captured, so that the filter is sent without the old column's value.
document.addEventListener("input", ({ target }) => target.matches(".filters [name=column]") && (target.form.elements.value.value = ""), true);

document.addEventListener("focusin", async ({ target: field }) => {
  const column = field.dataset.valuesFrom && field.form.elements.column.value;
  if (!column) return;
  const values = await callApi(`GET ${field.dataset.valuesFrom}?${new URLSearchParams({ column })}`).catch(() => []);
  field.list.replaceChildren(...values.map((value) => element("option", { value })));
});

function adviseOnBudget() {
  const advice = document.getElementById("small-budget");
  if (!advice) return;
  const { elements, dataset } = advice.closest("form");
  const { labels, labelled } = document.getElementById("preview").dataset;
  const count = new Set([...JSON.parse(labels), ...splitNames(elements.labels.value)]).size;
  advice.hidden = Number(elements["settings.budget"].value) + Number(labelled) >= count * dataset.needsPerLabel;
}

function settle() {
  adviseOnBudget();
  const current = document.querySelector(".side [aria-current]");
  current?.parentElement.scrollTo(current.offsetLeft - 60, current.offsetTop - 120);
  const format = { dateStyle: "medium", timeStyle: "short" };
  for (const time of document.querySelectorAll("time")) time.textContent = new Date(time.dateTime).toLocaleString([], format);
}

document.addEventListener("input", adviseOnBudget);
for (const name of ["redrawn", "htmx:after:swap"]) document.addEventListener(name, settle);
settle();
document.querySelector("[data-at-once]")?.click();
if (!location.hash && !document.querySelector("[autofocus]")) {
  (document.getElementById(history.state?.row) ?? rows()[0])?.focus({ preventScroll: true });
}
