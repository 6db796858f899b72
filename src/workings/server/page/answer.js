// The answer: its value, how far to trust it, and what can be done with it.

import * as api from "./api.js";
import { announce, fill, h, icon, save, scroller } from "./dom.js";
import { notice } from "./problems.js";
import { briefly } from "./program.js";
import { inline } from "./reply.js";
import { artifact, table } from "./values.js";
import { duration, excerpt } from "./words.js";

const LEVELS = {
  doubtful: { label: "Doubtful", tone: "warn", symbol: "alert" },
  unchecked: { label: "Unchecked", tone: "plain", means: "Nothing speaks against it, and nothing confirms it." },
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
    h("header.row", h("h3", isAnswered ? title : "No answer"), isAnswered && badges(answer, level)),
    isAnswered ? value(answer) : h("p.sentence", inline(whyNot(answer))),
    answer.findings.length > 0 &&
      h("ul.findings", { "aria-label": "Findings" }, answer.findings.map((each, n) => finding(each, lines[n]))),
    answer.status !== "failed" && evidence(answer, level),
    trouble,
    h("footer.row",
      h("p.quiet", duration(answer.seconds)),
      isAnswered && navigator.clipboard && copyButton(answer.text),
      answer.record && answer.editable && action("edit", "Edit the program", onEdit),
      answer.record && action("download", "Download the record", () => download(answer.record, trouble)),
    ),
  );
}

/** The same in a sentence, for a screen reader. */
export function spoken(answer) {
  if (answer.status !== "answered") return `No answer. ${whyNot(answer)}`;
  const origin = answer.computed ? "Computed" : "Not computed";
  const doubts = answer.findings.map(({ message }) => message).join(" ");
  return `Answer: ${excerpt(briefly(answer.shown), 300)}. ${origin}, ${answer.confidence}. ${doubts}`;
}

// A traceback is shown once, beneath its program.
function whyNot({ error }) {
  const lines = error.trim().split("\n");
  return lines.length > 1 && error.startsWith("The program failed.") ? `The program failed. ${lines.at(-1)}` : error;
}

function badges({ computed }, level) {
  return h("p.row.push",
    computed ? h("span.badge.plain", icon("run"), "Computed") : h("span.badge.warn", icon("alert"), "Not computed"),
    h(`span.badge.${level.symbol ? level.tone : "neutral"}`,
      level.symbol && icon(level.symbol), h("span.unseen", "Confidence: "), level.label),
  );
}

function value({ shown: { text, tables }, explanation, artifacts }) {
  // A program that only draws has the names of its files as its value.
  const onlyNamesFiles = artifacts.length > 0 && text === artifacts.map(({ name }) => name).join(", ");
  return [
    text !== null && !onlyNamesFiles && valueText(text, tables.length > 0),
    tables.map((each) => table(each, "The answer’s table")),
    explanation && h("p.sentence", explanation),
    artifacts.map(artifact),
  ];
}

function valueText(text, isBesideTables) {
  if (!text.trim()) return h("p.quiet", "The value is empty text.");
  if (isBesideTables || text.length > 160 || text.includes("\n")) {
    return scroller("div.text", "The answer’s value", text);
  }
  return h(text.length > 24 ? "p.figure.longer" : "p.figure", text);
}

function finding({ line, message }, element) {
  const goToLine = () => {
    element.closest("details")?.setAttribute("open", "");
    element.focus();
  };
  const place = element ? h("button.link", { type: "button", onclick: goToLine }, `Line ${line}`) : `Line ${line}`;
  return h("li.remark.warn", icon("alert"), h("span", line && [place, ": "], inline(message)));
}

function evidence({ computed, evidence: reasons }, level) {
  const said = [!computed && "The model only stated this: no program produced it.", ...reasons].filter(Boolean);
  const text = said.join(" ") || level.means;
  return text && h("p.quiet", text);
}

const action = (symbol, label, onclick) => h("button.bare", { type: "button", onclick }, icon(symbol), label);

function copyButton(text) {
  const button = action("copy", "Copy", async () => {
    const said = await navigator.clipboard.writeText(text).then(() => "Copied", () => "Not allowed to copy");
    button.lastChild.data = said;
    announce(said);
    setTimeout(() => (button.lastChild.data = "Copy"), 2000);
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
