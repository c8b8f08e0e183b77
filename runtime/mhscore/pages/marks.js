// A reviewer's marks. They live in this tab until saved: nothing is written to the browser's storage.
const marks = new Map();
let unsaved = false;

const canMark = (record) => DATA.markable && record.labels && (record.review !== "none" || record.sampled);
const placeOf = (source, line) => JSON.stringify([source, line]);

function likelyCorrection(record) {
  const labels = { ...record.labels };
  const found = Object.keys(labels).filter((head) => labels[head] !== "not_detected");
  if (!found.length) labels[Object.keys(labels)[0]] = DATA.labels[Object.keys(labels)[0]][1];
  for (const head of found.includes("suicide_risk") ? ["suicide_risk"] : found) labels[head] = "not_detected";
  // A wrong flag for self-harm or past thoughts leaves these labels as they are.
  return found.length || record.sampled ? labels : { ...record.labels };
}

function setMark(record, verdict) {
  if (marks.get(record)?.verdict === verdict) marks.delete(record);
  else marks.set(record, { verdict, labels: verdict === "right" ? { ...record.labels } : likelyCorrection(record) });
  unsaved = true;
  showMarkCount();
}

function showMarkCount() {
  document.getElementById("marked").textContent = `${number(marks.size)} marked${unsaved ? ", not saved" : ""}`;
  document.getElementById("save").disabled = !marks.size;
}

function markControls(record) {
  const corrections = el("span", { class: "row" });
  const buttons = ["right", "wrong"].map((verdict) => el("button", {
    class: verdict,
    onclick: () => { setMark(record, verdict); refresh(); },
  }, verdict === "right" ? "Right" : "Wrong"));

  function refresh() {
    const mark = marks.get(record);
    for (const button of buttons) button.setAttribute("aria-pressed", button.className === mark?.verdict);
    corrections.replaceChildren();
    if (mark?.verdict !== "wrong") return;
    corrections.append("Should be:", ...Object.keys(mark.labels).map((head) => {
      const choice = el("select", {
        onchange: () => { mark.labels[head] = choice.value; unsaved = true; showMarkCount(); },
      }, DATA.labels[head].map((label) => el("option", { value: label }, words(label))));
      choice.value = mark.labels[head];
      return el("label", {}, `${words(head)} `, choice);
    }));
  }
  refresh();
  return el("div", { class: "row screen" }, buttons, corrections);
}

// Each mark stands for its share of a review level. In a sampled level, a record that the reviewer chose stands for itself.
function markRows() {
  const levels = Object.fromEntries(LEVELS.map((level) => [level, { size: 0, marked: 0 }]));
  const isChosen = (record) => marks.has(record) && DATA.sampledLevels.includes(record.review) && !record.sampled;
  for (const record of DATA.records) {
    if (record.status === "not_scored" || isChosen(record)) continue;
    levels[record.review].size += 1;
    levels[record.review].marked += marks.has(record);
  }
  const unreviewed = LEVELS.filter((level) => levels[level].size && !levels[level].marked).join(" ");
  return [...marks].map(([record, mark]) => ({
    marks_schema: 1,
    id: record.id ?? null,
    person: record.person ?? null,
    source: DATA.sources[record.source],
    line: record.line,
    verdict: mark.verdict,
    ...mark.labels,
    sampling_rate: isChosen(record) ? 1 : levels[record.review].marked / levels[record.review].size,
    unreviewed_levels: unreviewed,
    results: DATA.digest,
    inputs: DATA.inputs,
    patient_speaker: DATA.patientSpeaker ?? undefined,
    bundle: DATA.bundles[record.bundle],
    signals: Object.fromEntries(DATA.signals[record.bundle].map((name, at) => [name, record.signals[at]])),
    ...record.fields && { fields: record.fields },
  }));
}

function saveMarks() {
  const file = new Blob(markRows().map((row) => JSON.stringify(row) + "\n"), { type: "application/x-ndjson" });
  el("a", { href: URL.createObjectURL(file), download: DATA.marksName }).click();
  unsaved = false;
  showMarkCount();
}

async function loadMarks(file) {
  const byPlace = new Map(DATA.records.map((record) => [placeOf(DATA.sources[record.source], record.line), record]));
  let rows = [];
  try {
    rows = (await file.text()).split("\n").filter((line) => line.trim()).map((line) => JSON.parse(line));
  } catch { /* reported below */ }
  const recordOf = (row) => byPlace.get(placeOf(row.source, row.line));
  if (!rows.length || !rows.every((row) => row?.results === DATA.digest && recordOf(row) && canMark(recordOf(row)))) {
    document.getElementById("marked").textContent = "That file holds no marks for this page.";
    return;
  }
  for (const row of rows) {
    const labels = Object.fromEntries(Object.keys(recordOf(row).labels).map((head) => [head, row[head]]));
    marks.set(recordOf(row), { verdict: row.verdict, labels });
  }
  showMarkCount();
}
