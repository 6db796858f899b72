// The answer: its value, how far to trust it, and what can be done with it.

import * as api from "./lib/api.js";
import { lineage, otherProgram } from "./audit.js";
import { announce, fill, h, icon, save, scroller } from "./lib/dom.js";
import { notice } from "./lib/problems.js";
import { briefly, withoutQuote } from "./program.js";
import { inline } from "./reply.js";
import { artifact, inGroups, table } from "./values.js";
import { duration, excerpt } from "./lib/words.js";

const LEVELS = {
  doubtful: { label: "Doubtful", tone: "warn", symbol: "alert" },
  unchecked: { label: "Unchecked", tone: "plain", means: "Nothing has confirmed it." },
  agreed: { label: "Agreed", tone: "good", symbol: "check" },
  checked: { label: "Checked", tone: "good", symbol: "check" },
};

/** `lines` holds the element of each finding's line. `onEdit` opens the program for editing. */
export function answerCard(answer, { title, lines, onEdit }) {
  const isAnswered = answer.status === "answered";
  const level = LEVELS[answer.confidence];
  const tone = answer.status === "failed" ? "bad" : isAnswered && answer.computed ? level.tone : "warn";
  const trouble = h("div", { hidden: true });
  return h(`section.answer.${tone}`,
    h("header.row", h("h3", isAnswered ? title : heading(answer)), isAnswered && badges(answer, level)),
    isAnswered ? value(answer) : h("p.sentence", inline(withoutQuote(answer.error))),
    answer.findings.length > 0 &&
      h("ul.findings", { "aria-label": "Findings" }, answer.findings.map((each, n) => finding(each, lines[n]))),
    isAnswered && lineage(answer),
    (isAnswered || answer.failure === "low_confidence") && evidence(answer, level),
    trouble,
    h("footer.row",
      h("p.quiet", duration(answer.seconds)),
      isAnswered && !onlyNamesFiles(answer) && navigator.clipboard && copyButton(answer.text),
      answer.record && answer.editable && action("edit", "Edit", " the program", onEdit),
      answer.record && action("download", "Download", " the record", () => download(answer.record, trouble)),
    ),
  );
}

const heading = ({ failure }) => (failure === "needs_clarification" ? "A question for you" : "No answer");

/** The same in a sentence, for a screen reader. */
export function spoken(answer) {
  if (answer.status !== "answered") return `${heading(answer)}. ${answer.error}`;
  const origin = answer.computed ? "Computed" : "Not computed";
  const doubts = answer.findings.map(({ message }) => message).join(" ");
  return `Answer: ${excerpt(briefly(answer.shown), 300)}. ${origin}, ${answer.confidence}. ${doubts}`;
}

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

function value(answer) {
  const { shown: { text, tables, grouped }, explanation, artifacts } = answer;
  return [
    text !== null && !onlyNamesFiles(answer) && valueText(text, tables.length > 0, grouped),
    tables.map((each) => table(each, "The answer’s table")),
    explanation && h("p.sentence", explanation),
    artifacts.map(artifact),
  ];
}

function valueText(text, isBesideTables, isGrouped) {
  if (!text.trim()) return h("p.quiet", "The value is empty text.");
  if (isBesideTables || text.length > 160 || text.includes("\n")) {
    return scroller("div.text", "The answer’s value", text);
  }
  return h(text.length > 24 ? "p.figure.longer" : "p.figure", isGrouped ? inGroups(text) : text);
}

function finding(found, element) {
  const { line, message, advice } = found;
  const goToLine = () => {
    element.closest("details")?.setAttribute("open", "");
    element.focus();
  };
  const link = element && h("button.link", { type: "button", onclick: goToLine }, `Show line ${line}`);
  return h("li.remark.warn", icon("alert"),
    h("div", h("span", inline(message), " ", advice && `${advice} `, link), otherProgram(found)));
}

function evidence({ computed, evidence: reasons, lineage: steps }, level) {
  if (steps.length > 0 && reasons.length > 0) {
    return h("details.checked", h("summary", "What was checked"), h("ul", reasons.map((each) => h("li", each))));
  }
  const said = [!computed && "The model only stated this: no program produced it.", ...reasons].filter(Boolean);
  const text = said.join(" ") || level.means;
  return text && h("p.quiet", text);
}

// A narrow screen has room only for the verb.
const action = (symbol, verb, rest, onclick) =>
  h("button.bare", { type: "button", onclick, "aria-label": verb + rest },
    icon(symbol), h("span", verb, rest && h("span.dispensable", rest)));

function copyButton(text) {
  const button = action("copy", "Copy", "", async () => {
    const said = await navigator.clipboard.writeText(text).then(() => "Copied", () => "Not allowed to copy");
    fill(button.lastChild, said);
    announce(said);
    setTimeout(() => fill(button.lastChild, "Copy"), 2000);
  });
  return button;
}

async function download(record, trouble) {
  trouble.hidden = true;
  try {
    save(await api.recordFile(record), "workings-record.json");
  } catch (error) {
    fill(trouble, notice(error)).hidden = false;
  }
}
