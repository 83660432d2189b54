"use strict";
const byId = (id) => document.getElementById(id);
let panelData = JSON.parse(byId("chunks").textContent);

// The element that the reader chose last.
let chosen = null;

function textElement(tag, text, className) {
  const element = document.createElement(tag);
  element.textContent = text;
  if (className) element.className = className;
  return element;
}

const rightToLeft = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;

// Where text runs from right to left, each quotation mark ends that, so that JSON keeps its order.
function fill(pre, pieces) {
  const isolates = pieces.some((piece) => rightToLeft.test(piece.text));
  pre.replaceChildren();
  for (const piece of pieces) {
    const span = textElement("span", "", piece.class);
    for (const text of isolates ? piece.text.split(/(")/) : [piece.text]) {
      span.append(isolates && text === '"' ? textElement("span", text, "quote") : text);
    }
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

// Returns the class of the marked piece that holds an offset, or "".
function markAt(pieces, offset) {
  for (const piece of pieces) {
    if (offset < piece.text.length) return piece.class ?? "";
    offset -= piece.text.length;
  }
  return "";
}

// Indents valid JSON token by token, because writing it anew would round numbers and drop repeated fields.
function indent(text, marked) {
  const tokens = /"(?:[^"\\]|\\.)*"(\s*:)?|\{\s*\}|\[\s*\]|[^\s"{}[\],]+|\S/g;
  const pieces = [];
  let depth = 0;
  const newLine = () => pieces.push({ text: "\n" + "  ".repeat(Math.min(depth, 20)) });
  for (const match of text.matchAll(tokens)) {
    const [token, colon] = match;
    if (token === "}" || token === "]") {
      depth--;
      newLine();
    }
    const stringClass = colon ? "faint" : "call";
    const className = markAt(marked, match.index) || (token.startsWith('"') ? stringClass : "");
    pieces.push({ text: colon ? token + " " : token, class: className });
    if (token === "{" || token === "[") depth++;
    if (token === "{" || token === "[" || token === ",") newLine();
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
  byId("stream").textContent = panelData.streams[chunk.stream ?? 0];
  byId("summary").textContent = chunk.summary;
  showFaults(chunk.faults ?? []);

  const framing = (text) => (text ? [{ text, class: "faint" }] : []);
  const sent = [...framing(chunk.before), ...chunk.data, ...framing(chunk.after)];
  byId("sent").hidden = sent.length === 0;
  byId("sent").querySelector("h3").textContent = chunk.converted ? `Converted from ${chunk.converted}` : "As sent";
  fill(byId("sent").querySelector("pre"), sent);

  const isWhole = chunk.data.every((piece) => piece.class !== "omitted");
  const text = chunk.data.map((piece) => piece.text).join("");
  const canIndent = isWhole && isJSONContainer(text);
  byId("indented").hidden = !canIndent;
  fill(byId("indented").querySelector("pre"), canIndent ? indent(text, chunk.data) : []);
}

// Scrolls the panel alone, so that a fault late in a long payload is seen.
function revealFault(element) {
  const panel = byId("panel");
  panel.scrollTop = 0;
  const marks = [...byId("sent").querySelectorAll(".fault, .field")];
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
  for (const same of document.querySelectorAll(`[data-chunk="${element.dataset.chunk}"]`)) same.classList.add("chosen");
  showChunk(panelData.chunks[element.dataset.chunk]);
  byId("locate").hidden = !chosenInTable() || element.closest("td") !== null;
  document.documentElement.classList.add("panel-open");
  revealFault(element);
  // On a phone the panel covers the bottom of the window, which scroll-padding keeps clear.
  element.scrollIntoView({ block: "nearest" });
}

function leavePanel() {
  (chosen?.closest("button, a, .walk") ?? document.body).focus({ preventScroll: true });
}

function togglePanelFocus() {
  if (byId("panel").contains(document.activeElement)) leavePanel();
  else byId("panel").focus({ preventScroll: true });
}

function closePanel() {
  if (byId("panel").contains(document.activeElement)) leavePanel();
  document.documentElement.classList.remove("panel-open");
  clearChoice();
}

function locate() {
  const element = chosenInTable();
  reveal(element);
  element.closest(".walk").focus({ preventScroll: true });
  choose(element);
}

// Shows an element that a fold or the index's filter hides. A link to a row opens the row's own fold too.
function reveal(element) {
  for (let outer = element; outer; outer = outer.parentElement) {
    if (outer.matches("details")) outer.open = true;
    if (outer.matches("section")) outer.hidden = false;
  }
  const fold = element.matches("dt") && element.nextElementSibling.querySelector(":scope > details:last-of-type");
  if (fold) fold.open = true;
}

function revealTarget(hash) {
  const target = byId(hash.slice(1));
  if (target) reveal(target);
}

document.addEventListener("click", (click) => {
  const link = click.target.closest("a[href]");
  const element = click.target.closest("[data-chunk]");
  if (link) {
    revealTarget(link.getAttribute("href"));
  } else if (element) {
    choose(element);
    // The panel is last in the page, so the Tab key would take long to reach it.
    const isByKeyboard = click.isTrusted && click.detail === 0;
    if (isByKeyboard) togglePanelFocus();
  } else if (click.target.id === "close") {
    closePanel();
  } else if (click.target.id === "locate") {
    locate();
  }
});

document.addEventListener("pointerover", (pointer) => {
  const link = pointer.target.closest(".picture a");
  if (link) link.closest(".picture").querySelector(".readout").textContent = link.getAttribute("aria-label");
});

function goToFinding(step) {
  const findings = [...document.querySelectorAll(".finding .headline")].filter((found) => found.checkVisibility());
  const from = findings.indexOf(document.activeElement.closest(".headline") ?? chosen);
  const next = findings.at(from < 0 ? Math.min(step, 0) : (from + step) % findings.length);
  if (!next) return;
  if (next.dataset.chunk) choose(next);
  else next.tabIndex = -1;
  next.focus();
}

const letters = { n: () => goToFinding(1), N: () => goToFinding(-1), p: togglePanelFocus };

document.addEventListener("keydown", (key) => {
  if (key.altKey || key.ctrlKey || key.metaKey || key.target.matches("input")) return;
  letters[key.key]?.();
  if (key.key === "Enter" && key.target.matches("a[data-chunk]")) {
    choose(key.target);
    togglePanelFocus();
  }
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
  if (!byId("index")) return;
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

function markScrollingTables() {
  for (const table of document.querySelectorAll(".grid")) {
    table.toggleAttribute("data-scrolls", table.scrollWidth > table.clientWidth + 1);
  }
}

// Each entry of the browser's history holds the filter, so Back and Reload bring it back.
function saveFilter() {
  if (byId("index")) history.replaceState({ text: byId("filter").value, faulty: byId("faulty").checked }, "");
}

function arrive() {
  if (history.state && byId("index")) {
    byId("filter").value = history.state.text;
    byId("faulty").checked = history.state.faulty;
  }
  saveFilter();
  filterIndex();
  revealTarget(location.hash);
  markScrollingTables();
}

document.addEventListener("input", () => {
  saveFilter();
  filterIndex();
});
addEventListener("pageshow", arrive);
addEventListener("hashchange", arrive);
addEventListener("resize", markScrollingTables);
