"use strict";
const chunks = JSON.parse(document.getElementById("chunks").textContent);
const byId = (id) => document.getElementById(id);

// The element that the reader chose last.
let chosen = null;

function textElement(tag, text, className) {
  const element = document.createElement(tag);
  element.textContent = text;
  if (className) element.className = className;
  return element;
}

function fill(pre, pieces) {
  pre.replaceChildren();
  for (const piece of pieces) {
    const span = textElement("span", piece.text, piece.class);
    if (piece.title) span.title = piece.title;
    pre.append(span);
  }
}

function isJSONContainer(text) {
  try {
    return Object.keys(JSON.parse(text)).length > 0 && /^\s*[{[]/.test(text);
  } catch {
    return false;
  }
}

// Indents valid JSON token by token, because writing it anew would round numbers and drop repeated members.
function indent(text) {
  const tokens = /"(?:[^"\\]|\\.)*"(\s*:)?|\{\s*\}|\[\s*\]|[^\s"{}[\],]+|\S/g;
  const pieces = [];
  let depth = 0;
  const newLine = () => "\n" + "  ".repeat(Math.min(depth, 20));
  for (const [token, colon] of text.matchAll(tokens)) {
    if (colon) {
      pieces.push({ text: token + " ", class: "faint" });
    } else if (token.startsWith('"')) {
      pieces.push({ text: token, class: "call" });
    } else if (token === "{" || token === "[") {
      depth++;
      pieces.push({ text: token + newLine() });
    } else if (token === "}" || token === "]") {
      depth--;
      pieces.push({ text: newLine() + token });
    } else if (token === ",") {
      pieces.push({ text: token + newLine() });
    } else {
      pieces.push({ text: token });
    }
  }
  return pieces;
}

function showFaults(faults) {
  byId("faults").replaceChildren();
  for (const fault of faults) {
    byId("faults").append(textElement("p", fault.message, fault.class));
    if (fault.lines) byId("faults").append(textElement("pre", fault.lines, "lines"));
  }
}

function showChunk(chunk) {
  byId("place").textContent = chunk.place;
  byId("summary").textContent = chunk.summary;
  showFaults(chunk.faults ?? []);

  byId("sent").hidden = chunk.data.length === 0;
  fill(byId("sent").querySelector("pre"), chunk.data);

  const isWhole = chunk.data.every((piece) => piece.class !== "omitted");
  const text = chunk.data.map((piece) => piece.text).join("");
  const canIndent = isWhole && isJSONContainer(text);
  byId("indented").hidden = !canIndent;
  fill(byId("indented").querySelector("pre"), canIndent ? indent(text) : []);
}

// Scrolls the panel alone, so that a fault late in a long payload is seen.
function revealFault(element) {
  const panel = byId("panel");
  panel.scrollTop = 0;
  const marks = [...byId("sent").querySelectorAll(".fault")];
  const fault = marks.find((mark) => element.textContent.includes(mark.title)) ?? marks[0];
  const below = fault ? fault.getBoundingClientRect().top - panel.getBoundingClientRect().bottom : -Infinity;
  if (below > -40) panel.scrollTop = below + panel.clientHeight / 2;
}

function clearChoice() {
  for (const element of document.querySelectorAll(".chosen")) element.classList.remove("chosen");
}

function chosenInTable() {
  return document.querySelector("td .chosen");
}

function choose(element) {
  chosen = element;
  clearChoice();
  for (const twin of document.querySelectorAll(`[data-chunk="${element.dataset.chunk}"]`)) twin.classList.add("chosen");
  showChunk(chunks[element.dataset.chunk]);
  byId("locate").hidden = !chosenInTable() || element.closest("td") !== null;
  document.documentElement.classList.add("panel-open");
  revealFault(element);
  // On a phone the panel covers the bottom of the window, which scroll-padding keeps clear.
  element.scrollIntoView({ block: "nearest" });
}

function closePanel() {
  document.documentElement.classList.remove("panel-open");
  clearChoice();
}

function locate() {
  const element = chosenInTable();
  const fold = element.closest("details");
  if (fold) fold.open = true;
  element.closest(".walk").focus({ preventScroll: true });
  choose(element);
}

document.addEventListener("click", (click) => {
  const element = click.target.closest("[data-chunk]");
  if (element) choose(element);
  else if (click.target.id === "close") closePanel();
  else if (click.target.id === "locate") locate();
});

// The browser's find leaves what it found selected.
function selectedPiece() {
  const selection = getSelection();
  if (selection.isCollapsed) return null;
  const start = selection.getRangeAt(0).startContainer;
  const element = start instanceof Element ? start : start.parentElement;
  return element.closest(".walk [data-chunk]");
}

const steps = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, Home: -Infinity, End: Infinity, Enter: 0 };

document.addEventListener("keydown", (key) => {
  if (key.key === "Escape") closePanel();
  const isBrowserShortcut = key.altKey || key.ctrlKey || key.metaKey || key.shiftKey;
  const step = steps[key.key];
  if (isBrowserShortcut || step === undefined || key.target.matches("input, button, a, summary")) return;

  const selected = selectedPiece();
  const group = (selected ?? key.target).closest(".walk");
  if (!group) return;
  key.preventDefault();
  getSelection().removeAllRanges();
  group.focus({ preventScroll: true });

  const pieces = [...group.querySelectorAll("[data-chunk]")];
  let from = pieces.indexOf(selected ?? chosen);
  if (from < 0) from = pieces.findIndex((piece) => piece.classList.contains("chosen"));
  const next = pieces[Math.min(Math.max(from + step, 0), pieces.length - 1)];
  if (next) choose(next);
});

function filterIndex() {
  const wanted = byId("filter").value.toLowerCase();
  const rows = byId("index").querySelectorAll("tr");
  let shown = 0;
  for (const row of rows) {
    const isFaulty = row.dataset.tone === "bad" || row.dataset.tone === "warning";
    const matches = row.textContent.toLowerCase().includes(wanted) && (isFaulty || !byId("faulty").checked);
    row.hidden = !matches;
    byId(row.dataset.section).hidden = !matches;
    if (matches) shown++;
  }
  byId("shown").textContent = shown < rows.length ? `${shown} of ${rows.length}` : "";
}

byId("index")?.addEventListener("input", filterIndex);
