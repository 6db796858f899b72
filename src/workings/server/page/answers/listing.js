// Code with numbered lines, to read or to edit.

import { fill, h, icon } from "../lib/dom.js";
import { colouredLines } from "../lib/highlight.js";

const INDENT = "    ";

function numberedLines(code, language) {
  return colouredLines(code.replaceAll("\r\n", "\n"), language).map((line) =>
    h("div.line", h("code", line.length ? line : h("br"))),
  );
}

export const listing = (code, language) => h("div.listing", numberedLines(code, language));

/** Mark a line, with a remark beneath it if there is one. Returns the line, if there is such. */
export function markLine(shown, number, tone, remark) {
  const line = shown.querySelectorAll(".line")[number - 1];
  if (!line) return null;
  line.classList.add(tone);
  line.tabIndex = -1;
  if (remark) line.append(h("p.remark", icon("alert"), h("span", remark)));
  return line;
}

/** A real text area, with see-through letters, laid over a coloured copy of what it holds. */
export function editor(code, language) {
  const copy = h("div.listing", { "aria-hidden": "true" });
  const area = h("textarea", {
    "aria-label": "Program",
    spellcheck: "false",
    autocapitalize: "off",
    autocomplete: "off",
    autocorrect: "off",
    oninput: () => colour(),
    onkeydown: keepIndent,
  });
  const colour = () => fill(copy, numberedLines(area.value, language));
  area.value = code;
  colour();
  return { element: h("div.editor", copy, area), area };
}

// Tab is left alone, so that it still moves the focus.
function keepIndent(event) {
  if (event.key !== "Enter" || event.ctrlKey || event.metaKey || event.isComposing) return;
  const { value, selectionStart } = event.target;
  const line = value.slice(0, selectionStart).split("\n").at(-1);
  const indent = line.match(/^[ \t]*/)[0] + (/[:{([]\s*$/.test(line) ? INDENT : "");
  // Unlike setting the value, this can be undone.
  if (indent && document.execCommand("insertText", false, `\n${indent}`)) event.preventDefault();
}
