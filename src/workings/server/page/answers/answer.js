// The answer: its value, how far to trust it, and what can be done with it.

import * as api from "../lib/api.js";
import { action, h, icon } from "../lib/dom.js";
import { clicked } from "../lib/problems.js";
import { duration, excerpt, listed } from "../lib/words.js";
import { approveButton } from "../workspace/definitions.js";
import { HALF_WIDTH_CHARACTERS, findings, lineage } from "./audit.js";
import { briefly, withoutQuote } from "./program.js";
import { inline } from "./reply.js";
import { copyValue, tableTools } from "./takeaway.js";
import { artifact, table, valueText } from "./values.js";

const LEVELS = {
  doubtful: { label: "Doubtful", tone: "warn", symbol: "alert" },
  unchecked: { label: "Unchecked", tone: "plain", means: "Nothing has confirmed it." },
  agreed: { label: "Agreed", tone: "good", symbol: "check" },
  checked: { label: "Checked", tone: "good", symbol: "check" },
};
const TITLES = { asked: "Answer", edited: "New answer", alternative: "New answer", rerun: "Answer" };

export const asksBack = ({ failure }) => failure === "needs_clarification";
export const hasStopped = ({ failure }) => failure === "changed_input";

/**
 * `path` is the answer's route, `before` the answer that it is a rerun of, and `lines` holds the
 * element of each finding's line. `on` has a function for each thing that the reader can do.
 */
export function answerCard(answer, { path, before, lines, on }) {
  const isAnswered = answer.status === "answered";
  const level = LEVELS[answer.confidence];
  const isBad = answer.status === "failed" && !hasStopped(answer);
  const tone = isBad ? "bad" : isAnswered && answer.computed ? level.tone : "warn";
  const isStale = answer.current && answer.out_of_date;
  return h(`section.answer.${tone}`, { tabindex: -1 },
    isStale && staleness(answer, on),
    h("header.row", h("h3", heading(answer)), isAnswered && badges(answer, level)),
    !isAnswered ? h("p.sentence", inline(withoutQuote(answer.error ?? "")))
      : before?.shown ? oldBesideNew(before, answer, path) : value(answer, path),
    asksBack(answer) && answer.current && replyForm(on.reply),
    hasStopped(answer) && h("div.row", button("Run anyway", () => on.rerun({ force: true })), button("Ask again", on.askAgain)),
    answer.file_notes.map((note) => h("p.remark.warn", icon("alert"), h("span", note))),
    findings(answer, lines, answer.current && !isStale && on.use),
    isAnswered && lineage(answer, path),
    (isAnswered || answer.failure === "low_confidence") && evidence(answer, level),
    isAnswered && answer.origin === "rerun" && rerunNotes(answer),
    h("footer.row",
      h("p.quiet", duration(answer.seconds)),
      isAnswered && answer.shown.text !== null && !onlyNamesFiles(answer) && copyValue(answer),
      isAnswered && answer.computed && answer.editable && approveButton(answer, path),
      answer.editable && action("edit", "Edit", " the program", on.edit),
      action("download", "Download", " the record", clicked(() => api.download(`${path}/record`))),
    ),
  );
}

/** A version that a later one has taken the place of. */
export function supersededCard(answer, title, onRestore) {
  return h("section.answer.superseded",
    h("header.row", h("h3", title), action("undo", "Go back", " to this", onRestore)),
    answer.shown ? value(answer) : h("p.sentence", inline(withoutQuote(answer.error ?? ""))),
  );
}

function heading(answer) {
  if (answer.status === "answered") return TITLES[answer.origin];
  return asksBack(answer) ? "A question for you" : hasStopped(answer) ? "Not run on the new data" : "No answer";
}

/** The same in a sentence, for a screen reader. */
export function spoken(answer) {
  if (answer.status !== "answered") return `${heading(answer)}. ${answer.error}`;
  const origin = answer.computed ? "Computed" : "Not computed";
  const doubts = answer.findings.map(({ message }) => message).join(" ");
  return `Answer: ${excerpt(briefly(answer.shown), 300)}. ${origin}, ${answer.confidence}. ${doubts}`;
}

