// Dialogs: the ones in a page's markup, and questions that are put together here.

import { element } from "./api.js";

/** Resolves to the value of the button that closed it. */
function show(message, field, buttons) {
  const form = element("form", { method: "dialog" });
  const row = element("div", { className: "buttons" });
  const dialog = element("dialog", { ariaLabel: message });
  row.append(...buttons.map((properties) => element("button", properties)));
  form.append(element("p", { textContent: message, dir: "auto" }), field ?? "", row);
  document.body.appendChild(dialog).append(form);
  dialog.showModal();
  field?.select();
  return new Promise((resolve) => (dialog.onclose = () => (dialog.remove(), resolve(dialog.returnValue))));
}

const CANCEL = { textContent: "Cancel", formNoValidate: true };

/** Cancel has the focus, so that a stray Enter destroys nothing. */
export async function confirmed(question, verb) {
  const yes = { textContent: verb, value: "yes", className: "danger" };
  return (await show(question, null, [yes, { ...CANCEL, autofocus: true }])) === "yes";
}

/** Resolves to what was typed, or to nothing if the user backed out. */
export async function prompted(question, value) {
  const field = element("input", { value, required: true, ariaLabel: question, dir: "auto" });
  const yes = { textContent: "Save", value: "yes", className: "primary" };
  return (await show(question, field, [yes, CANCEL])) === "yes" ? field.value : "";
}

export function showSecret(explanation, secret) {
  const field = element("input", { value: secret, readOnly: true, ariaLabel: "Secret", id: "secret" });
  // Browsers lend the clipboard to secure pages only.
  const copy = { textContent: "Copy", type: "button", className: "primary", hidden: !navigator.clipboard };
  copy.onclick = ({ target }) => navigator.clipboard.writeText(secret).then(() => (target.textContent = "Copied"));
  show(explanation, field, [copy, { textContent: "Done" }]);
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.dataset.opens) document.getElementById(button.dataset.opens).showModal();
  if (button && "closes" in button.dataset) button.closest("dialog").close();
});
