// Marks the part of a line that a diff changed. Highlights leave the line's links as they are.

import { $, $$ } from "./page.js";

const WORDS = /[\p{L}\p{N}_]+|\s+|./gsu;

function textNodes(row) {
  const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
  const sign = $(".sign", row);
  walker.currentNode = sign.lastChild ?? sign;
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  return nodes;
}

function range(nodes, start, end) {
  const made = new Range();
  let at = 0;
  for (const node of nodes) {
    if (at <= start && start <= at + node.length) made.setStart(node, start - at);
    if (at <= end && end <= at + node.length) made.setEnd(node, end - at);
    at += node.length;
  }
  return made;
}

/** The length of the words that two lists start with. */
function shared(one, other) {
  const differs = one.findIndex((word, at) => word !== other[at]);
  return (differs < 0 ? one : one.slice(0, differs)).join("").length;
}

function mark(rows, highlights) {
  const nodes = rows.map(textNodes);
  const texts = nodes.map((line) => line.map((node) => node.data).join(""));
  const words = (text) => text.match(WORDS) ?? [];
  const before = shared(...texts.map(words));
  const after = shared(...texts.map((text) => words(text.slice(before)).reverse()));
  // Lines that have little but their indentation in common were not made from each other.
  const indent = Math.min(before, texts[0].search(/\S|$/));
  if (3 * (before + after - indent) < Math.max(...texts.map((text) => text.length)) - indent) return;
  texts.forEach((text, side) => highlights[side].add(range(nodes[side], before, text.length - after)));
}

function run(row, kind) {
  const rows = [];
  for (; row?.classList.contains(kind); row = row.nextElementSibling) rows.push(row);
  return rows;
}

const starts = $$(".diff > :not(.removed) + .removed, .signatures > .removed");
if (starts.length) {
  const highlights = ["removed", "added"].map((name) => CSS.highlights.set(name, new Highlight()).get(name));
  for (const start of starts) {
    const removed = run(start, "removed");
    const added = run(removed.at(-1).nextElementSibling, "added");
    if (removed.length === added.length) removed.forEach((row, at) => mark([row, added[at]], highlights));
  }
}
