// Sending files to the server, and saving the ones that it makes.

import { Refusal, complain, element, request, say } from "./api.js";
import { carryOut } from "./actions.js";
import { inTurn } from "./redraw.js";

const base = document.body.dataset.base;

// XMLHttpRequest, because fetch reports no upload progress.
function upload(file, bar) {
  return new Promise((resolve, reject) => {
    const sending = new XMLHttpRequest();
    sending.open("POST", `${base}/api/uploads?${new URLSearchParams({ file_name: file.name })}`);
    sending.responseType = "json";
    sending.upload.onprogress = ({ loaded, total }) => bar && Object.assign(bar, { hidden: false, max: total, value: loaded });
    sending.onerror = () => reject(new Refusal(0, { detail: "The file could not be sent. A folder must be zipped first, and the limit is 2 GB." }));
    sending.onload = () => (sending.status === 200 ? resolve(sending.response.upload) : reject(new Refusal(sending.status, sending.response ?? {})));
    sending.send(file);
  });
}

async function take(place, file) {
  const bar = place.querySelector("progress");
  try {
    const token = await upload(file, bar);
    const { api, into } = place.dataset;
    if (api) inTurn(() => carryOut(place, { upload: token }));
    else location.assign(`${base}/import/${token}${into ? `?${new URLSearchParams({ into })}` : ""}`);
  } catch (error) {
    if (bar) bar.hidden = true;
    complain(error);
  }
}

document.addEventListener("change", ({ target }) => {
  if (!target.files?.length) return;
  take(target.closest("label"), target.files[0]);
  target.value = "";
});

// A file may be dropped anywhere on a page that has a dropzone.
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    const zone = document.querySelector(".dropzone");
    if (!zone || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.toggle("over", name === "dragover");
    if (name !== "drop") return;
    if (event.dataTransfer.files.length > 1) say("Drop one file at a time, or a ZIP of text files.", { alert: true });
    else take(zone, event.dataTransfer.files[0]);
  });
}

// Fetched, so that a refusal shows on this page, and so do the export's notes.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!("download" in form.dataset)) return;
  event.preventDefault();
  form.ariaBusy = "true";
  try {
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    const response = await request("GET", `${form.action}?${query}`);
    const download = decodeURIComponent(response.headers.get("content-disposition").split("''")[1]);
    const href = URL.createObjectURL(await response.blob());
    element("a", { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    say(decodeURIComponent(response.headers.get("x-notes")), { seconds: 20 });
  } catch (error) {
    complain(error);
  } finally {
    form.ariaBusy = null;
  }
});
