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
function fill(element, pieces) {
  const isolates = pieces.some((piece) => rightToLeft.test(piece.text));
  element.replaceChildren();
  for (const piece of pieces) {
    const span = textElement("span", "", piece.class);
    for (const text of isolates ? piece.text.split(/(")/) : [piece.text]) {
      span.append(isolates && text === '"' ? textElement("span", text, "quote") : text);
    }
    if (piece.title) span.title = piece.title;
    element.append(span);
  }
  return element;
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

function showChunk(chunk) {
  byId("place").textContent = chunk.place;
  byId("stream").textContent = panelData.streams[chunk.stream ?? 0];
  fill(byId("summary"), [{ text: chunk.summary }]);
  byId("faults").replaceChildren(...(chunk.faults ?? []).map((fault) => fill(textElement("p", ""), [fault])));

  // Line ends are shown, because a blank line is what ends an event.
  const framing = (text) => (text ? [{ text: text.replace(/\n/g, "↵\n").replace(/\n$/, ""), class: "faint" }] : []);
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
  const message = element.closest(".headline")?.textContent ?? "";
  const mark = marks.find((mark) => message.includes(mark.title)) ?? marks[0];
  if (!mark) return;
  const belowTop = mark.getBoundingClientRect().top - panel.getBoundingClientRect().top;
  if (belowTop > panel.clientHeight * 0.8) panel.scrollTop = belowTop - panel.clientHeight / 2;
}

function clearChoice() {
  for (const element of document.querySelectorAll(".chosen")) element.classList.remove("chosen");
}

function chosenInTable() {
  return document.querySelector("td .chosen");
}

// A panel that appears on demand narrows the page, which must not move what the reader chose.
function setPanelOpen(isOpen) {
  const top = chosen?.getBoundingClientRect().top;
  document.documentElement.classList.toggle("panel-open", isOpen);
  if (chosen) scrollBy(0, chosen.getBoundingClientRect().top - top);
}

function choose(element) {
  chosen = element;
  clearChoice();
  const number = element.dataset.chunk;
  for (const same of document.querySelectorAll(`[data-chunk="${number}"]`)) same.classList.add("chosen");
  showChunk(panelData.chunks[number]);
  byId("locate").hidden = !chosenInTable() || element.closest("td") !== null;
  setPanelOpen(true);
  revealFault(element);
  // On a phone the panel covers the bottom of the window, which scroll-padding keeps clear.
  element.scrollIntoView({ block: "nearest" });
}

function leavePanel() {
  (chosen?.closest("a, .walk") ?? chosen?.querySelector("small a") ?? document.body).focus({ preventScroll: true });
}

function togglePanelFocus() {
  if (byId("panel").contains(document.activeElement)) leavePanel();
  else byId("panel").focus({ preventScroll: true });
}

function closePanel() {
  if (byId("panel").contains(document.activeElement)) leavePanel();
  setPanelOpen(false);
  clearChoice();
}

function locate() {
  const element = chosenInTable();
  reveal(element);
  element.closest(".walk").focus({ preventScroll: true });
  choose(element);
}

// Opens the folds around an element. A link to a row opens the row's own fold too.
function reveal(element) {
  for (let outer = element; outer; outer = outer.parentElement) {
    if (outer.matches("details")) outer.open = true;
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
  if (link && link !== element) {
    revealTarget(link.getAttribute("href"));
  } else if (element) {
    click.preventDefault();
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

document.addEventListener("pointermove", (pointer) => {
  const link = pointer.target.closest(".picture a");
  if (!link) return;
  const tooltip = link.closest(".picture").querySelector(".tooltip");
  tooltip.textContent = link.getAttribute("aria-label");
  tooltip.style.left = `${Math.max(8, Math.min(pointer.clientX + 14, innerWidth - tooltip.offsetWidth - 24))}px`;
  tooltip.style.top = `${pointer.clientY + 18}px`;
});

// Returns the findings that are shown, and the errors and warnings that only a fold hides.
function findingsToVisit() {
  const isFolded = (headline) => !headline.closest(".finding.note, [data-filtered-out]");
  return [...document.querySelectorAll(".headline")].filter((found) => found.checkVisibility() || isFolded(found));
}

function goToFinding(step) {
  const findings = findingsToVisit();
  const from = findings.indexOf(document.activeElement.closest(".headline") ?? chosen?.closest(".headline"));
  const next = findings.at(from < 0 ? Math.min(step, 0) : (from + step) % findings.length);
  if (!next) return;
  reveal(next);
  if (next.dataset.chunk) choose(next);
  else next.tabIndex = -1;
  (next.querySelector("small a") ?? next).focus();
}

const shortcuts = { n: () => goToFinding(1), N: () => goToFinding(-1), p: togglePanelFocus, Escape: closePanel };

document.addEventListener("keydown", (key) => {
  const isForPage = !(key.altKey || key.ctrlKey || key.metaKey || key.target.matches("input[type=search]"));
  if (isForPage) shortcuts[key.key]?.();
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
    byId(row.dataset.section).toggleAttribute("data-filtered-out", !matches);
    if (matches) shown++;
  }
  byId("shown").textContent = shown < rows.length ? `${shown} of ${rows.length}` : "";
}

function markScrollingTables() {
  for (const table of document.querySelectorAll(".grid, .side-by-side")) {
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
addEventListener("toggle", markScrollingTables, true);

// The page opens with the event of its first finding in the panel.
const firstFinding = findingsToVisit().find((headline) => headline.dataset.chunk);
if (firstFinding) {
  showChunk(panelData.chunks[firstFinding.dataset.chunk]);
  revealFault(firstFinding);
}
