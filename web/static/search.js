// Results as you type, and suggestions for the word at the caret.

import { $, $$, latest, load, offer, onClick, onKey, selected, steer } from "./page.js";

const PAUSE_MS = 70;

const input = $("#query");
const list = Object.assign(document.createElement("div"), { id: "suggestions", className: "choices" });
let replaces = "";
let waiting;
let shown = location.search;
// One spell of typing makes one entry in the history.
let typing = false;

const refresh = latest(async (signal) => {
  const url = input.value.trim() ? `/search?${new URLSearchParams({ q: input.value })}` : "/";
  const page = await load(url, { signal, accepted: [200, 400, 404] });
  history[typing ? "replaceState" : "pushState"](null, "", url);
  [typing, shown, document.title] = [true, location.search, page.title];
  input.ariaInvalid = $("#query", page).ariaInvalid;
  $("main").replaceChildren(...$("main", page).childNodes);
  scrollTo(0, 0);
});

const suggest = latest(async (signal, wanted = true) => {
  let suggestions = [];
  if (wanted) {
    const q = input.value.slice(0, input.selectionStart);
    const response = await fetch(`/complete?${new URLSearchParams({ q })}`, { signal });
    if (response.ok) ({ replaces, suggestions } = await response.json());
  }
  list.replaceChildren(...suggestions.map(option));
  offer(input, list, -1);
});

function option({ text, detail, kind }) {
  const make = (tag, className, textContent) =>
    Object.assign(document.createElement(tag), { className, textContent });
  const [row, badge] = [make("div"), make("span", `kind kind-${kind}`)];
  badge.dataset.letter = kind[0];
  row.append(badge, make("code", "", text), make("span", "quiet", detail));
  return row;
}

function accept(row) {
  const text = $("code", row).textContent;
  const end = input.selectionStart;
  input.setRangeText(text.endsWith(":") ? text : `${text} `, end - replaces.length, end, "end");
  suggest(false);
  changed();
}

function changed() {
  clearTimeout(waiting);
  waiting = setTimeout(() => {
    suggest(document.activeElement === input);
    // One letter matches nearly every line there is, and is never what was meant.
    if ("live" in input.dataset && input.value.trim().length !== 1) refresh();
  }, PAUSE_MS);
}

if (input) {
  input.after(list);
  offer(input, list, -1);
  input.addEventListener("input", changed);
  input.addEventListener("blur", () => suggest(false));
  input.addEventListener("keydown", (event) => {
    if (event.isComposing || steer(event, input, list)) return;
    if (["Enter", "Tab"].includes(event.key) && selected(list)) {
      event.preventDefault();
      accept(selected(list));
    } else if (event.key === "Escape") {
      if (list.hidden) input.blur();
      else suggest(false);
    } else if (event.key === "ArrowDown") {
      event.preventDefault();
      $("main [data-step]")?.focus();
    }
  });
  // Pressing, unlike clicking, comes before the field loses its focus.
  list.addEventListener("mousedown", (event) => {
    event.preventDefault();
    const row = event.target.closest("[role=option]");
    if (row) accept(row);
  });
  input.form.addEventListener("submit", async (event) => {
    clearTimeout(waiting);
    if (!("live" in input.dataset)) return;
    event.preventDefault();
    input.blur();
    await refresh();
    typing = false;
  });
  addEventListener("popstate", () => "live" in input.dataset && shown !== location.search && location.reload());
  onKey("/", () => {
    input.focus();
    input.setSelectionRange(input.value.endsWith(" ") ? input.value.length : 0, input.value.length);
  });
}

onClick("[data-expands]", async (link) => {
  const box = link.closest(".result");
  const same = `h2 a[href="${CSS.escape($("h2 a:last-child", box).getAttribute("href"))}"]`;
  const whole = $(same, await load(link.href))?.closest(".result");
  if (!whole) return location.assign(link.href);
  const known = $$("[data-step]", box).length;
  whole.append(...$$(".copies", box));
  box.replaceWith(whole);
  $$("[data-step]", whole)[known]?.focus({ preventScroll: true });
});
