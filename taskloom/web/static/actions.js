// Dialogs and the forms that change something. Each takes effect once, and is refused in place.

import { showAnswer } from "./pages.js";
import { pageOf, request } from "./requests.js";

const DOUBLE_CLICK_MS = 500;
const DOUBLE_CLICK_PIXELS = 6;
// Not the links that page or step, which people do click in quick succession
const CHANGES_THE_PAGE = "button, a[href^='/']:not(.button)";

// A form keeps its nonce until it has taken effect, so sending it again can do nothing more.
let nonces = new WeakMap();
let lastAction = null;
let lastEnter = null;

// What lies under the second click of a double click is not what the first was aimed at.
function isSecondClick(click) {
  if (!lastAction || !click.detail) return false;
  const moved = Math.hypot(click.clientX - lastAction.clientX, click.clientY - lastAction.clientY);
  const isSoon = click.timeStamp - lastAction.timeStamp < DOUBLE_CLICK_MS;
  return click.detail > 1 || (isSoon && moved < DOUBLE_CLICK_PIXELS);
}

// The first has opened a dialog, and this one would send it empty.
function isSecondEnter(key) {
  if (key.key !== "Enter" || !lastEnter) return false;
  const isSoon = key.timeStamp - lastEnter.timeStamp < DOUBLE_CLICK_MS;
  return key.target.matches(key.repeat ? "button, input" : "dialog input") && (key.repeat || isSoon);
}

function ignore(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

addEventListener("mousedown", (press) => isSecondClick(press) && ignore(press), true);
addEventListener("input", () => (lastAction = lastEnter = null), true);
addEventListener(
  "keydown",
  (key) => {
    if (isSecondEnter(key)) ignore(key);
    [lastAction, lastEnter] = [null, key.key === "Enter" ? key : null];
  },
  true,
);
addEventListener(
  "click",
  (click) => {
    if (isSecondClick(click) || click.target.closest("[aria-disabled]")) return ignore(click);
    const button = click.target.closest("button");
    lastAction = click.target.closest(CHANGES_THE_PAGE) ? click : null;
    if (button?.dataset.opens) open(button);
    if (button?.matches("[data-closes]")) button.closest("dialog").close();
  },
  true,
);

// A button that has a name sets the field of that name.
function open(button) {
  const dialog = document.getElementById(button.dataset.opens);
  const form = dialog.querySelector("form");
  if (button.name) form.elements.namedItem(button.name).value = button.value;
  clearRefusal(form);
  dialog.showModal();
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (form.hasAttribute("aria-busy")) return;
  if (!nonces.has(form)) nonces.set(form, crypto.randomUUID());
  const body = new URLSearchParams(new FormData(form, event.submitter));
  body.set("nonce", nonces.get(form));
  body.set("back", location.pathname + location.search);
  form.setAttribute("aria-busy", "true");
  try {
    await send(form, body);
  } catch (error) {
    refuse(form, { reason: `${error.message} Sending this again takes effect only once.` });
  } finally {
    form.removeAttribute("aria-busy");
  }
});

async function send(form, body) {
  const response = await request(form.getAttribute("action"), { method: "POST", body });
  if (response.headers.get("Content-Type") === "application/json") {
    return refuse(form, await response.json());
  }
  const answer = await pageOf(response);
  nonces = new WeakMap();
  form.closest("dialog")?.close();
  form.reset();
  showAnswer(answer);
}

function refuse(form, { reason: words, field }) {
  // Not by CSS, whose first letter may be inside a quotation of what was typed
  const reason = words.charAt(0).toUpperCase() + words.slice(1);
  clearRefusal(form);
  if (!form.closest("dialog")) {
    const dialog = document.getElementById("refused");
    dialog.querySelector("p").textContent = reason;
    return dialog.showModal();
  }
  const control = field && form.elements.namedItem(field);
  const beside = control?.closest?.(".field")?.querySelector(".refusal");
  (beside ?? form.querySelector(":scope > .refusal")).textContent = reason;
  if (!beside) return;
  control.closest("details")?.setAttribute("open", "");
  control.setAttribute("aria-invalid", "true");
  control.focus();
}

function clearRefusal(form) {
  for (const each of form.querySelectorAll(".refusal")) each.textContent = "";
  for (const each of form.querySelectorAll("[aria-invalid]")) each.removeAttribute("aria-invalid");
}
