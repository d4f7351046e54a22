// The small controls: help, permalinks, the theme, menus and dialogs.

import { $, $$, onClick, onKey, remember, toast } from "./page.js";

const YEAR_SECONDS = 365 * 86400;

onKey("b", () => $("#blame")?.click());
onKey("h", () => $("#history")?.click());
onKey("?", () => $("#help").showModal());
onClick("#open-help", () => $("#help").showModal());

onKey("y", () => {
  if ($("#permalink")) $("#permalink").click();
  else if ($(".crumbs")) toast("Only what is committed has a permalink.");
});
onClick("#permalink", async (link) => {
  const url = new URL(link.href);
  const part = new URLSearchParams(location.search).get("part");
  if (part) url.searchParams.set("part", part);
  url.hash = location.hash;
  remember({}, url);
  const copied = await navigator.clipboard?.writeText(url.href).then(() => true, () => false);
  toast(copied ? "Permalink copied" : "The address is now a permalink");
});

onClick("#theme", () => {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  // The server reads this, so that the next page never flashes in the other theme.
  document.cookie = `theme=${root.dataset.theme}; path=/; max-age=${YEAR_SECONDS}; samesite=lax`;
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("dialog")) target.close();
  for (const menu of $$(".menu[open]")) menu.open = menu.contains(target);
});
onKey("Escape", () => $$(".menu[open]").forEach((menu) => (menu.open = false)));

// A picture that is wider than the screen opens on its subject.
for (const picture of $$(".picture:has(.focus)")) {
  const [frame, subject] = [picture, $(".focus", picture)].map((each) => each.getBoundingClientRect());
  picture.scrollLeft += subject.x + subject.width / 2 - (frame.x + frame.width / 2);
}
