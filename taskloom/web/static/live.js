// Links, filters, the replay slider and the Live box. A browser's own navigation cannot carry the
// token, so each of them goes through `pages`.

import "./actions.js";
import { currentAddress, dropNotice, go, isLoading, refresh, rememberScroll } from "./pages.js";
import { keepToken } from "./requests.js";

const REFRESH_MS = 1000;
const HELD = "taskloom-held";

const live = document.getElementById("live");
const main = () => document.getElementById("main");

function replay(target) {
  document.getElementById("seq").form.reset(); // a field that was typed in ignores updates
  refresh(target);
}

function isHere(target) {
  const here = currentAddress();
  return target.pathname === here.pathname && target.search === here.search;
}

document.addEventListener("input", ({ target }) => {
  if (target === live) sessionStorage.setItem(HELD, live.checked ? "" : "yes");
  if (!target.matches("#slider")) return;
  const address = currentAddress();
  address.searchParams.set("at", target.dataset.stops.split(" ")[target.value]);
  replay(address);
});

document.addEventListener("click", (event) => {
  if (event.target.closest("#dismiss")) return dropNotice();
  const link = event.target.closest("a[href^='/']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  const target = new URL(link.getAttribute("href"), location);
  if ("inPlace" in link.dataset) replay(target);
  else go(target);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.getAttribute("method") === "post") return;
  event.preventDefault();
  const target = new URL(form.getAttribute("action"), location);
  target.search = new URLSearchParams([...new FormData(form)].filter(([, text]) => text));
  go(target);
});

history.scrollRestoration = "manual";
addEventListener("scrollend", rememberScroll);
addEventListener("popstate", () => isHere(location) || go(location.href, "keep"));

live.checked = !sessionStorage.getItem(HELD);
const opened = currentAddress();
const token = opened.searchParams.get("token");
opened.searchParams.delete("token");
if ("shell" in main().dataset) {
  go(opened, "keep");
} else if (token) {
  keepToken(token);
  history.replaceState(null, "", opened);
  refresh(opened);
}

setInterval(() => {
  if (live.checked && "live" in main().dataset && !document.hidden && !isLoading()) refresh();
}, REFRESH_MS);
