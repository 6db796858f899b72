// An open analysis: its files and questions, and the work that is done in it.

import { asksBack, hasStopped, isSameValue } from "../answers/answer.js";
import { statusLine } from "../answers/attempt.js";
import { Turn } from "../answers/turn.js";
import * as composer from "../composer.js";
import { Files } from "../files/files.js";
import * as api from "../lib/api.js";
import { announce, fill, h, icon } from "../lib/dom.js";
import { Problem, notice, report, wasStopped } from "../lib/problems.js";
import { follow } from "../lib/scrolling.js";
import { count, excerpt } from "../lib/words.js";
import { confirmDeletion } from "./confirm.js";
import { RemoteAnalysis } from "./remote.js";

const SLOW_START = "Waiting for the model. The first time, it has to be downloaded and loaded";

export class Analysis {
  name = "";
  element = h("div.turns");
  /** Says how many answers are out of date, and how running them again goes. */
  banner = h("div.banner");
  files = new Files(this);
  #turns = new Set();
  #remote;
  #running = null;
  #isRerunWanted = false;
  #isBannerInUse = false;

  /** `onChange()` is called when what the page's frame shows may have changed. */
  constructor(id, { onChange, onDeleted }) {
    this.onChange = onChange;
    this.#remote = new RemoteAnalysis(id, { onNews: (state) => this.#show(state), onGone: () => this.#lose(onDeleted) });
  }

