// The map of the texts: point to read one, and drag or use the arrow keys to select a region.

import "./page.js";
import { callApi, complain, element } from "./api.js";

const MARGIN = 10;
const LOOK = { human: [4.5, 1], accepted: [2.5, 0.9], auto: [2.5, 0.75], unlabelled: [2.5, 0.55] }; // radius, opacity
const SOURCES = { human: "by a person", accepted: "accepted in bulk", auto: "auto-label" };
const FAINT = [2.2, 0.28];

function colourOf(map, className, property) {
  const probe = map.appendChild(element("span", { className }));
  probe.style.color = `var(${property})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

async function drawMap() {
  const map = document.querySelector(".map:not([data-drawn])");
  if (!map) return;
  map.dataset.drawn = "";
  const [canvas, tip] = map.children;
  const selection = document.getElementById("selection");
  const api = (path) => callApi(`GET ${map.dataset.apiBase}/${path}`);
  const points = await api("map");
  const dots = element("canvas");
  let region = null;
  let dragStart = null;
  let pointed = -1;

  const size = () => [canvas.clientWidth - 2 * MARGIN, canvas.clientHeight - 2 * MARGIN];
  const toScreen = (x, y, [width, height] = size()) => [MARGIN + x * width, MARGIN + y * height];
  const toMap = ({ offsetX, offsetY }) => [(offsetX - MARGIN) / size()[0], (offsetY - MARGIN) / size()[1]];

  function paintDots() {
    for (const each of [canvas, dots]) {
      each.width = canvas.clientWidth * devicePixelRatio;
      each.height = canvas.clientHeight * devicePixelRatio;
    }
    const pen = dots.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const colours = new Map([...new Set(points.colour)].map((c) => [c, colourOf(map, `c${c}`, c < 0 ? "--muted" : "--hue")]));
    const scale = Math.max(0.5, Math.min(1, Math.sqrt(4000 / points.id.length)));
    const area = size();
    points.id.forEach((_, i) => {
      const [radius, opacity] = LOOK[points.source[i]] ?? FAINT;
      Object.assign(pen, { fillStyle: colours.get(points.colour[i]), globalAlpha: opacity });
      pen.beginPath();
      pen.arc(...toScreen(points.x[i], points.y[i], area), radius * scale, 0, 2 * Math.PI);
      pen.fill();
    });
    paint();
  }

  function paint() {
    const pen = canvas.getContext("2d");
    pen.reset();
    pen.drawImage(dots, 0, 0);
    if (!region) return;
    pen.scale(devicePixelRatio, devicePixelRatio);
    const [[left, top], [right, bottom]] = [toScreen(region[0], region[1]), toScreen(region[2], region[3])];
    Object.assign(pen, { strokeStyle: colourOf(map, "", "--ink"), lineWidth: 1.5 });
    pen.strokeRect(left, top, right - left, bottom - top);
  }

  async function offerSelection() {
    paint();
    selection.hidden = !region;
    if (!region) return;
    const filter = { region: region.map((edge) => edge.toFixed(4)).join(",") };
    const [link, button, count] = selection.children;
    link.href = `${map.dataset.browse}?${new URLSearchParams(filter)}`;
    button.dataset.body = JSON.stringify({ filter });
    const { total } = await api(`texts?${new URLSearchParams({ ...filter, limit: 1 })}`);
    if (button.dataset.body !== JSON.stringify({ filter })) return; // the selection has moved on
    count.textContent = `${total.toLocaleString()} selected`;
    button.disabled = !total;
  }

  async function read(event) {
    const [x, y] = toMap(event);
    let [nearest, least] = [-1, 0.02 ** 2];
    points.id.forEach((_, i) => {
      const distance = (points.x[i] - x) ** 2 + (points.y[i] - y) ** 2;
      if (distance <= least) [nearest, least] = [i, distance];
    });
    if (nearest === pointed) return;
    pointed = nearest;
    if (nearest < 0) return (tip.hidden = true);
    const { text } = await api(`texts/${points.id[nearest]}`);
    if (nearest !== pointed) return;
    tip.textContent = (text.labels?.length ? `${text.labels.join(", ")} (${SOURCES[text.source] ?? text.source})\n` : "") + text.text.slice(0, 400);
    tip.hidden = false;
    tip.style.left = `${event.offsetX + (x > 0.5 ? -tip.offsetWidth - 12 : 12)}px`;
    tip.style.top = `${event.offsetY + (y > 0.5 ? -tip.offsetHeight - 12 : 12)}px`;
  }

  canvas.onpointerdown = (event) => {
    [dragStart, region] = [toMap(event), null];
    canvas.setPointerCapture(event.pointerId);
    read(event).catch(complain);
  };
  canvas.onpointermove = (event) => {
    if (!dragStart) return read(event).catch(complain);
    const [[x0, y0], [x1, y1]] = [dragStart, toMap(event)];
    region = [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
    canvas.onpointerleave();
    paint();
  };
  canvas.onpointerup = canvas.onpointercancel = () => ((dragStart = null), offerSelection().catch(complain));
  canvas.onpointerleave = () => ([pointed, tip.hidden] = [-1, true]);
  canvas.onkeydown = (event) => {
    const moves = { ArrowLeft: [-1, 0, -1, 0], ArrowRight: [1, 0, 1, 0], ArrowUp: [0, -1, 0, -1], ArrowDown: [0, 1, 0, 1], "+": [-1, -1, 1, 1], "-": [1, 1, -1, -1] };
    if (!moves[event.key]) return;
    event.preventDefault();
    const moved = (region ?? [0.4, 0.4, 0.6, 0.6]).map((edge, i) => edge + moves[event.key][i] * 0.025);
    if (moved[0] < moved[2] && moved[1] < moved[3]) region = moved;
    offerSelection().catch(complain);
  };
  new ResizeObserver(() => canvas.clientWidth && paintDots()).observe(canvas);
}

document.addEventListener("redrawn", () => drawMap().catch(complain));
drawMap().catch(complain);
