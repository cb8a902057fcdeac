// Shows the page of an address and keeps it up to date, by fetching it again.

import { morph } from "./morph.js";
import { pageOf, request } from "./requests.js";

const PATIENCE_MS = 3000;
const NOTICE_MS = 15000;

const byId = (id) => document.getElementById(id);

let address = new URL(location);
let notice = null; // names the last action, whose notice the server gives while it is true
let noticeTimer;
let turn = 0; // an answer from before the latest move is dropped
let loading = 0;
let stale = false;

export const isLoading = () => loading > 0;
export const currentAddress = () => new URL(address);

// `entry` is "push" for a new place in the history, and "keep" for the one that we are at.
export function go(target, entry = "push") {
  return load(target, ++turn, (answer) => arrive(answer, entry));
}

// One request at a time: the positions that a drag passes meanwhile are dropped.
export async function refresh(target = address) {
  address = new URL(target);
  stale = true;
  if (loading) return;
  while (stale) {
    stale = false;
    const asked = new URL(address);
    if (notice) asked.searchParams.set("notice", notice);
    await load(asked, turn, update);
  }
}

// Shows the page that an action has answered with.
export function showAnswer(answer) {
  turn++;
  if (answer.address.pathname === address.pathname) update(answer);
  else arrive(answer, "push");
  notice = answer.notice;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(dropNotice, NOTICE_MS);
}

export function dropNotice() {
  turn += notice ? 1 : 0;
  notice = null;
  byId("notice").replaceChildren();
}

async function load(target, asked, show) {
  const overdue = setTimeout(() => warn("The dashboard does not answer."), PATIENCE_MS);
  loading++;
  try {
    const answer = await pageOf(await request(target));
    if (asked === turn) show(answer);
  } catch (error) {
    warn(error.message);
  } finally {
    clearTimeout(overdue);
    loading--;
  }
}

function arrive({ page, address: reached }, entry) {
  const focused = document.activeElement?.id;
  const isSamePage = reached.pathname === address.pathname;
  if (entry === "push" && reached.href !== location.href) {
    rememberScroll();
    history.pushState(null, "", reached);
  }
  [address, notice, stale] = [reached, null, false];
  byId("main").replaceWith(page.getElementById("main"));
  byId("search").reset();
  showFrame(page);
  rememberAddress();
  scrollTo(0, entry === "keep" ? (history.state?.scroll ?? 0) : 0);
  if (entry === "push") ((isSamePage && byId(focused)) || byId("main")).focus({ preventScroll: true });
}

function update({ page, address: reached, ok }) {
  if (!ok) return warn(page.querySelector("main p").textContent);
  if (reached.pathname !== address.pathname) return arrive({ page, address: reached }, "keep");
  morph(byId("main"), page.getElementById("main"));
  showFrame(page);
  if (!byId("notice").hasChildNodes()) notice = null;
  if (!stale) rememberAddress();
}

function showFrame(page) {
  for (const id of ["views", "runtime", "notice"]) morph(byId(id), page.getElementById(id));
  document.title = page.title;
  byId("offline").hidden = true;
}

function warn(reason) {
  const isBlank = "shell" in byId("main").dataset;
  byId("offline").textContent = isBlank ? reason : `This page is no longer up to date. ${reason}`;
  byId("offline").hidden = false;
}

function rememberAddress() {
  if (address.href !== location.href.split("#")[0]) history.replaceState(history.state, "", address);
}

export function rememberScroll() {
  history.replaceState({ scroll: scrollY }, "");
}
