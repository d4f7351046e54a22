// Stepping through results, uses or lines by key, and coming back to the one that was opened.

import { $, $$, isReturning, onKey, remember } from "./page.js";
import { stepLine } from "./lines.js";

function step(by) {
  const links = $$("#panel:not([hidden]) [data-step]");
  if (!links.length && $("#lines")) return stepLine(by);
  if (!links.length) links.push(...$$("main [data-step]"));
  let at = links.indexOf(document.activeElement);
  if (at < 0) at = links.findIndex((link) => link.ariaCurrent);
  const next = links[Math.max(0, Math.min(links.length - 1, at + by))];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

onKey("j", () => step(1));
onKey("k", () => step(-1));

document.addEventListener("click", ({ target }) => {
  const link = target.closest("main [data-step]");
  if (link) remember({ step: $$("main [data-step]").indexOf(link) });
});
if (isReturning) $$("main [data-step]")[history.state?.step]?.focus({ preventScroll: true });
