// Redrawing a page from its own address, without losing the focus or what was typed.

import { fetchPage } from "./api.js";
import { isChanged } from "./forms.js";

const CONTROLS = "a[href], button, input, select, textarea, [tabindex]";
let latest = 0;

export const rows = () => [...document.querySelectorAll("[data-row]")];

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
  const turn = ++latest;
  const page = await fetchPage();
  if (turn !== latest) return; // a later redraw knows more
  const [old, fresh] = [document, page].map((each) => each.getElementById(id));
  if (old && fresh) replace(old, fresh, savedForm);
  const [picker, freshPicker] = [document, page].map((each) => each.getElementById("picker"));
  if (picker?.closest("dialog:not([open])")) picker.replaceWith(freshPicker);
  document.dispatchEvent(new Event("redrawn"));
}
