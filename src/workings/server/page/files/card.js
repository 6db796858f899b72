// One file: sending it, having it read in another way, and showing the outcome.

import * as api from "../lib/api.js";
import { announce, fill, h, icon } from "../lib/dom.js";
import { Problem, notice, wasStopped } from "../lib/problems.js";
import { size } from "../lib/words.js";
import { ReadingOptions } from "./options.js";
import { readingOf, summaryOf, warning } from "./reading.js";

export class FileCard {
  /** What the server says of it, once it is in the analysis. */
  file = null;
  hasFailed = false;
  #analysis;
  #local = null; // the browser's file, if it was added in this tab
  #replaces;
  #onRead;
  #removed = new AbortController();
  #name = h("strong.name");
  #summary = h("span");
  #trouble = h("div");
  #body = h("div.reading");
  #options = new ReadingOptions((reading) => this.read(reading));
  #details = h("details", { open: true }, h("summary", h("span", this.#name, this.#summary)), this.#trouble, this.#body);
  #buttons;

  constructor(analysis, { onRead, onReplace, onRemove }) {
    this.#analysis = analysis;
    this.#onRead = onRead;
    this.#buttons = Object.entries({ Replace: ["swap", onReplace], Remove: ["close", onRemove] }).map(
      ([title, [symbol, act]]) => h("button.bare", { type: "button", title, onclick: () => act(this) }, icon(symbol)));
    this.element = h("article.file", this.#details, h("div.corner", this.#buttons));
  }

  /** `replaces` is a file's id, or "match" to have the server find the one that this follows. */
  send(local, { name, replaces }) {
    [this.#local, this.#replaces] = [local, replaces];
    this.#setName(name);
    this.read({});
  }

  /** After the server has lost it. Returns false if this tab doesn't have the file. */
  sendAgain() {
    if (!this.#local) return false;
    const reading = this.file?.reading ?? {};
    [this.file, this.#replaces] = [null, null];
    this.read(reading);
    return true;
  }

  async read(reading) {
    const { signal } = this.#removed;
    this.hasFailed = false;
    fill(this.#summary, h("span.status", "Reading…"));
    if (!("assumption" in reading)) this.#options.show(reading);
    await this.#analysis.change(async (path) => {
      try {
        signal.throwIfAborted();
        this.show(await (this.file ? api.post(`${path}/files/${this.file.id}`, reading) : this.#upload(path, reading)));
        announce(`${this.name}: ${summaryOf(this.file)}`);
      } catch (error) {
        if (wasStopped(error)) return;
        throw error;
      }
    }).then(() => this.#onRead(this), (error) => this.#showFailure(error, reading));
  }

  /** Whether it is next month's file, for which the answers are to be run again. */
  get isSuccessor() {
    return this.#replaces === "match";
  }

  /** Say what became of it when it was sent to replace another. */
  tell(words) {
    this.#body.prepend(h("p.remark", icon("swap"), h("span", words)));
  }

  settle() {
    this.#replaces = null;
  }

  discard() {
    this.#removed.abort();
    this.element.remove();
  }

  fold() {
    if (this.file && !this.hasFailed) this.#details.open = false;
  }

  show(file) {
    const focused = this.#details.contains(document.activeElement) && document.activeElement;
    const scrolled = [...this.#body.querySelectorAll(".grid")].map(({ scrollLeft }) => scrollLeft);
    this.file = file;
    this.#setName(file.name);
    this.#options.show(file.reading);
    const path = `${this.#analysis.path}/files/${file.id}`;
    const original = this.#local?.name ?? file.name;
    fill(this.#summary, summaryOf(file));
    fill(this.#trouble);
    fill(this.#body,
      original !== file.name && warning(`There is another ${original}, so this one is called ${file.name}. If it is meant to take that one’s place, remove it, and press Replace on the other.`),
      readingOf(file, { path, options: this.#options, onRead: (reading) => this.read(reading) }),
    );
    this.#body.querySelectorAll(".grid").forEach((grid, place) => grid.scrollTo(scrolled[place] ?? 0, 0));
    if (!focused) return;
    const twin = [...this.#body.querySelectorAll("select")].find(({ ariaLabel }) => ariaLabel && ariaLabel === focused.ariaLabel);
    (focused.isConnected ? focused : twin ?? this.#details.firstChild).focus({ preventScroll: true });
  }

  #setName(name) {
    this.name = name;
    fill(this.#name, name);
    for (const button of this.#buttons) button.ariaLabel = `${button.title} ${name}`;
    this.#buttons[0].hidden = !this.file;
  }

  // A file that is too large, or that can't be opened, would otherwise look like a lost connection.
  async #upload(path, reading) {
    const file = this.#local;
    const most = (await api.aboutServer()).max_body_mb * 2 ** 20;
    if (file.size > most) throw new Problem("too_large", `It has ${size(file.size)}, and this server takes up to ${size(most)}.`);
    await file.slice(0, 1).arrayBuffer().catch(() => {
      throw new Problem("unread", "It is a folder, or it has changed since it was added. Add the file again.");
    });
    return api.upload(`${path}/files`, { ...reading, replaces: this.#replaces, file: new File([file], this.name) }, this.#removed.signal);
  }

  // A file that was read before stays in the analysis as it was.
  #showFailure(error, reading) {
    this.hasFailed = true;
    this.#details.open = true;
    const isInvalid = error.type === "invalid_request";
    const answers = isInvalid ? this.#options.answersTo(error.message) : [];
    if (this.file) {
      this.show(this.file);
      if (!("assumption" in reading)) this.#options.show(reading);
    } else {
      fill(this.#summary, answers.length ? "Waiting for your choice" : "Not read");
      fill(this.#body, isInvalid && this.#options.element);
    }
    const title = answers.length ? "This file can be read in more than one way"
      : this.file ? "It can’t be read that way, so it stays as it was" : "This file could not be read";
    const retry = h("button", { type: "button", onclick: () => this.read(reading) }, "Try again");
    fill(this.#trouble, h("div.reading", !isInvalid
      ? notice(error, !["too_large", "unread"].includes(error.type) && retry)
      : h(`div.notice.${answers.length ? "warn" : "bad"}`, { role: "alert" },
        h("strong", title), h("p", this.#options.linked(error.message)), answers.length > 0 && h("div.row", answers))));
    this.#trouble.scrollIntoView({ block: "nearest" });
  }
}
