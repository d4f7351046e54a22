// The tree of files, which unfolds in place and opens on the current one.

import { $, load, onClick } from "./page.js";

onClick("[data-branches]", async (link) => {
  if (!link.nextElementSibling) {
    const branches = $("ul", await load(link.dataset.branches));
    if (!link.nextElementSibling) link.after(branches);
  }
  link.ariaExpanded = String(link.ariaExpanded !== "true");
});

const current = $(".tree [aria-current]");
if (current && current.offsetTop > innerHeight * 0.8) $(".tree").scrollTop = current.offsetTop - innerHeight / 3;
