// A program that has run, with what came of it.

import { h, scroller } from "../lib/dom.js";
import { listing, markLine } from "./listing.js";
import { count, duration, excerpt } from "../lib/words.js";

const MOST_OUTPUT_CHARACTERS = 20_000;
const LANGUAGES = new Map(Object.entries({
  python: "Python", sql: "SQL", javascript: "JavaScript", bash: "Bash", c: "C", cpp: "C++", go: "Go", rust: "Rust",
}));

export const languageName = (language) => LANGUAGES.get(language) ?? language;

export function programCard({ program, run }, shown, title) {
  const card = h("section.program",
    h("header.row",
      h("h3", title),
      h("span.quiet", `${languageName(program.language)} · ran in ${duration(run.seconds)}`),
    ),
    listing(program.code, program.language),
    h("dl.outputs", outputs(run, shown)),
  );
  if (run.error_line) markLine(card, run.error_line, "bad");
  return card;
}

/** A value in a line or two: tables are only measured. */
export function briefly({ text, tables }) {
  const sizes = tables.map(({ name, header, count: rows }) =>
    `${name ? `${name}: a` : "a"} table of ${count(rows, "row")} and ${count(header.length, "column")}`);
  return [text, ...sizes].filter(Boolean).join("\n");
}

/** An error quotes its line, which the page marks instead. */
export const withoutQuote = (error) => error.replace(/\n {2}line \d+: .*/, "");

function outputs(run, shown) {
  const value = shown && briefly(shown);
  const printed = run.stdout.trimEnd();
  const hasFailed = run.status !== "ok";
  return [
    output("Added", run.added_imports.join("\n")),
    output("Called", run.tool_calls.map(({ name }) => name).join(", ")),
    printed.trim() !== value && output("Printed", printed),
    !hasFailed && output("Warned", run.stderr.trimEnd()),
    hasFailed ? output("Failed", withoutQuote(run.error ?? run.status), ".bad") : output("Value", value, ".value"),
    output("Made", run.artifacts.map(({ name }) => name).join(", "), ".value"),
  ];
}

function output(label, text, classes = "") {
  if (!text) return null;
  const shown = excerpt(text, MOST_OUTPUT_CHARACTERS);
  const mayScroll = text.length > 200 || text.split("\n").length > 8;
  return [
    h(`dt${classes}`, label),
    h(`dd${classes}`, mayScroll ? scroller("div.text", label, shown) : h("div.text", shown)),
  ];
}
