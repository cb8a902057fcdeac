// Keeps the page up to date and drives the replay slider, both by fetching the page again.

import { morph } from "./morph.js";

const REFRESH_MS = 1000;

const main = document.querySelector("main");
const live = document.getElementById("live");
const offline = document.getElementById("offline");

const address = new URL(location);
let stale = false;
let loading = false;

// One request at a time: the positions that a drag passes meanwhile are dropped.
async function refresh() {
  stale = true;
  if (loading) return;
  loading = true;
  try {
    while (stale) {
      stale = false;
      show(await fetchPage());
    }
  } catch (error) {
    offline.textContent = `This page is no longer up to date. ${error.message}`;
    offline.hidden = false;
  } finally {
    loading = false;
  }
}

async function fetchPage() {
  const response = await fetch(address).catch(() => {
    throw new Error("The dashboard does not answer.");
  });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) throw new Error((page.querySelector("main p") ?? page.body).textContent);
  return page;
}

function show(page) {
  for (const id of ["runtime", "main"]) morph(document.getElementById(id), page.getElementById(id));
  offline.hidden = true;
  if (!stale) rememberAddress();
}

function rememberAddress() {
  if (address.search !== location.search) history.replaceState(null, "", address);
}

function replay() {
  document.getElementById("seq").form.reset(); // a field that was typed in ignores updates
  refresh();
}

document.addEventListener("input", ({ target }) => {
  if (target.matches("#slider")) {
    address.searchParams.set("at", target.dataset.stops.split(" ")[target.value]);
    replay();
  } else if (target.matches("[data-json]")) {
    target.setCustomValidity(jsonProblem(target.value));
  }
});

function jsonProblem(text) {
  try {
    JSON.parse(text.trim() || "null");
    return "";
  } catch {
    return 'This is not JSON. Put text in "quotes".';
  }
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-in-place]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  address.search = link.search;
  replay();
});

// A reload should not announce the last command again.
address.searchParams.delete("notice");
rememberAddress();

setInterval(() => {
  if (live.checked && "live" in main.dataset && !document.hidden && !loading) refresh();
}, REFRESH_MS);
