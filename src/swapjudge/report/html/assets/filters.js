
// The controls and the list. Both follow the address, which alone holds the state.
const PAGE = 20;
const ADDRESS = "#pairs?";
const [section, query, status, caveat, clear, list, more] =
  ["pairs", "text", "found", "caveat", "clear", "list", "more"].map((id) => document.getElementById(id));
let matches = [], described = "";

const byName = new Intl.Collator("en", { numeric: true }).compare;
const labelOf = (key, value) =>
  head.filters[key].options.find((option) => option[0] === value)?.[1] ?? visible(value);

const controls = KEYS.map((key) => {
  const { label, options, is_offered } = head.filters[key];
  const facets = head.views.map((view) => view[key]).filter(Boolean);
  const lists = facets.flatMap((facet) =>
    (typeof facet === "string" ? [[facet]] : Object.values(head.values[facet[1]])));
  const known = options.map(([value]) => value), used = new Set(lists.flat());
  const values = [
    ...known.filter((value) => used.has(value)),
    ...[...used].filter((value) => !known.includes(value)).sort(byName),
  ];
  const select = Object.assign(make("select"), { id: key, autocomplete: "off" });
  query.parentNode.before(make("label", "", make("bdi", "", label), select));
  select.addEventListener("input", () => change(key, select.value));
  return { key, select, values, isOffered: is_offered && new Set(lists.map(String)).size > 1 };
});

function stateOf(hash) {
  const given = new URLSearchParams(hash.startsWith(ADDRESS) ? hash.slice(ADDRESS.length) : "");
  const isSet = (key) => given.get(key) && (!head.filters[key]?.needs || given.get(head.filters[key].needs));
  return Object.fromEntries([...KEYS, "text"].filter(isSet).map((key) => [key, given.get(key)]));
}

const addressOf = (state) => ADDRESS + new URLSearchParams(state);

function change(key, value) {
  const state = stateOf(addressOf({ ...stateOf(location.hash), [key]: value }));
  // A fragment may be set even where a page is not allowed to rewrite its history.
  try {
    history.replaceState(null, "", addressOf(state));
  } catch {
    location.hash = addressOf(state);
  }
  show();
}

function offer({ key, select, values, isOffered }, state, here, inRun) {
  const { needs } = head.filters[key], chosen = state[key] ?? "";
  const sizeOf = (value) => (inRun ?? here).sizeOf(key, value);
  const option = (value) => {
    const shown = here.sizeOf(key, value);
    const size = number(shown) + (shown < sizeOf(value) ? ` of ${number(sizeOf(value))}` : "");
    return new Option(`${labelOf(key, value)} (${size})`, value);
  };
  select.disabled = Boolean(needs) && !state[needs];
  select.replaceChildren(new Option(select.disabled ? `Set ${head.filters[needs].label} first` : "All", ""));
  for (const value of select.disabled ? [] : new Set([...values, chosen])) if (value) select.add(option(value));
  select.value = chosen;
  select.parentNode.hidden = !isOffered && !chosen;
}

function show() {
  const state = stateOf(location.hash), candidates = search(state.text ?? "");
  const isSearch = candidates !== items;
  const here = tally(candidates, state), inRun = kinds && !isSearch ? tally(kinds, state) : null;
  for (const control of controls) offer(control, state, here, inRun);
  if (query.value !== (state.text ?? "")) query.value = state.text ?? "";
  const set = KEYS.filter((key) => key in state)
    .map((key) => `${head.filters[key].label}: ${labelOf(key, state[key])}`);
  if (isSearch) set.push(`Text: ${visible(state.text)}`);
  described = set.length ? ` ${set.join("; ")}.` : "";
  clear.hidden = !set.length;
  caveat.textContent = set.length ? caveatOf(state, here, inRun, isSearch) : "";
  matches = here.found;
  list.replaceChildren();
  showMore()?.setAttribute("open", "");
}

// What may match, and cannot be listed.
function caveatOf(state, here, inRun, isSearch) {
  const told = [];
  if (inRun && inRun.size > here.size) {
    told.push(`The run has ${count(inRun.size, `such ${head.noun}`)}, of which this page holds ${number(here.size)}.`);
  } else if (!inRun && head.total > items.length) {
    told.push(`The run has ${count(head.total - items.length, `more ${head.noun}`)}, not on this page, that may match.`);
  }
  const listed = new Set(here.found.map(([item]) => item));
  const cut = isSearch && tally(items.filter((item) => !listed.has(item) && isCut(item)), state).size;
  if (cut) told.push(`The search cannot see what was cut from long texts, in ${count(cut, `other ${head.noun}`)}.`);
  return told.length ? [...told, head.elsewhere].join(" ") : "";
}

function showMore() {
  const next = matches.slice(list.children.length, list.children.length + PAGE);
  const added = next.map(([item, view]) => rowOf(item, tagsOf(item, view)));
  list.append(...added);
  more.hidden = list.children.length === matches.length;
  status.textContent = (matches.length
    ? `Showing ${number(list.children.length)} of ${number(matches.length)}.`
    : `No ${head.noun} on this page matches.`) + described;
  return added[0];
}

query.addEventListener("input", () => change("text", query.value));
more.addEventListener("click", () => showMore().firstChild.focus());
// No element has the address of a filter, so the browser would not move to the list by itself.
for (const link of document.querySelectorAll(`a[href^="${ADDRESS}"]`)) {
  link.addEventListener("click", () => setTimeout(() => {
    section.focus({ preventScroll: true });
    section.scrollIntoView();
  }));
}
addEventListener("hashchange", show);
addEventListener("pageshow", (event) => event.persisted && show());
show();
if (location.hash.startsWith(ADDRESS)) section.scrollIntoView();
