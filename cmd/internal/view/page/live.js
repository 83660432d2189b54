
// A live page fetches itself again, and changes only what differs, so that the reader keeps their place.

// These are the reader's doing, and the server knows nothing of them.
const readersAttributes = new Set(["open", "hidden", "style", "data-scrolls", "data-filtered-out"]);

function patchAttributes(old, fresh) {
  const wasChosen = old.classList.contains("chosen");
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (readersAttributes.has(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  if (wasChosen) old.classList.add("chosen");
}

// Children are paired in order among those that are alike, so a block that appears does not shift the others.
function kindOf(node) {
  return node instanceof Element ? `${node.nodeName} ${node.id || node.classList[0]}` : node.nodeName;
}

function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element)) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  patchAttributes(old, fresh);
  const unpaired = Map.groupBy(old.childNodes, kindOf);
  const children = [...fresh.childNodes].map((child) => {
    const partner = unpaired.get(kindOf(child))?.shift();
    if (partner) patch(partner, child);
    return partner ?? child;
  });
  for (const gone of [...unpaired.values()].flat()) gone.remove();

  // Moving an element would lose its focus and its scrolling, so the text between elements moves instead.
  let next = old.firstChild;
  for (const child of children) {
    while (child instanceof Element && child.parentNode === old && next instanceof Text) {
      const text = next;
      next = next.nextSibling;
      text.remove();
    }
    if (child === next) next = next.nextSibling;
    else old.insertBefore(child, next);
  }
}

// Returns the first line of content in the window.
function elementBeingRead() {
  const candidates = document.querySelectorAll("main :is(h2, h3, dt, p, pre, summary, figure, tr)");
  return [...candidates].find((element) => element.checkVisibility() && element.getBoundingClientRect().bottom > 0);
}

function show(fresh) {
  const read = scrollY > 0 ? elementBeingRead() : undefined;
  const top = read?.getBoundingClientRect().top;
  panelData = JSON.parse(fresh.getElementById("chunks").textContent);
  patch(document.querySelector("main"), fresh.querySelector("main"));
  filterIndex();
  markScrollingTables();
  if (read?.isConnected) scrollBy(0, read.getBoundingClientRect().top - top);
}

function showConnection(isLive) {
  byId("live").textContent = isLive ? "live" : "the proxy has stopped";
  byId("live").className = isLive ? "badge good" : "badge warning";
}

async function follow() {
  let version = "";
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    if (document.hidden) continue;
    const response = await fetch(location.href, { headers: { "If-None-Match": version } }).catch(() => null);
    const text = await response?.text().catch(() => null);
    showConnection(response?.status === 304 || (response?.ok && text));
    if (response?.ok && text) {
      version = response.headers.get("ETag");
      show(new DOMParser().parseFromString(text, "text/html"));
    }
  }
}

follow();
