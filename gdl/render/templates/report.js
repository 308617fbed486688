"use strict";
// The user's text only ever becomes text nodes. The one use of innerHTML takes pictures that were escaped.
const byId = (id) => document.getElementById(id);
const { classes, parts, base, leads, rows, pictures } = JSON.parse(byId("data").textContent);
const programs = [...document.querySelectorAll(".program")].map((card) => ({
  card,
  name: card.querySelector(".name").textContent,
  sentence: card.querySelector(".sentence").textContent,
}));
const items = rows.map(([id, part, label, prediction, probability, reasons, detail], place) => (
  { id, part, label, prediction, probability, reasons, detail, picture: pictures[place] }
));
const PAGE = 25;
let narrowing = null;
let found = [];

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function chip(code, absent) {
  if (!(typeof code === "number" && classes[code])) return typeof code === "string" ? code : absent;
  return make("span", { className: "chip", style: `background: ${classes[code][1]}` }, classes[code][0]);
}

const isMistake = (item) => item.label !== -1 && item.label !== item.prediction;
const lead = (number, item) => leads[number][item.prediction] ?? 0;
const signed = (amount) => (base && amount >= 0 ? "+" : "") + amount.toFixed(2);

function row(item) {
  const main = item.reasons.find((number) => !base || lead(number, item) > 0);
  const line = make("tr", { className: "item", tabIndex: 0 },
    make("td", {}, item.id),
    make("td", { className: "detail", title: item.detail }, item.detail),
    make("td", { className: "note" }, parts[item.part]),
    make("td", {}, chip(item.label, "")),
    make("td", {}, chip(item.prediction, "unknown"), isMistake(item) ? make("b", { className: "wrong" }, " wrong") : ""),
    make("td", { className: "number" }, item.prediction < 0 ? "" : `${(100 * item.probability).toFixed(1)}%`),
    make("td", {}, item.prediction < 0 ? "" : main === undefined ? "the base" : programs[main].name));
  line.onclick = () => (line.classList.toggle("open") ? line.after(reasonsOf(item)) : line.nextSibling.remove());
  line.onkeydown = (event) => event.key === "Enter" && line.click();
  return line;
}

function reasonsOf(item) {
  const frame = make("div", { className: "frame", innerHTML: item.picture ?? "" });
  const layers = [...frame.querySelectorAll(".part")];
  const strongest = Math.max(...item.reasons.map((number) => Math.abs(lead(number, item))), 1e-9);
  const list = make("table", {});
  const choose = (place) => {
    layers.forEach((layer, other) => layer.classList.toggle("chosen", other === place));
    [...list.rows].forEach((line, other) => line.classList.toggle("chosen", other === place && place < layers.length));
  };
  item.reasons.forEach((number, place) => {
    const amount = lead(number, item);
    const colour = amount >= 0 ? classes[item.prediction]?.[1] : "#a9b2be";
    list.append(make("tr", { onmouseenter: () => choose(place), onclick: () => choose(place) },
      make("td", { className: "number" }, signed(amount)),
      make("td", {}, make("div", { className: "bar", style: `width: ${48 * Math.abs(amount) / strongest}px; background: ${colour}` })),
      make("td", {}, make("a", { href: `#program-${number}`, onclick: showAllPrograms }, programs[number].name), programs[number].sentence)));
  });
  if (base && item.prediction >= 0) {
    list.append(make("tr", {}, make("td", { className: "number" }, signed(base[item.prediction])), make("td", {}), make("td", {}, "The base.")));
  }
  choose(0);
  const hint = (base ? "Weights for (+) and against the prediction." : "The deciding rule and its score.")
    + (layers.length > 1 ? ` Point at one of the first ${layers.length} to see where it matches.` : "");
  return make("tr", { className: "reasons" }, make("td", { colSpan: 7 },
    make("div", {}, item.picture ? frame : "", make("div", {}, make("p", { className: "note" }, hint), list))));
}

function showMore() {
  const shown = byId("rows").querySelectorAll(".item").length;
  byId("rows").append(...found.slice(shown, shown + (shown ? 4 * PAGE : PAGE)).map(row));
  byId("more").hidden = byId("rows").querySelectorAll(".item").length === found.length;
}

function search() {
  const typed = byId("search").value.trim();
  const query = typed.toLowerCase();
  const has = (text) => text.toLowerCase().includes(query);
  const inName = programs.map((program) => has(program.name));
  const inClass = classes.map(([name]) => has(name));
  const part = byId("part").value;
  const exact = (item) => Number(item.id.toLowerCase() === query);
  // Letter case tells aromatic atoms from others, so it counts in a SMILES.
  found = items.filter((item) => (part === "" || item.part === Number(part))
    && (!byId("mistakes").checked || isMistake(item))
    && (!narrowing || narrowing(item))
    && (has(item.id) || item.detail.includes(typed) || inClass[item.prediction] || inClass[item.label]
      || item.reasons.some((number) => inName[number])))
    .sort((one, other) => exact(other) - exact(one));
  byId("count").textContent = `${found.length.toLocaleString("en")} of ${items.length.toLocaleString("en")}`;
  byId("rows").replaceChildren();
  showMore();
}

function narrow(test, words, part) {
  narrowing = test;
  Object.assign(byId("narrowed"), { hidden: !test, textContent: `${words} ×` });
  byId("search").value = "";
  byId("mistakes").checked = false;
  byId("part").value = part;
  search();
}

function showAllPrograms() {
  for (const { card } of programs) card.hidden = false;
  byId("all-programs")?.remove();
}

for (const link of document.querySelectorAll("[data-program]")) {
  const number = Number(link.dataset.program);
  link.onclick = () => narrow((item) => item.reasons.includes(number), programs[number].name, "");
}
for (const link of document.querySelectorAll("[data-label]")) {
  const [label, prediction] = [Number(link.dataset.label), Number(link.dataset.prediction)];
  const labelled = (item) => (classes[label] ? item.label === label : typeof item.label === "string");
  link.onclick = () => narrow((item) => labelled(item) && item.prediction === prediction,
    `${classes[label]?.[0] ?? "other"} predicted as ${classes[prediction][0]}`, "0");
}
for (const id of ["search", "part", "mistakes"]) byId(id).oninput = search;
byId("narrowed").onclick = () => narrow(null, "", "");
byId("more").onclick = showMore;
byId("all-programs")?.addEventListener("click", showAllPrograms);
search();
