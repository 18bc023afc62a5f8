
// A row as elements. It names each of its texts by a place in `texts`.
const GIST = 200;
const items = rows.map(([codes, id, prompt, about, sections, note]) =>
  ({ codes, id, prompt, about, sections, note }));
const lineOf = (place) => wordsOf(texts[place]);

function cardOf(kind, [title, text, ...judged]) {
  const [verdict, remark] = judged.map(lineOf);
  return make("div", kind === "calls" && "pass",
    lineOf(title) && make("h3", "", lineOf(title)),
    verdict && make("p", "pick", verdict),
    remark && make("p", "gap", visible(remark)),
    text !== false && textOf(texts[text]));
}

function sectionOf([kind, place, isFolded, cards]) {
  const heading = lineOf(place);
  const box = make("div", kind && `sides ${kind}`, cards.map((card) => cardOf(kind, card)));
  if (isFolded) return make("details", "rest", make("summary", "", heading), box);
  return [heading && make("h3", "run", heading), box];
}

function bodyOf(item) {
  return make("div", "body",
    item.prompt !== null && make("div", "", make("h3", "", "Prompt"), textOf(texts[item.prompt])),
    item.sections.flatMap(sectionOf),
    make("p", "caption", `Id: ${item.id}. ${lineOf(item.note)}`));
}

// Each tag is [label, tone], and the first is the outcome.
function rowOf(item, [outcome, ...marks]) {
  const parts = partsOf(texts[item.prompt]);
  const gist = (parts.findLast((part) => part[0] === "user") ?? parts[0])?.[1].trim().slice(0, GIST);
  const tag = (kind) => ([label, tone]) => make("span", `${kind} ${tone}`, label);
  const row = make("details", "pair", make("summary", "",
    tag("tag")(outcome ?? ["Pending", ""]),
    make("bdi", "gist", visible(gist || item.id)),
    make("small", "about", marks.map(tag("badge")),
      item.about.map((place) => make("bdi", "", lineOf(place))),
      gist && make("bdi", "id", item.id))));
  row.addEventListener("toggle", () => row.append(bodyOf(item)), { once: true });
  return row;
}
