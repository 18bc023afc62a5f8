"use strict";
// Users' text reaches the page through text nodes only, and nothing of it is left out.
const CONTROLS = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const FENCED = /(^[ \t]*```[^`\n]*\n[^]*?(?:^[ \t]*```+[ \t\r]*$|(?![^]))\n?)/m;
// Outside a fence: an indented line that is no list item, a table's rule, a brace, or JSON.
const LOOKS_LIKE_CODE = /^(?: {4}|\t)[ \t]*(?![-*+•] |\w+[.)] )\S|^\|[ :|-]+\|\r?$|\{\r?$|^[[{]+"/m;

const visible = (text) =>
  text.replace(CONTROLS, (c) => "\\u" + c.charCodeAt(0).toString(16).padStart(4, "0"));

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

function prose(text) {
  const paragraph = make("p", "");
  paragraph.dir = "auto";
  text.split(/(`[^`\n]+`)/).forEach((part, i) => paragraph.append(i % 2 ? make("code", "", part) : part));
  return paragraph;
}

function textBox(turns) {
  const box = make("div", "text");
  for (const [role, text] of turns) {
    if (role) box.append(make("small", "role", visible(role)));
    if (!text.trim()) box.append(make("p", "empty", "(empty)"));
    else visible(text).split(FENCED).forEach((part, i) => {
      if (part) box.append(i % 2 || LOOKS_LIKE_CODE.test(part) ? make("pre", "", part) : prose(part));
    });
  }
  return box;
}

const section = (title, turns) => make("section", "", make("h2", "", visible(title)), textBox(turns));
