// One question, with the versions of its answer: as asked, edited and run again.

import { action, announce, arrange, fill, folded, h } from "../lib/dom.js";
import { excerpt, listed, when } from "../lib/words.js";
import { answerCard, asksBack, hasStopped, spoken, supersededCard } from "./answer.js";
import { attempt } from "./attempt.js";
import { editingForm } from "./editing.js";
import { storedWorkings } from "./stored.js";

const [LONGEST_HEADLINE, LONGEST_SHOWN] = [160, 4000];
const PROGRAMS = { asked: "Program", edited: "Your edit", alternative: "The other way", rerun: "Program" };
const ORIGINS = { asked: "The model’s answer", edited: "Your edit", alternative: "The other way", rerun: "Run again" };
const RUNNING = "The program is running";

const isEdit = ({ origin }) => origin === "edited" || origin === "alternative";

export class Turn {
  /** The server's number for it, once it has an answer. */
  number = null;
  versions = [];
  #analysis;
  #header;
  #bench = h("div.steps"); // the editor
  #live = h("div.steps"); // work that is going on, or why it broke off
  #programs = new Map(); // each version's drawn workings, and the lines of its findings
  #drawn = new Map(); // elements by what they show, so that only what has changed is drawn again

  constructor(question, analysis) {
    this.question = question;
    this.#analysis = analysis;
    const remove = action("trash", "Remove", " from the analysis", () => analysis.removeTurn(this));
    remove.title = remove.ariaLabel;
    const heading = h(question.length > LONGEST_HEADLINE ? "h2.wordy" : "h2", excerpt(question, LONGEST_SHOWN));
    this.#header = h("header", heading, remove);
    this.element = h("article.turn", this.#header, this.#live);
  }

  get current() {
    return this.versions.find(({ current }) => current);
  }

  /** Show `work(watcher)` as it goes on, and then its answer. Resolves as `attempt` does. */
  async watch(work, options) {
    const outcome = await attempt(this.#live, work, options);
    if (outcome.answer) {
      this.#programs.set(outcome.answer.id, outcome);
      fill(this.#live);
      this.add(outcome.answer);
      announce(spoken(outcome.answer));
    }
    return outcome;
  }

  add(answer) {
    const others = this.versions.filter(({ id }) => id !== answer.id);
    this.show([...others.map((each) => ({ ...each, current: each.current && !answer.current })), answer]);
  }

  show(versions) {
    this.versions = versions;
    this.number = versions[0].turn;
    const [current, last] = [this.current, versions.at(-1)];
    let first = current;
    while (isEdit(first) && this.#previous(first)) first = this.#previous(first);
    const isSetback = last !== current && last.status !== "answered" && (!hasStopped(last) || current.out_of_date);
    const replies = versions.filter((each) => each.origin === "asked" && asksBack(this.#previous(each) ?? {}));
    const others = versions.filter((each) => each.status === "answered" && each !== current && each !== first);

    const [before, hadFocus] = [this.#drawn, this.element.contains(document.activeElement)];
    this.#drawn = new Map();
    const kept = (state, draw) => {
      const key = JSON.stringify(state);
      return this.#drawn.set(key, before.get(key) ?? draw()).get(key);
    };
    const whole = (answer) => [
      !hasStopped(answer) && this.#program(answer).workings,
      kept([answer.id, answer.current, answer.out_of_date], () => this.#card(answer)),
    ];
    arrange(this.element,
      this.#header,
      replies.map((each) => kept(["reply", each.id], () => this.#exchange(each))),
      first !== current && kept(["first", first.id], () => this.#superseded(first, "Before the change")),
      whole(current),
      isSetback && whole(last),
      others.length > 0 && kept(others.map(({ id }) => id), () => this.#history(others)),
      this.#bench,
      this.#live,
    );
    if (hadFocus && document.activeElement === document.body) this.lastCard.focus({ preventScroll: true });
  }

  get lastCard() {
    return [...this.element.querySelectorAll(":scope > .answer")].at(-1) ?? this.#live;
  }

  #previous({ previous }) {
    return this.versions.find(({ id }) => id === previous);
  }

  #program(answer) {
    if (!this.#programs.has(answer.id)) {
      this.#programs.set(answer.id, storedWorkings(answer, this.#analysis.pathOf(answer), PROGRAMS[answer.origin]));
    }
    return this.#programs.get(answer.id);
  }

  #card(answer) {
    const analysis = this.#analysis;
    const askHere = (question, place) => analysis.ask({ question, in_place_of: place.id }, this);
    return answerCard(answer, {
      path: analysis.pathOf(answer),
      before: answer.origin === "rerun" && this.#previous(answer),
      lines: this.#program(answer).lines,
      on: {
        edit: () => this.#openEditor(answer),
        use: (finding) => this.#change(answer, { finding }, PROGRAMS.alternative),
        reply: (text) => askHere(text, answer),
        askAgain: () => askHere(this.current.question, this.current),
        rerun: (options) => analysis.rerun({ answers: [this.current.id], ...options }, this.#live),
      },
    });
  }

  #superseded(answer, title) {
    return supersededCard(answer, title, () => this.#analysis.restore(answer));
  }

  #exchange(answer) {
    return h("dl.exchange",
      h("dt", "Asked back"), h("dd", this.#previous(answer).error),
      h("dt", "You replied"), h("dd", answer.reply));
  }

  #history(versions) {
    const title = ({ origin, created, file_names: names }) => [ORIGINS[origin], when(created), listed(names)].filter(Boolean).join(" · ");
    return folded("details.history", `Other versions (${versions.length})`,
      () => h("div.steps", versions.toReversed().map((each) => this.#superseded(each, title(each)))));
  }

  #openEditor(answer) {
    const opener = document.activeElement;
    const onCancel = () => {
      fill(this.#bench);
      fill(this.#live);
      opener?.focus();
    };
    const onRun = (code) => this.#change(answer, { code }, PROGRAMS.edited);
    if (!this.#bench.firstChild) fill(this.#bench, editingForm(answer.editable, { onRun, onCancel }));
    this.#bench.querySelector("textarea").focus({ preventScroll: true });
    this.#bench.scrollIntoView({ block: "nearest" });
  }

  // The editor stays until there is an answer, so that an outage loses nothing that was typed.
  #change(answer, body, title) {
    this.#analysis.exclusively(async (signal) => {
      const work = (watcher) => this.#analysis.edit(answer, body, watcher, signal);
      const outcome = await this.watch(work, { activity: RUNNING, title });
      if (outcome.answer) {
        if ("code" in body) fill(this.#bench);
        this.lastCard.focus({ preventScroll: true });
      }
      (outcome.answer ? this.lastCard : this.#live).scrollIntoView({ block: "nearest" });
    });
  }
}
