// A form or button with data-api="METHOD address" calls the API, and the page then redraws.
//   data-body     JSON to send, beside a form's fields    data-then     an address to go to instead
//   data-pick     first ask for labels                    data-refresh  redraw only this element
//   data-confirm  first ask this                          data-secret   show the returned secret
//   data-prompt   first ask for this field                data-merge    what to call on a name clash
//   data-done     what to say, where the API does not

import { callApi, say } from "./api.js";
import { confirmed, prompted, showSecret } from "./dialogs.js";
import { valuesOf } from "./forms.js";
import { Picker } from "./picker.js";
import { inTurn, refresh } from "./redraw.js";

const CARRIED = "fewlabel-message";
const undoCalls = []; // for what was done on this page, the latest last
let picker = null;
let onPicked = null;

const projectOf = (call) => call.match(/ (.*?\/api\/projects\/[^/]+)/)[1];

export const undo = () => inTurn(undoLatest);

async function undoLatest() {
  const call = undoCalls.pop();
  if (!call) return say("Nothing to undo here. Earlier changes are under Settings → Changes.");
  const { summary } = await callApi(call).catch((error) => {
    if (!error.status) undoCalls.push(call); // it never reached the server
    throw error;
  });
  await refresh();
  say(summary);
}

/** The picker of this page's dialog, if it has one. */
export function dialogPicker() {
  const root = document.querySelector("#pick .picker");
  if (root && picker?.root !== root) {
    picker = new Picker(root, (...chosen) => onPicked(...chosen));
    picker.reset();
  }
  return root && picker;
}

async function send({ api, merge }, body) {
  try {
    return await callApi(api, body);
  } catch (error) {
    const into = merge && error.body?.merge_into;
    if (!into || !(await confirmed(`“${into}” exists. Merge the two labels?`, "Merge"))) throw error;
    return callApi(merge, { into });
  }
}

const bodyOf = (source) => JSON.parse(source.dataset.body ?? "{}");

/** Makes the call that `source` names, and shows what came of it. Run it `inTurn`. */
export async function carryOut(source, extra) {
  const { api, then, done } = source.dataset;
  say("", { alert: true });
  const result = { summary: done, ...(await send(source.dataset, { ...bodyOf(source), ...extra })) };
  if (then) {
    sessionStorage.setItem(CARRIED, JSON.stringify([result, api]));
    return location.assign(then.replace(/\{(\w+)\}/, (_, name) => encodeURIComponent(result[name])));
  }
  await refresh(source.dataset.refresh, source);
  if ("toTop" in source.dataset) scrollTo(0, 0);
  if (result.secret) showSecret(source.dataset.secret, result.secret);
  else report(result, api);
}

async function perform(source) {
  const { api, confirm: question, prompt: field, promptText } = source.dataset;
  // A PATCH holds only what was changed here, so that it undoes nothing done in another tab.
  const typed = source.elements ? valuesOf(source, { onlyChanged: api.startsWith("PATCH") }) : {};
  if (source.ariaBusy || (question && !(await confirmed(question, source.textContent)))) return;
  if (field && !(typed[field] = await prompted(promptText, bodyOf(source)[field]))) return;
  source.ariaBusy = "true";
  await inTurn(() => carryOut(source, typed), source.closest("[data-row]"));
  source.ariaBusy = null;
}

function report({ summary, notes = [], action }, call) {
  if (action) undoCalls.push(`POST ${projectOf(call)}/actions/${action}/undo`);
  const buttons = action ? { Undo: undo } : notes.length ? { Close: () => {} } : {};
  const sentences = notes.length ? [summary?.replace(/\.?$/, "."), ...notes] : [summary];
  say(sentences.join(" ").trim(), { buttons, seconds: notes.length ? 0 : action ? 15 : 6 });
}

function pickThenPerform(source) {
  const dialog = document.getElementById("pick");
  const given = JSON.parse(source.dataset.pick);
  const chooser = dialogPicker();
  // The dialog covers the page, so it says what is being labelled.
  const subject = source.closest("[data-row]")?.querySelector(".text") ?? source.firstChild;
  dialog.querySelector(".excerpt").textContent = subject.textContent.slice(0, 300);
  chooser.reset({ isGiven: (choice) => given.includes(choice.dataset.name) });
  onPicked = (labels, lastIsNew) => {
    dialog.close();
    inTurn(async () => {
      const adding = `POST ${projectOf(source.dataset.api)}/labels`;
      if (lastIsNew) report(await callApi(adding, { name: labels.at(-1) }), adding);
      await carryOut(source, { labels });
    });
  };
  dialog.showModal();
  if (chooser.isKeyed()) {
    dialog.tabIndex = -1;
    dialog.focus();
  }
}

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.api) return;
  event.preventDefault();
  perform(event.target);
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.dataset.api) (button.dataset.pick ? pickThenPerform : perform)(button);
});

const carried = sessionStorage.getItem(CARRIED);
sessionStorage.removeItem(CARRIED);
if (carried) report(...JSON.parse(carried));
