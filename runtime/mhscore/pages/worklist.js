// Filters, pages and keys. Only one page of cards is in the document at a time.
const GROUPS_A_PAGE = 40;
const RECORDS_A_PERSON = 5;
const MOST_PRINTED = 1000;
const $ = (id) => document.getElementById(id);

const VIEWS = {
  flagged: ["To review", (record) => record.review !== "none"],
  ...Object.fromEntries(LEVELS.map((level) => [level, [LEVEL_NAMES[level], (record) => record.review === level]])),
  unread: ["Not fully read", (record) => record.unread],
  ...(DATA.markable && { sample: ["Random sample", (record) => record.sampled] }),
};
const state = { view: "flagged", page: 0, groups: [] };

const histories = new Map();
DATA.records.forEach((record, index) => {
  record.index = index;
  if (record.person === undefined) return;
  if (!histories.has(record.person)) histories.set(record.person, []);
  histories.get(record.person).push(record);
});
for (const history of histories.values()) {
  if (history.every((record) => record.when !== undefined)) history.sort((a, b) => a.when - b.when);
}
const byRisk = [...DATA.records].sort((a, b) => b.priority - a.priority);

function searchable(record) {
  const spoken = (record.wholeThread ?? record.thread)?.flatMap((turn) => turn ? [turn.speaker, ": ", ...turn.text, "\n"] : []);
  const text = (spoken ?? record.whole ?? record.text ?? []).map((piece) => Array.isArray(piece) ? piece[0] : piece).join("");
  const why = (record.why ?? []).map((index) => DATA.explanations[index]);
  return [record.id, record.person, record.summary, text, record.unread, ...why, ...Object.values(record.fields ?? {})].join("\n").toLowerCase();
}

function applyFilters() {
  const query = $("search").value.trim().toLowerCase();
  const [finding, changed, unmarked] = [$("finding").value, $("changed").checked, $("unmarked").checked];
  // Someone who looks a person up wants their unflagged records too.
  const inView = query && state.view === "flagged" ? () => true : VIEWS[state.view][1];
  const groups = new Map();
  for (const record of byRisk) {
    if (!inView(record) || (changed && !record.change) || (unmarked && marks.has(record))) continue;
    if (finding && !record.findings?.includes(Number(finding))) continue;
    if (query && !(record.searchable ??= searchable(record)).includes(query)) continue;
    const key = record.person ?? record;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(record);
  }
  Object.assign(state, { groups: [...groups.values()], page: 0 });
  for (const button of $("levels").children) button.setAttribute("aria-pressed", button.value === state.view);
  draw();
}

function card(records, limit) {
  const { person, review } = records[0];
  const view = (record) => recordView(record, canMark(record) && markControls(record));
  const more = records.length > limit && el("button", {
    class: "more",
    onclick: () => {
      const views = records.slice(limit).map(view);
      for (const node of views) more.before(node);
      more.remove();
      views[0].focus();
    },
  }, `Show ${plural(records.length - limit, "more record")}`);
  return el("section", { class: `card ${review}` },
    person !== undefined && personHeading(person, histories.get(person)), records.slice(0, limit).map(view), more);
}

function draw(printing = false) {
  const { groups, page } = state;
  const first = printing ? 0 : page * GROUPS_A_PAGE;
  const shown = groups.slice(first, first + (printing ? MOST_PRINTED : GROUPS_A_PAGE));
  const records = groups.reduce((sum, group) => sum + group.length, 0);
  $("list").replaceChildren(...shown.map((group) => card(group, printing ? Infinity : RECORDS_A_PERSON)));
  $("count").textContent = groups.length
    ? `${VIEWS[state.view][0]}: ${plural(records, ...DATA.unit)}, riskiest first. Entries ${number(first + 1)} to ${number(first + shown.length)} of ${number(groups.length)}.`
    : "No record matches.";
  $("back").disabled = page === 0;
  $("forward").disabled = (page + 1) * GROUPS_A_PAGE >= groups.length;
}

const articles = () => [...$("list").querySelectorAll("article")];

function turnPage(step) {
  state.page += step;
  draw();
  articles().at(step > 0 ? 0 : -1).focus();
}

function move(step) {
  const all = articles();
  const current = document.activeElement.closest("article");
  if (step > 0 && current?.nextElementSibling?.matches(".more")) return current.nextElementSibling.click();
  const next = all[current ? all.indexOf(current) + step : 0];
  if (next) next.focus();
  else if (!$(step > 0 ? "forward" : "back").disabled) turnPage(step);
}

function choose(view) {
  state.view = view;
  applyFilters();
}

const press = (verdict) => document.activeElement.closest("article")?.querySelector(`button.${verdict}`)?.click();
const KEYS = { j: () => move(1), k: () => move(-1), r: () => press("right"), w: () => press("wrong"), "/": () => $("search").focus() };
document.addEventListener("keydown", (event) => {
  if (event.target.matches("select, [type=search]")) {
    if (event.key === "Enter" && event.target === $("search")) articles()[0]?.focus();
  } else if (Object.hasOwn(KEYS, event.key) && !(event.ctrlKey || event.metaKey || event.altKey)) {
    event.preventDefault();
    KEYS[event.key]();
  }
});

for (const [view, [name, holds]] of Object.entries(VIEWS)) {
  const count = DATA.records.filter(holds).length;
  $("levels").append(el("button", { value: view, class: view, onclick: () => choose(view) }, `${name} ${number(count)}`));
}
$("finding").append(...DATA.findings.map((name, index) => el("option", { value: index }, words(name))));
for (const id of ["search", "finding", "changed", "unmarked"]) $(id).addEventListener("input", applyFilters);
$("show-unread")?.addEventListener("click", () => choose("unread"));
$("back").addEventListener("click", () => turnPage(-1));
$("forward").addEventListener("click", () => turnPage(1));
$("save").addEventListener("click", saveMarks);
$("load").addEventListener("click", () => $("marks-file").click());
$("marks-file").addEventListener("change", async ({ target }) => {
  if (target.files.length) await loadMarks(target.files[0]);
  target.value = "";
  draw();
});
addEventListener("beforeprint", () => draw(true));
addEventListener("afterprint", () => draw());
addEventListener("beforeunload", (event) => { if (unsaved) event.preventDefault(); });
showMarkCount();
applyFilters();
