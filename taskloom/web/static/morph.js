// Makes part of the page look like a newer copy of it, changing only what differs. Elements that
// stay keep their focus, scroll position and open state, and fields keep what was typed in them.

const AIMING_MS = 2000;
const IN_USE = "details[open], dialog[open]";
const OUR_OWN = new Set(["open", "aria-busy"]);

let pointerMovedAt = -Infinity;
document.addEventListener("mousemove", () => (pointerMovedAt = performance.now()));

const edited = new WeakSet();
document.addEventListener("input", ({ target }) => edited.add(target));

export function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else if (old.matches("dialog[open]")) {
    return; // it goes on asking what it asked
  } else if (old.type === "range") {
    // A slider that is held keeps its scale, though the run may grow meanwhile.
    if (old === document.activeElement && edited.has(old)) return;
    copyAttributes(old, fresh);
    old.value = fresh.value;
  } else {
    copyAttributes(old, fresh);
    (isAimedAt(old) ? morphInPlace : morphChildren)(old, fresh);
  }
}

// Rows neither come nor go while someone is about to click on one.
function isAimedAt(element) {
  if (!("rows" in element.dataset)) return false;
  if (element.querySelector("dialog[open]")) return true;
  const isMoving = performance.now() - pointerMovedAt < AIMING_MS;
  const rests = matchMedia("(hover: hover)").matches && element.querySelector("button:hover");
  return element.matches(":hover") && Boolean(isMoving || rests);
}

function morphInPlace(old, fresh) {
  const wanted = new Map([...fresh.children].map((row) => [row.id, row]));
  for (const row of old.children) {
    if (wanted.has(row.id)) morph(row, wanted.get(row.id));
    else row.classList.add("gone");
  }
}

function copyAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (OUR_OWN.has(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

function morphChildren(old, fresh) {
  const had = keyed(old);
  const wanted = keyed(fresh);
  const outdated = new Set([...had].filter(([key]) => !wanted.has(key)).map(([, child]) => child));
  for (const child of outdated) if (!isInUse(child)) child.remove();
  let next = old.firstChild;
  for (const [key, child] of wanted) {
    while (outdated.has(next)) next = next.nextSibling;
    const kept = had.get(key);
    if (kept) morph(kept, child);
    // Moving an element takes its focus away, so one that is in its place is left there.
    if (kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? child, next);
  }
}

// A traceback that is being read, or a form that is being filled in, stays until it is closed.
function isInUse(node) {
  return node.nodeType === Node.ELEMENT_NODE && (node.matches(IN_USE) || node.querySelector(IN_USE));
}

// A child is known by its id, or else by its turn among its like since the last child with an id.
function keyed(parent) {
  const children = new Map();
  const seen = new Map();
  let anchor = "";
  for (const child of parent.childNodes) {
    const id = child.getAttribute?.("id");
    if (id) anchor = id;
    const name = id ?? (child.nodeType === Node.TEXT_NODE ? `text after ${anchor}` : child.nodeName);
    seen.set(name, (seen.get(name) ?? 0) + 1);
    children.set(`${name} ${seen.get(name)}`, child);
  }
  return children;
}
