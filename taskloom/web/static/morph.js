// Makes part of the page look like a newer copy of it, changing only what differs. Elements that
// stay keep their focus, scroll position and open state, and fields keep what was typed in them.

const edited = new WeakSet();
document.addEventListener("input", ({ target }) => edited.add(target));

export function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else if (old.type === "range") {
    // A slider that is held keeps its scale, though the run may grow meanwhile.
    if (old === document.activeElement && edited.has(old)) return;
    copyAttributes(old, fresh);
    old.value = fresh.value;
  } else {
    copyAttributes(old, fresh);
    morphChildren(old, fresh);
  }
}

function copyAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

function morphChildren(old, fresh) {
  const had = keyed(old);
  const wanted = keyed(fresh);
  for (const [key, child] of had) if (!wanted.has(key)) child.remove();
  let next = old.firstChild;
  for (const [key, child] of wanted) {
    const kept = had.get(key);
    if (kept) morph(kept, child);
    // Moving an element takes its focus away, so one that is in its place is left there.
    if (kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? child, next);
  }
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
