// The stream of steps, drawn as it arrives.

import { fill, h, icon } from "../lib/dom.js";
import { markLine } from "./listing.js";
import { briefly, programCard } from "./program.js";
import { inline, replyParts } from "./reply.js";
import { excerpt } from "../lib/words.js";

const squeezed = (text) => text.replace(/\s/g, "");

export class Steps {
  element = h("div.steps");
  #title;
  #onActivity;
  #first = { element: this.element, parts: [] };
  #others = new Map(); // solutions beyond the first, by their number
  #current = this.#first;
  #draft = null; // the reply that is being written
  #ran = []; // each program's code, card and findings

  /** `title` heads each program. `onActivity` is told in words what is going on. */
  constructor(title, onActivity) {
    this.#title = title;
    this.#onActivity = onActivity;
  }

  onText(piece) {
    if (!this.#draft) {
      this.#draft = { text: "", element: this.element.appendChild(h("div.steps")), frame: null };
      this.#onActivity("The model is writing");
    }
    const draft = this.#draft;
    draft.text += piece;
    draft.frame ??= requestAnimationFrame(() => {
      draft.frame = null;
      fill(draft.element, replyParts(draft.text).map(({ element }) => element));
    });
  }

  onStep(step, shown) {
    if (step.type === "reply") this.#addReply(step);
    else if (step.type === "program") this.#onActivity("The program is running");
    else if (step.type === "execution") this.#addExecution(step, shown);
    else if (step.type === "finding") this.#addFinding(step);
    else if (step.type === "note") this.#addNote(step);
  }

  /** Tie an answer to the program behind it. Returns the line of each finding that has one. */
  conclude({ status, program, findings, explanation, error }) {
    const isRepeated = ({ text }) => text.trim() === explanation || (error && squeezed(text).endsWith(squeezed(error)));
    this.#first.parts.find(isRepeated)?.element.remove(); // the answer has it
    const ran = this.#ran.findLast(({ code }) => program?.endsWith(code));
    if (status === "answered") ran?.card.classList.add("answering");
    return findings.map((finding) => ran && markFinding(ran, finding));
  }

  #addReply({ completion, sample }) {
    const solution = this.#solution(sample);
    if (sample === 0) {
      this.#draft?.element.remove();
      this.#draft = null;
    }
    if (completion.reasoning.trim()) {
      const reasoning = h("div.steps", h("p.words", completion.reasoning.trim()));
      solution.element.append(h("details", h("summary", "The model’s reasoning"), reasoning));
    }
    solution.failed = null;
    solution.parts = replyParts(completion.text);
    solution.element.append(...solution.parts.map(({ element }) => element));
  }

  // The program takes the place of the code that the model wrote, so that it is shown once.
  #addExecution(execution, shown) {
    const solution = this.#solution(execution.sample);
    const { code } = execution.program;
    const card = programCard(execution, shown, solution.isLooking ? "A look at the data" : this.#title);
    solution.isLooking = false;
    const written = solution.parts.filter(({ text, isCode }) =>
      isCode ? squeezed(code).includes(squeezed(text)) : squeezed(code) === squeezed(text));
    if (written.length) written.at(-1).element.after(card);
    else solution.element.append(card);
    for (const { element } of written) element.remove();
    solution.parts = solution.parts.filter((part) => !written.includes(part));
    if (solution.result) {
      fill(solution.result, shown ? excerpt(briefly(shown), 80) : "no value");
    }
    solution.failed = execution.run.error && { card, error: execution.run.error };
    this.#ran.push({ code, card, lines: new Map() });
    this.#onActivity("Waiting for the model");
  }

  #addFinding(finding) {
    const ran = this.#ran.at(-1);
    if (ran) markFinding(ran, finding);
  }

  #addNote({ kind, message }) {
    if (kind === "edited") return; // the program's title says so
    if (kind === "look") return void (this.#current.isLooking = true); // and so will this one's
    const solution = kind === "repair" ? this.#current : this.#first;
    if (kind === "repair" && solution.failed) foldFailure(solution);
    else solution.element.append(h("p.remark", icon("info"), h("span", inline(message))));
  }

  #solution(sample) {
    if (sample && !this.#others.has(sample)) {
      const solution = { element: h("div.steps"), result: h("code"), parts: [] };
      const summary = h("summary", h("span", `Solution ${sample + 1}`), solution.result);
      this.element.append(h("details", summary, solution.element));
      this.#others.set(sample, solution);
    }
    this.#current = this.#others.get(sample) ?? this.#first;
    return this.#current;
  }
}

// A try that is about to be made again stays on the page, but out of the way.
function foldFailure({ element, parts, failed: { card, error } }) {
  const pieces = [card, ...parts.map((part) => part.element)];
  const inOrder = [...element.children].filter((child) => pieces.includes(child));
  const summary = h("summary", h("span", "A try that failed"), h("code", error.split("\n")[0]));
  element.append(h("details", summary, h("div.steps", inOrder)));
}

function markFinding({ card, lines }, { line, message }) {
  if (!line) return null;
  const key = `${line} ${message}`;
  if (!lines.has(key)) lines.set(key, markLine(card, line, "warn", inline(message)));
  return lines.get(key);
}
