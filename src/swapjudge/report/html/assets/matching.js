
// Which rows pass the filters and the search. `state` has the value of each filter that is set.
const KEYS = Object.keys(head.filters);
const NONE = [];
// The rows of the whole run, where the page holds only some: their codes, and how many have those.
const kinds = counted?.map((codes) => ({ codes, size: codes.at(-1) }));

function valuesOf(item, view, key) {
  const facet = view[key];
  if (facet === undefined) return NONE;
  return typeof facet === "string" ? [facet] : head.values[facet[1]][item.codes[facet[0]]];
}

// The filters that keep a row out, as this view sees it.
const obstacles = (item, view, state) => KEYS.filter((key) =>
  key in state ? !valuesOf(item, view, key).includes(state[key]) : head.filters[key].is_scope && key in view);

// What passes, each with the view by which it does; and for each value of each filter, how many
// would pass if that filter were set to it.
function tally(all, state) {
  const found = [], counts = Object.fromEntries(KEYS.map((key) => [key, new Map()]));
  for (const item of all) {
    let passing;
    for (const view of head.views) {
      const against = obstacles(item, view, state);
      if (against.length > 1) continue;
      if (!against.length) passing ??= view;
      for (const key of against.length ? against : KEYS) {
        for (const value of valuesOf(item, view, key)) {
          const entry = counts[key].get(value) ?? { size: 0 };
          if (entry.last !== item) counts[key].set(value, { size: entry.size + (item.size ?? 1), last: item });
        }
      }
    }
    if (passing) found.push([item, passing]);
  }
  const size = found.reduce((sum, [item]) => sum + (item.size ?? 1), 0);
  return { found, size, sizeOf: (key, value) => counts[key].get(value)?.size ?? 0 };
}

function tagsOf(item, view) {
  return ["outcome", ...KEYS.filter((key) => key !== "outcome")].flatMap((key) => {
    const [value] = valuesOf(item, view, key), { options, is_tag } = head.filters[key];
    const [, label, tone] = options.find((option) => option[0] === value) ?? [value, value, ""];
    if (key === "outcome") return [value && [visible(label), tone]];
    return value && (tone || is_tag) ? [[visible(label), tone]] : [];
  });
}

const folded = (text) => text.normalize().toLowerCase().replace(/\s+/g, " ");
const foldedTexts = [];
const searched = (item) => (item.searched ??= [
  item.prompt, ...item.about,
  ...item.sections.flatMap((section) => section[3].flatMap(([, text, , remark]) => [text, remark])),
].filter(Number.isInteger));
const isCut = (item) => searched(item).some((place) => partsOf(texts[place]).some(isGap));

// Every word must occur, and words in quotes together. An id that is the query comes first, and
// then those of which it is a part, as 7 is of pair-7.
function search(query) {
  const whole = folded(query).trim();
  if (!whole) return items;
  const terms = [...whole.matchAll(/"([^"]+)"|\S+/g)].map((match) => match[1] ?? match[0]);
  const holds = (item, term) => folded(item.id).includes(term) ||
    searched(item).some((place) => (foldedTexts[place] ??= folded(lineOf(place))).includes(term));
  const rank = (id) => (id === whole ? 0 : id.split(/[^\p{L}\p{N}]+/u).includes(whole) ? 1 : 2);
  const found = items.filter((item) => terms.every((term) => holds(item, term)));
  return [0, 1, 2].flatMap((wanted) => found.filter((item) => rank(folded(item.id)) === wanted));
}