const button = (label, onclick) => h("button", { type: "button", onclick }, label);

// An answer that no program gave can only be asked again.
const staleness = ({ out_of_date: why, computed }, on) =>
  h("div.stale.row.warn",
    h("p.remark", icon("clock"), h("span", h("strong", "Out of date. "), why)),
    computed ? button("Run again", () => on.rerun()) : button("Ask again", on.askAgain));

function badges({ computed }, level) {
  return h("p.row.push",
    computed ? h("span.badge.plain", icon("run"), "Computed") : h("span.badge.warn", icon("alert"), "Not computed"),
    h(`span.badge.${level.symbol ? level.tone : "neutral"}`,
      level.symbol && icon(level.symbol), h("span.unseen", "Confidence: "), level.label),
  );
}

// A program that only draws has the names of its files as its value.
const onlyNamesFiles = ({ text, artifacts }) =>
  artifacts.length > 0 && text === artifacts.map(({ name }) => name).join(", ");

/** With the answer's `path`, its tables can be copied and downloaded. */
function value(answer, path) {
  const { shown: { text, tables, grouped }, explanation, artifacts } = answer;
  const tools = ({ name }, index) => path && tableTools(`${path}/table`, { index }, name ?? undefined);
  return [
    text !== null && !onlyNamesFiles(answer) && valueText(text, { isGrouped: grouped, isLong: tables.length > 0 }),
    tables.map((each, index) => table(each, "The answer’s table", tools(each, index))),
    explanation && h("p.sentence", explanation),
    artifacts.map(artifact),
  ];
}

export const isSameValue = (one, other) => one.text === other.text && !one.artifacts.length;

// At half the width, a long label would push the figures out of sight.
const needsWholeWidth = ({ header, rows }) =>
  header.length > 3 || [header, ...rows].some((row) => row.join("   ").length > HALF_WIDTH_CHARACTERS);

function oldBesideNew(before, now, path) {
  if (isSameValue(before, now)) return [value(now, path), h("p.remark", icon("check"), h("span", "The same as before."))];
  const side = (selector, label, answer, other, ...content) => {
    const own = answer.file_names.filter((name) => !other.file_names.includes(name));
    return h(selector, h("p.quiet", h("strong", label), own.length > 0 && ` · ${listed(own)}`), content);
  };
  const isWide = now.artifacts.length > 0 || [before, now].some(({ shown }) => shown.tables.some(needsWholeWidth));
  return h(isWide ? "div.beside.stacked" : "div.beside",
    side("div.before", "Before", before, now, value(before)),
    side("div.now", "Now", now, before, value(now, path)));
}

// A note, such as of a new category, bears on the value, so it is never folded away.
const rerunNotes = ({ changes, notes }) => [
  notes.map((each) => h("p.remark", icon("info"), h("span", inline(each)))),
  changes.length > 0 &&
    h("details.checked", h("summary", "What changed"), h("ul", changes.map((each) => h("li", inline(each))))),
];

function replyForm(onReply) {
  const field = h("input", { "aria-label": "Your reply", placeholder: "Reply to the question above", autocomplete: "off", required: true });
  const onsubmit = (event) => {
    event.preventDefault();
    if (field.value.trim()) onReply(field.value.trim());
  };
  return h("form.reply", { onsubmit }, field, h("button.primary", "Reply"));
}

function evidence({ computed, evidence: reasons, lineage: steps }, level) {
  if (steps.length > 0 && reasons.length > 0) {
    return h("details.checked", h("summary", "What was checked"), h("ul", reasons.map((each) => h("li", each))));
  }
  const said = [!computed && "The model only stated this: no program produced it.", ...reasons].filter(Boolean);
  const text = said.join(" ") || level.means;
  return text && h("p.quiet", text);
}
