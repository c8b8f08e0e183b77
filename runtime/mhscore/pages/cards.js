"use strict";
// Draws records. Text only ever enters the page as text nodes.
const DATA = JSON.parse(document.getElementById("data").textContent);
const LEVEL_NAMES = { urgent: "Urgent", same_day: "Same day", manual: "Read manually", history: "History", routine: "Routine", none: "Not flagged" };
const LEVELS = Object.keys(LEVEL_NAMES);
const TREND_POINTS = 40;

const words = (name) => name.replaceAll("_", " ");
const number = (count) => count.toLocaleString("en");
const plural = (count, one, many = one + "s") => `${number(count)} ${count === 1 ? one : many}`;

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child) node.append(child);
  return node;
}
const el = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const badge = (level) => el("span", { class: `badge level ${level}` }, LEVEL_NAMES[level]);

function passage(pieces, kind) {
  return el("div", { class: `text ${kind}`, dir: "auto" }, pieces.map((piece) => {
    if (piece === null) return el("span", { class: "gap" }, " […] ");
    if (typeof piece === "string") return piece;
    const [text, assertion, label] = piece;
    return [el("mark", { class: assertion }, text), label && el("span", { class: "tag" }, label)];
  }));
}

function thread(turns, kind) {
  return el("div", { class: `text thread ${kind}` }, turns.map((turn) => turn === null
    ? el("div", { class: "gap" }, "[…]")
    : el("div", { class: turn.subject ? "turn subject" : "turn" }, el("strong", { dir: "auto" }, turn.speaker), passage(turn.text, "said"))));
}

function speakers(record) {
  return el("div", { class: "row speakers" }, record.speakers.map(([name, level, labels, isSubject]) =>
    el("span", { class: "row" }, el("strong", {}, name), badge(level), labelBadges(labels), isSubject && el("span", { class: "soft" }, "scored for this record"))));
}

function labelBadges(labels) {
  const found = Object.entries(labels ?? {}).filter(([, label]) => label !== "not_detected");
  return found.map(([head, label]) => el("span", { class: "badge" }, label === "detected" ? head : `${words(head)}: ${label}`));
}

function folded(title, draw) {
  const details = el("details", { class: "screen" }, el("summary", {}, title));
  details.addEventListener("toggle", () => details.append(draw()), { once: true });
  return details;
}

function recordView(record, controls) {
  const facts = [record.time, `${DATA.sources[record.source] ?? "input"}, line ${record.line}`];
  for (const [name, value] of Object.entries(record.fields ?? {})) facts.push(`${name}: ${value ?? ""}`);
  return el("article", { tabindex: -1, "data-index": record.index },
    el("div", { class: "row" },
      badge(record.review),
      el("strong", {}, String(record.id ?? "No id")),
      record.change && el("span", { class: "badge" }, record.change),
      record.sampled && el("span", { class: "badge" }, "Random sample"),
      labelBadges(record.labels),
      el("span", { class: "soft push" }, facts.filter(Boolean).join(" · "))),
    record.unread && el("p", { class: "warning" }, record.unread),
    record.summary && el("p", {}, record.summary),
    record.caution && el("p", { class: "soft" }, record.caution),
    record.why && el("ol", {}, record.why.map((index) => el("li", {}, DATA.explanations[index]))),
    record.text && passage(record.text, record.whole ? "excerpts" : "whole"),
    record.whole && folded("Whole text", () => passage(record.whole, "whole")),
    record.speakers && speakers(record),
    record.thread && thread(record.thread, record.wholeThread ? "excerpts" : "whole"),
    record.wholeThread && folded("Whole conversation", () => thread(record.wholeThread, "whole")),
    controls);
}

function trend(history) {
  const shown = history.slice(-TREND_POINTS);
  const place = (record, at) => [6 + at * Math.min(22, 200 / shown.length), 5 + 5 * LEVELS.indexOf(record.review)];
  const describe = (record) => `${record.time ?? "undated"}: ${LEVEL_NAMES[record.review]}`;
  const width = place(shown[0], shown.length - 1)[0] + 6;
  return el("span", { class: "row soft push" },
    svg("svg", { class: "trend", width, height: 35, role: "img", "aria-label": shown.map(describe).join("; ") },
      svg("polyline", { points: shown.map(place).join(" ") }),
      shown.map((record, at) => {
        const [cx, cy] = place(record, at);
        return svg("circle", { cx, cy, r: 4, class: record.review }, svg("title", {}, describe(record)));
      })),
    shown.every((record) => record.when !== undefined)
      ? `${shown[0].time.slice(0, 10)} to ${shown.at(-1).time.slice(0, 10)}, latest: ${LEVEL_NAMES[shown.at(-1).review]}`
      : "in file order");
}

function personHeading(person, history) {
  const level = LEVELS.find((name) => history.some((record) => record.review === name));
  const unread = history.filter((record) => record.unread).length;
  return el("div", { class: "row" },
    el("h2", {}, `Person ${person}`),
    badge(level),
    el("span", { class: "soft" }, plural(history.length, "record")),
    unread && el("span", { class: "badge" }, `${number(unread)} not fully read`),
    history.length > 1 && trend(history));
}