  get id() { return this.#remote.id; }
  get path() { return this.#remote.path; }
  get isBusy() { return this.#running !== null; }
  get isEmpty() { return !this.#turns.size && !this.files.names.length; }
  get answers() { return [...this.#turns].filter(({ number }) => number !== null).map(({ current }) => current); }
  get unanswered() { return [...this.#turns].findLast(({ number }) => number === null)?.question ?? ""; }
  get awaitsReply() { return asksBack(this.answers.at(-1) ?? {}); }
  get canRerun() { return this.files.names.length > 0 && this.answers.some(({ computed }) => computed); }

  pathOf({ id }) {
    return `${this.path}/answers/${id}`;
  }

  refresh() {
    return this.#remote.refresh();
  }

  change(job, signal) {
    return this.#remote.change(job, signal);
  }

  stop() {
    this.#running?.abort();
  }

  /** Start `job(signal)`, unless other work is going on. Returns whether it was started. */
  exclusively(job) {
    if (this.#running) {
      announce("Still working. Wait for that, or stop it with Escape.");
      return false;
    }
    const { signal } = (this.#running = new AbortController());
    this.onChange();
    job(signal).catch(report).finally(() => {
      this.#running = null;
      this.onChange();
      if (this.#isRerunWanted) this.rerunAll();
    });
    return true;
  }

  /** Ask in a new turn, or with `body.in_place_of` in the `given` one. */
  ask(body, given) {
    return this.exclusively(async (signal) => {
      const turn = given ?? this.#newTurn(body.question);
      const onRetry = () => {
        if (turn.number !== null) this.ask(body, turn);
        else if (this.ask({ ...body, in_place_of: undefined })) this.#discard(turn);
        composer.focus();
      };
      this.files.fold();
      this.onChange();
      const stopFollowing = given ? null : follow(turn.element);
      const { model = "" } = await api.aboutServer().catch(() => ({}));
      const work = (watcher) => this.#stream((path) => `${path}/ask`, body, watcher, signal);
      const excuse = /^local(:|$)/.test(model) && SLOW_START;
      const { answer, error } = await turn.watch(work, { activity: "Waiting for the model", excuse, title: "Program", onRetry });
      stopFollowing?.(turn.lastCard);
      if (answer && asksBack(answer)) composer.offerFocus(turn.element.querySelector(".reply input"));
      const wasRefused = !given && this.element.isConnected && ["invalid_request", "too_large"].includes(error?.type);
      const wasDeleted = error?.type === "not_found" && !this.id;
      if ((wasRefused || wasDeleted) && composer.giveBack(body.question)) {
        this.#discard(turn);
        report(error);
      }
    });
  }

  edit(answer, body, watcher, signal) {
    return this.#stream(() => `${this.pathOf(answer)}/edit`, body, watcher, signal);
  }

  restore(answer) {
    this.change(() => api.post(this.pathOf(answer), { current: true })).catch(report);
  }

  async removeTurn(turn) {
    if (turn.number !== null) {
      const consequence = `“${excerpt(turn.question, 200)}” and every version of its answer are deleted for good.`;
      if (!(await confirmDeletion("Remove this from the analysis?", consequence))) return;
      await this.change(() => api.remove(this.pathOf(turn.current))).catch(report);
    } else if (!this.isBusy) {
      this.#discard(turn);
    }
    composer.focus();
  }

  /** Run all that is out of date, as soon as other work allows. */
  async rerunAll() {
    await this.#remote.settled;
    this.#isRerunWanted = this.isBusy;
    if (!this.isBusy && this.#staleAnswers.length) this.rerun({}, this.banner);
  }

  /** Run answers again without the model, and say in `place` how that goes. */
  rerun(body, place) {
    this.exclusively(async (signal) => {
      const status = statusLine("Running again, without the model");
      const outcomes = [];
      let setback = null; // the first turn that got no new value
      const onAnswer = (answer) => {
        const turn = this.#turnOf(answer);
        outcomes.push(outcomeOf(answer, turn?.current));
        turn?.add(answer);
        if (answer.status !== "answered") setback ??= turn;
        status.say(`Running again, without the model: ${outcomes.length} done`);
      };
      const isAll = (this.#isBannerInUse = place === this.banner);
      fill(place, status.element);
      try {
        await this.#stream((path) => `${path}/rerun`, body, { onAnswer }, signal, "done");
        await this.#remote.settled;
        announce(tally(outcomes));
        if (isAll) this.#tell("info", tally(outcomes), this.#outcomeButtons(setback));
      } catch (error) {
        if (isAll) this.#showStaleness();
        if (!wasStopped(error)) place.append(notice(error));
      } finally {
        status.end();
        this.#isBannerInUse = false;
      }
    });
  }

  #stream(route, body, watcher, signal, last) {
    return this.change((path) => {
      this.files.requireRead();
      return api.stream(route(path), body, watcher, signal, last);
    }, signal);
  }

  #show({ name, files, answers }) {
    this.name = name;
    this.files.show(files);
    const byTurn = Map.groupBy(answers, ({ turn }) => turn);
    for (const turn of this.#turns) if (turn.number !== null && !byTurn.has(turn.number)) this.#discard(turn);
    for (const versions of byTurn.values()) (this.#turnOf(versions[0]) ?? this.#newTurn(versions[0].question)).show(versions);
    if (!this.#isBannerInUse) this.#showStaleness();
    this.onChange();
  }

  get #staleAnswers() {
    return this.answers.filter(({ out_of_date: why, computed }) => why && computed);
  }

  #showStaleness() {
    const { length } = this.#staleAnswers;
    if (length < 2) return void fill(this.banner); // a single answer has its own button
    this.#tell("clock", `${length} answers are out of date.`,
      h("button.primary", { type: "button", onclick: () => this.rerunAll() }, "Run all again"));
  }

  #outcomeButtons(setback) {
    const dismiss = () => {
      this.#showStaleness();
      composer.focus();
    };
    const reveal = () => {
      setback.lastCard.scrollIntoView({ block: "center" });
      setback.lastCard.focus({ preventScroll: true });
    };
    return [
      setback && h("button", { type: "button", onclick: reveal }, "Show why"),
      h("button.bare", { type: "button", onclick: dismiss }, "Dismiss"),
    ];
  }

  #tell(symbol, words, buttons) {
    fill(this.banner, h("div.row", h("p.remark", icon(symbol), h("span", words)), buttons));
  }

  // A temporary analysis expires. Its answers stay on the page, and its files are sent again.
  async #lose(onDeleted) {
    if ((await api.aboutServerNow()).workspace) {
      onDeleted(this);
      return new Problem("not_found", "This analysis has been deleted, or it is in another workspace.");
    }
    for (const turn of this.#turns) turn.number = null;
    this.files.sendAgain();
    return new Problem("expired", "It lay unused for too long, or the server was restarted. " +
      "The next question starts a new one, with the same files but without the earlier questions.");
  }

  #turnOf({ turn: number }) {
    return [...this.#turns].find((turn) => turn.number === number);
  }

  #newTurn(question) {
    const turn = new Turn(question, this);
    this.#turns.add(turn);
    this.element.append(turn.element);
    return turn;
  }

  #discard(turn) {
    turn.element.remove();
    this.#turns.delete(turn);
    this.onChange();
  }
}

function outcomeOf(answer, before) {
  if (answer.status !== "answered") return hasStopped(answer) ? "stopped" : "failed";
  return before && isSameValue(before, answer) ? "the same" : "changed";
}

function tally(outcomes) {
  const kinds = [...Map.groupBy(outcomes, (each) => each)].map(([kind, { length }]) => `${length} ${kind}`);
  return `Ran ${count(outcomes.length, "answer")} again${kinds.length ? `: ${kinds.join("; ")}` : ""}.`;
}
