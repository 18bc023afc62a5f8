"use strict";
// A text as elements. Users' text reaches the page through text nodes only.
const CONTROLS = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const FENCE = /^\s*(`{3,}(?=[^`]*$)|~{3,})/;
const TABLE_RULE = /^[\s|:-]*$/;
// Code without a fence: an indented line that is no list item, or one that ends as a statement.
const CODE_LINE = /^( {4}|\t)\s*(?![-*+\u2022] |\w+[.)] )\S.*[=(:]|^\s*\}|[){\]];\s*$|\{\s*$/;
const LONGEST_CODE_LINE = 200;
const MOST_CELLS = 5000;

const { head, counted, texts, rows } = JSON.parse(document.getElementById("data").textContent);

const number = (n) => n.toLocaleString("en");
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const visible = (text) =>
  text.replace(CONTROLS, (c) => "\\u" + c.charCodeAt(0).toString(16).padStart(4, "0"));
// A part is [role, text], or the number of characters left out.
const partsOf = (text) => (typeof text === "string" ? [["", text]] : text ?? []);
const isGap = (part) => typeof part === "number";
const wordsOf = (text) => partsOf(text).map((part) => part[1] ?? "").join("\n");

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

// A table's text is all there, but for the bars and the rule between its cells.
function tableOf(lines) {
  const cells = lines.map((line) =>
    line.trim().replace(/^\||\|$/g, "").split(/(?<!\\)\|/).map((cell) => cell.trim()));
  if (cells.flat().length > MOST_CELLS) return make("pre", "", lines.join("\n"));
  const line = (tag) => (row) => make("tr", "", row.map((cell) => make(tag, "", cell)));
  return make("div", "cells", make("table", "", line("th")(cells[0]), cells.slice(2).map(line("td"))));
}

// Runs of lines, as [kind, lines].
function blocksOf(text, followsGap) {
  const lines = text.split("\n"), blocks = [];
  const until = (from, isOver) => {
    while (from < lines.length && !isOver(lines[from])) from++;
    return from;
  };
  const startsTable = (at) => lines[at].includes("|") && TABLE_RULE.test(lines[at + 1] ?? "x") &&
    lines[at + 1].includes("|") && lines[at + 1].includes("-");
  const isCode = (line) => line.length < LONGEST_CODE_LINE && CODE_LINE.test(line);
  let at = 0;
  const take = (kind, end) => {
    if (kind === "table" || blocks.at(-1)?.[0] !== kind) blocks.push([kind, []]);
    while (at < Math.min(end, lines.length)) blocks.at(-1)[1].push(lines[at++]);
  };
  // A fence too many means that the cut fell inside code.
  if (followsGap && lines.filter((line) => FENCE.test(line)).length % 2) {
    take("pre", until(0, (line) => FENCE.test(line)) + 1);
  }
  while (at < lines.length) {
    const fence = lines[at].match(FENCE)?.[1];
    if (fence) take("pre", until(at + 1, (line) => line.trim().startsWith(fence)) + 1);
    else if (startsTable(at)) take("table", until(at + 2, (line) => !line.includes("|")));
    else if (!lines[at].trim()) take(blocks.at(-1)?.[0] === "pre" ? "pre" : "p", at + 1);
    else {
      let end = at + 1;
      while (lines[end]?.trim() && !FENCE.test(lines[end]) && !startsTable(end)) end++;
      take(lines.slice(at, end).some(isCode) ? "pre" : "p", end);
    }
  }
  return blocks;
}

function textOf(text) {
  if (text === undefined) return make("p", "gap", "This text is not in the run folder.");
  if (!wordsOf(text)) return make("p", "gap", "Empty.");
  const parts = partsOf(text);
  return make("div", "text", parts.flatMap((part, n) => {
    if (isGap(part)) return make("p", "gap", `${count(part, "character")} left out. ${head.elsewhere}`);
    const blocks = blocksOf(visible(part[1]), !part[0] && n > 0);
    return [
      part[0] && make("small", "role", part[0]),
      ...blocks.map(([kind, lines]) => (kind === "table" ? tableOf(lines) : make(kind, "", lines.join("\n")))),
    ];
  }));
}
