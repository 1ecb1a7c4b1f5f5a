// The annotation page. An answer waits in the browser's storage until the server has it.

import "./actions.js";
import { Refusal, complain, fetchPage, request, say } from "./api.js";
import { valuesOf } from "./forms.js";
import { Picker, isPlainKey, isTyping } from "./picker.js";

const RETRY_MS = 1000;
const HOLD_MS = 30_000;
const AWAY_MS = 10 * 60_000;
const POLL_MS = { preparing: 400, labelling: 400, finished: 4000 };

const root = document.getElementById("annotate");
const stage = document.getElementById("stage");
const answerCard = root.querySelector("aside");
const noteDialog = document.getElementById("note");
const screen = [...crypto.getRandomValues(new Uint32Array(2))].map((part) => part.toString(36)).join("");
const outbox = `fewlabel-unsent-${root.dataset.outbox}-`;
const card = () => stage.firstElementChild?.dataset ?? {};
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

let picker = new Picker(document.getElementById("picker"), answer);
let busy = false;
let pollTimer = null;
let polled = null;
let lastActive = Date.now();
let shownHtml = "";
const answered = new Map(); // by text, so that an undone choice of several labels can be mended
const offered = new Map(); // by text, so that one that comes back has the same labels on the same keys

function answer(labels, create) {
  if (!card().text || busy) return;
  if (picker.multi) answered.set(card().text, labels);
  take({ do: "answer", id: Number(card().text), labels, create });
}

/** Sends a step until the server takes or refuses it. Sent twice, it counts once. */
async function deliver(step, key) {
  for (;;) {
    try {
      const response = await request("POST", root.dataset.url, { screen, ...step }, { signal: AbortSignal.timeout(15_000) });
      const html = await response.text();
      localStorage.removeItem(key);
      return html;
    } catch (error) {
      if (error.status === 401) location.reload(); // the answer is sent after signing in
      else if (error instanceof Refusal && error.status < 500) {
        localStorage.removeItem(key);
        throw error;
      }
      const cause = error.status === 503 ? error.message : "The server cannot be reached.";
      const kept = step.do === "answer" ? "Your answer is kept, and will be sent again." : "Trying again.";
      if (!answerCard.inert) say(`${cause} ${kept}`, { alert: true, seconds: 0 });
      answerCard.inert = true;
      await pause(RETRY_MS);
    }
  }
}

async function take(step, key = outbox + screen) {
  if (card().idle) await polled;
  if (busy) return; // the next text is not on screen yet, so this key was not meant for it
  busy = true;
  clearTimeout(pollTimer);
  try {
    if (step.do === "answer") localStorage.setItem(key, JSON.stringify(step));
    await show(await deliver(step, key), step);
    say("", { alert: true });
  } catch (error) {
    complain(error);
    if (step.do !== "next") await deliver({ do: "next" }).then(show, () => {});
  } finally {
    answerCard.inert = false;
    busy = false;
  }
  if (card().idle) pollTimer = setTimeout(() => (polled = take({ do: "next" })), POLL_MS[card().idle]);
}

async function show(html, step = {}) {
  if (html === shownHtml && card().idle) return; // keeps what is typed on the finished screen
  const fresh = document.createElement("template");
  fresh.innerHTML = shownHtml = html;
  const { revision, text, likeliest, given = "" } = fresh.content.firstElementChild.dataset;
  if (revision !== picker.root.dataset.revision) await loadLabels();
  stage.replaceChildren(fresh.content);
  const undone = step.do === "undo" ? (answered.get(text) ?? []) : [];
  const isGiven = ({ dataset }) => given.split(",").includes(dataset.id) || undone.includes(dataset.name);
  if (likeliest) offered.set(text, likeliest.split(","));
  picker.reset({ likeliest: offered.get(text), isGiven });
  // On a phone, the last label may have been far below the text.
  if (stage.querySelector("#text")?.getBoundingClientRect().top < 0) root.scrollIntoView();
}

async function loadLabels() {
  const fresh = (await fetchPage(root.dataset.url)).getElementById("picker");
  picker.root.replaceWith(fresh);
  picker = new Picker(fresh, answer);
}

function scrollText(direction) {
  const text = document.getElementById("text");
  text?.scrollBy({ top: direction * 0.85 * text.clientHeight });
}

function openNote() {
  if (!card().text) return;
  const { elements } = noteDialog.querySelector("form");
  elements.flagged.checked = true;
  elements.note.value = card().note;
  noteDialog.showModal();
}

noteDialog.addEventListener("submit", async (event) => {
  event.preventDefault();
  const note = valuesOf(event.target);
  try {
    say((await (await request("PUT", card().noteUrl, note)).json()).summary, { seconds: 3 });
    card().note = note.note;
    stage.querySelector("[data-flag]").firstChild.textContent = note.flagged ? "Flagged " : "Flag ";
    noteDialog.close();
  } catch (error) {
    complain(error);
  }
});

stage.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.dataset.do) take({ do: button.dataset.do, id: Number(button.dataset.id) });
  else if (button && "flag" in button.dataset) openNote();
});

document.addEventListener("keydown", (event) => {
  lastActive = Date.now();
  if (document.querySelector("dialog[open]")) return;
  const undoing = (event.ctrlKey || event.metaKey) && event.key === "z" && !isTyping(event);
  if (!undoing && !isPlainKey(event)) return;
  const letters = picker.isKeyed() || !card().text ? { s: "skip", u: "undo" } : {};
  const steps = isTyping(event) ? {} : { ArrowRight: "skip", ArrowLeft: "undo", Escape: "next", ...letters };
  const step = undoing ? "undo" : steps[event.key];
  if (!step && card().text && picker.handleKey(event)) return;
  if (isTyping(event) || document.activeElement === picker.finder) return;
  if (step && !event.repeat) stage.querySelector(`[data-do="${step}"]`)?.click();
  else if (event.key === "?") document.getElementById("keys").showModal();
  else if (event.key === "!") openNote();
  else if (event.key === " " && event.target === document.body) scrollText(event.shiftKey ? -1 : 1);
  else return;
  event.preventDefault();
});
document.addEventListener("pointerdown", () => (lastActive = Date.now()));

const tell = (step) => request("POST", root.dataset.url, { screen, do: step }, { keepalive: true }).catch(() => {});
setInterval(() => card().text && Date.now() - lastActive < AWAY_MS && tell("hold"), HOLD_MS);
addEventListener("pagehide", () => tell("leave"));
addEventListener("pageshow", (event) => event.persisted && take({ do: "next" }));

for (const key of Object.keys(localStorage).filter((name) => name.startsWith(outbox))) {
  await take(JSON.parse(localStorage.getItem(key)), key);
}
await take({ do: "next" });
