// The workings of an answer that was not watched as it came: its program, and its steps on request.

import * as api from "../lib/api.js";
import { folded, h } from "../lib/dom.js";
import { notice } from "../lib/problems.js";
import { count } from "../lib/words.js";
import { listing, markLine } from "./listing.js";
import { languageName } from "./program.js";
import { Steps } from "./steps.js";

/** The `workings`, folded away, and the `lines` of the answer's findings. */
export function storedWorkings({ program, editable, findings }, path, title) {
  const steps = folded("details", "Every step", () => everyStep(path, title).catch(notice));
  if (!program) return { workings: steps, lines: [] };
  const language = editable?.language ?? "python";
  const card = h("section.program", listing(program, language));
  const about = `${languageName(language)} · ${count(program.trimEnd().split("\n").length, "line")}`;
  return {
    workings: h("details.stored", h("summary", h("strong", title), h("span", about)), card, steps),
    lines: findings.map(({ line }) => line && markLine(card, line, "warn")),
  };
}

async function everyStep(path, title) {
  const steps = new Steps(title, () => {});
  for (const { step, shown } of (await api.get(`${path}/steps`)).steps) steps.onStep(step, shown);
  return steps.element;
}
