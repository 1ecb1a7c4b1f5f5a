// Redrawing a page from its own address, without losing the focus or what was typed.

import { Refusal, complain, fetchPage, say } from "./api.js";
import { isChanged } from "./forms.js";

const CONTROLS = "a[href], button, input, select, textarea, [tabindex]";
export const OUT_OF_DATE = "The server cannot be reached, so this page may be out of date.";
let queue = Promise.resolve();

export const rows = () => [...document.querySelectorAll("[data-row]")];

/**
 * Runs a job after the changes and redraws before it, so that it sees what they did.
 * A job for a row gets the row as it is by then, and is dropped if that has left the list.
 */
export function inTurn(job, row = null) {
  const run = () => {
    const current = row && document.getElementById(row.id);
    if (current || !row) return job(current);
  };
  return (queue = queue.then(run).catch(complain));
}

/** What tells a control from the others, before a redraw and after it. */
function identity(control) {
  const purpose = control.name || control.dataset.api || control.getAttribute("href") || control.tagName;
  const choice = control.matches("[type=checkbox], [type=radio]") && control.value;
  return control.id || [control.closest("[id]")?.id, control.form?.dataset.api, purpose, choice].join(" ");
}

function replace(old, fresh, savedForm) {
  const twins = new Map([...fresh.querySelectorAll(CONTROLS)].map((control) => [identity(control), control]));
  for (const field of old.querySelectorAll("form [name]")) {
    const twin = field.form !== savedForm && isChanged(field) && twins.get(identity(field));
    if (twin) Object.assign(twin, { value: field.value, checked: field.checked });
  }
  const focused = old.contains(document.activeElement) && document.activeElement;
  const row = focused ? focused.closest("[data-row]") : null;
  const place = rows().indexOf(row);
  old.replaceWith(fresh);
  htmx.process(fresh);
  if (!focused) return;
  const twin = twins.get(identity(focused));
  // A row that left the list hands the focus to the one that took its place.
  (twin && !twin.disabled ? twin : row && (twins.get(row.id) ?? rows()[place] ?? rows().at(-1)))?.focus();
}

/** `savedForm` has just been sent, so its fields start afresh. */
export async function refresh(id = "main", savedForm = null) {
  // The change was made, so a failure here must not be reported as its own.
  const page = await fetchPage().catch((error) => say(error instanceof Refusal ? error.message : OUT_OF_DATE, { alert: true }));
  if (!page) return;
  const [old, fresh] = [document, page].map((each) => each.getElementById(id));
  if (old && fresh) replace(old, fresh, savedForm);
  const [picker, freshPicker] = [document, page].map((each) => each.getElementById("picker"));
  if (picker?.closest("dialog:not([open])")) picker.replaceWith(freshPicker);
  document.dispatchEvent(new Event("redrawn"));
}
