const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const PAGE = `swapjudge-label:${data.page}`;
const KEYS = { 1: "first", 2: "second", t: "tie", s: "skip", arrowleft: "back", arrowright: "forward" };

// As swapjudge tells names apart.
const fold = (name) => name.normalize().toLowerCase().replace(/[\s_-]/g, "");
const plural = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

let person = "", pairs = [], choices = {}, at = 0, isSaved = false;

// Progress is kept for each page and person. Who is labelling is kept for this tab alone.
const progressKey = () => `${PAGE}:${fold(person)}`;

function stored(act) {
  try {
    return act();
  } catch {
    byId("no-storage").hidden = false;
    return null;
  }
}

// Another tab may have added choices.
function recall() {
  if (!byId("no-storage").hidden) return;
  Object.assign(choices, stored(() => JSON.parse(localStorage.getItem(progressKey())))?.choices);
}

const firstOpen = () => {
  const index = pairs.findIndex((pair) => !choices[pair.key]);
  return index < 0 ? pairs.length : index;
};

function showOnly(...ids) {
  for (const id of ["start", "top", "pair", "choices", "end"]) byId(id).hidden = !ids.includes(id);
  scrollTo(0, 0);
}

function showStart() {
  person = "";
  stored(() => sessionStorage.removeItem(PAGE));
  const here = stored(() => Object.keys(localStorage)
    .filter((key) => key.startsWith(`${PAGE}:`))
    .map((key) => JSON.parse(localStorage.getItem(key)).person));
  const names = [...data.pairs.flatMap((pair) => pair.done_by), ...(here ?? [])];
  byId("known").replaceChildren(...[...new Map(names.map((n) => [fold(n), n])).values()].map((name) => {
    const button = make("button", "", `Continue as ${visible(name)}`);
    button.addEventListener("click", () => begin(name));
    return button;
  }));
  byId("name").value = "";
  showOnly("start");
  byId("name").focus({ preventScroll: true });
}

function begin(name) {
  person = name;
  pairs = data.pairs.filter((pair) => !pair.done_by.some((other) => fold(other) === fold(name)));
  choices = {};
  isSaved = false;
  recall();
  stored(() => sessionStorage.setItem(PAGE, name));
  go(firstOpen());
}

function go(index) {
  at = index;
  const done = pairs.filter((pair) => choices[pair.key]).length;
  byId("who").textContent = visible(person);
  byId("save-now").hidden = at === pairs.length;
  Object.assign(byId("progress"), { max: pairs.length || 1, value: pairs.length ? done : 1 });
  if (at < pairs.length) showPair(pairs[at]);
  else showEnd(done);
  // Away from the button, which the space bar would press again in place of scrolling.
  byId("place").focus({ preventScroll: true });
}

const options = (pair) =>
  ({ first: pair.answers[0].key, second: pair.answers[1].key, tie: "tie", skip: "skip" });

function showPair(pair) {
  const choice = choices[pair.key];
  byId("place").textContent = `Pair ${at + 1} of ${pairs.length}`;
  byId("request").replaceChildren(
    section(pair.prompt.length > 1 ? "The conversation so far" : "The request", pair.prompt),
    ...pair.shown.map(([column, turns]) => section(`Goes with it: ${column}`, turns)),
    ...(pair.reference ? [section("A trusted answer, to check against", pair.reference)] : []));
  byId("answers").replaceChildren(...pair.answers.map((answer, i) => {
    const element = section(`Answer ${i + 1}`, answer.turns);
    element.classList.toggle("chosen", answer.key === choice);
    return element;
  }));
  for (const [id, value] of Object.entries(options(pair))) {
    byId(id).setAttribute("aria-pressed", value === choice);
  }
  byId("back").disabled = at === 0;
  byId("forward").disabled = !choice;
  showOnly("top", "pair", "choices");
}

function showEnd(done) {
  const skipped = pairs.filter((pair) => choices[pair.key] === "skip").length;
  const left = pairs.length - done, earlier = data.pairs.length - pairs.length;
  const hasChoices = Object.keys(choices).length > 0;
  byId("place").textContent = left ? `${plural(left, "pair")} left` : "All done";
  byId("tally").textContent = [
    pairs.length && `You labelled ${plural(done - skipped, "pair")} and skipped ${skipped}.`,
    earlier && `Your earlier work on ${plural(earlier, "pair")} has been received.`,
  ].filter(Boolean).join(" ");
  byId("next-step").textContent = !hasChoices ? "There is nothing to save."
    : isSaved ? `Look for ${fileName()} in your downloads, and send it to whoever sent you this page.`
    : "One step is left: save your labels, and send the file to whoever sent you this page.";
  byId("save").hidden = byId("fallback").hidden = !hasChoices;
  byId("to-open").hidden = !left;
  byId("to-last").hidden = !pairs.length || left > 0;
  byId("copy").value = savedFile();
  showOnly("top", "end");
}

function choose(id) {
  recall();
  choices[pairs[at].key] = options(pairs[at])[id];
  isSaved = false;
  stored(() => localStorage.setItem(progressKey(), JSON.stringify({ person, choices })));
  go(at + 1);
}

const fileName = () => `labels-${person.replace(/[^\p{L}\p{M}\p{N}]+/gu, "-")}.json`;

function savedFile() {
  const { drawn_from, columns } = data, saved = new Date().toISOString();
  return JSON.stringify({ swapjudge_labels: 1, person, saved, drawn_from, columns, labels: choices }, null, 1);
}

function save() {
  recall();
  if (Object.keys(choices).length) {
    const link = make("a", "");
    link.href = URL.createObjectURL(new Blob([savedFile()], { type: "application/json" }));
    link.download = fileName();
    link.click();
    isSaved = true;
  }
  go(pairs.length);
}

function beginAsTyped() {
  const field = byId("name");
  field.value = fold(field.value) ? field.value.trim() : "";
  if (field.reportValidity()) begin(field.value);
}

const actions = {
  first: choose, second: choose, tie: choose, skip: choose,
  back: () => go(at - 1), forward: () => go(at + 1),
  "to-last": () => go(at - 1), "to-open": () => go(firstOpen()),
  save, "save-now": save, begin: beginAsTyped, leave: showStart,
};
for (const [id, act] of Object.entries(actions)) {
  // A double click would label the next pair unread.
  byId(id).addEventListener("click", (event) => event.detail > 1 && act === choose || act(id));
}

addEventListener("keydown", (event) => {
  if (event.repeat || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === byId("name") && event.key === "Enter") return beginAsTyped();
  const id = KEYS[event.key.toLowerCase()];
  if (!person || !id || event.target === byId("copy")) return;
  event.preventDefault();
  if (at < pairs.length) byId(id).click();
  else if (id === "back" && pairs.length) go(Math.min(firstOpen(), at - 1));
});

addEventListener("beforeunload", (event) => {
  if (!byId("no-storage").hidden && !isSaved && Object.keys(choices).length) event.preventDefault();
});

byId("no-script").hidden = true;
byId("size").textContent = plural(data.pairs.length, "pair");
for (const box of document.querySelectorAll(".criteria")) box.append(prose(visible(data.criteria)));
const returning = stored(() => sessionStorage.getItem(PAGE));
if (returning) begin(returning);
else showStart();
