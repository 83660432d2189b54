"use strict";
const panel = document.getElementById("chunk");
const [heading, about, body] = panel.children;
let chosen = [];

// Indents by tokens, as parsing would round numbers and hide what is broken.
function showPayload(text) {
  body.replaceChildren();
  body.hidden = false;
  if (!text.startsWith("{")) return body.append(text);
  let depth = 0;
  const newLine = () => "\n" + "  ".repeat(Math.min(Math.max(depth, 0), 20));
  for (const [token, colon] of text.matchAll(/"(?:[^"\\]|\\.)*"(\s*:)?|\{\}|\[\]|[^\s"{}[\],]+|\S/g)) {
    if (token.length > 1 && token[0] === '"') {
      const span = document.createElement("span");
      span.className = colon ? "member" : "string";
      span.textContent = colon ? token + " " : token;
      body.append(span);
    } else if (token === "{" || token === "[") {
      depth++;
      body.append(token + newLine());
    } else if (token === "}" || token === "]") {
      depth--;
      body.append(newLine() + token);
    } else {
      body.append(token === "," ? token + newLine() : token);
    }
  }
}

function choose(element) {
  const event = "payload" in element.dataset ? element : document.getElementById(element.dataset.event);
  if (!event) return;
  for (const old of chosen) old.classList.remove("chosen");
  chosen = event.id ? [event, ...document.querySelectorAll(`span[data-event="${event.id}"]`)] : [event];
  for (const now of chosen) now.classList.add("chosen");
  heading.textContent = "Chunk on line " + event.querySelector("i").textContent;
  about.textContent = event.lastChild.textContent;
  showPayload(event.dataset.payload);
  return event;
}

document.addEventListener("click", (click) => {
  const element = click.target.closest("[data-event], [data-payload]");
  if (!element) return;
  click.preventDefault();
  const event = choose(element);
  if (event && element.matches("a, circle")) {
    event.closest("details").open = true;
    event.scrollIntoView({ block: "center" });
    event.parentElement.focus({ preventScroll: true });
  }
});

document.addEventListener("keydown", (key) => {
  const walk = key.target.dataset.walk;
  const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, Home: -Infinity, End: Infinity }[key.key];
  if (!walk || !step) return;
  key.preventDefault();
  const all = [...key.target.querySelectorAll(walk)];
  const find = step > 0 ? "findLastIndex" : "findIndex";
  const next = all[Math.min(Math.max(all[find]((each) => chosen.includes(each)) + step, 0), all.length - 1)];
  if (next && choose(next)) next.scrollIntoView({ block: "nearest" });
});
