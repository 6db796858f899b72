// One file: sending it, and showing how it was read.

import * as api from "./lib/api.js";
import { announce, fill, h, icon } from "./lib/dom.js";
import { ReadingOptions } from "./options.js";
import { Problem, notice, wasStopped } from "./lib/problems.js";
import { table } from "./values.js";
import { count, grouped, size } from "./lib/words.js";

const PREVIEW_ROWS = 6;

function warning(content) {
  return h("p.remark.warn", icon("alert"), h("span", h("span.unseen", "Warning: "), content));
}

function documentReading({ name, summary, warnings, start }, isOneOfSeveral) {
  return [
    isOneOfSeveral && h("p", h("strong", name), `: ${summary}`),
    warnings.map((text) => warning(text)),
    h("p.quiet", "A document: its text is for the model to read. It starts:"),
    h("blockquote.start", { dir: "auto" }, start),
  ];
}

export class Upload {
  /** Resolves, when the latest sending ends, to the server's id, or to null if it failed. */
  sent;
  hasFailed = false;
  #original;
  #file;
  #id = null;
  #sending = null;
  #summary = h("span");
  #body = h("div.reading");
  #details;
  #options;

  constructor(file, name, { onChange, onRemove }) {
    this.#file = name === file.name ? file : new File([file], name);
    this.#original = file.name;
    this.name = name;
    this.#options = new ReadingOptions(() => {
      this.#details.firstChild.focus({ preventScroll: true }); // the button may be about to go
      this.send();
      onChange();
    });
    const heading = h("summary", h("span", h("strong.name", name), this.#summary));
    this.#details = h("details", { open: true }, heading, this.#body);
    const remove = { type: "button", "aria-label": `Remove ${name}`, onclick: onRemove };
    this.element = h("article.file", this.#details, h("button.bare.remove", remove, icon("close")));
    this.send();
  }

  send() {
    this.release();
    this.#sending = new AbortController();
    this.sent = this.#send(this.#sending.signal);
  }

  release() {
    this.#sending?.abort();
    if (this.#id) api.release("uploads", this.#id);
    this.#id = null;
  }

  fold() {
    if (this.#id) this.#details.open = false;
  }

  async #send(signal) {
    this.hasFailed = false;
    fill(this.#summary, h("span.status", "Reading…"));
    try {
      await this.#check();
      const read = await api.upload(this.#file, this.#options.chosen(), signal);
      this.#id = read.id;
      this.#show(read);
      return read.id;
    } catch (error) {
      if (!wasStopped(error)) this.#showFailure(error);
      return null;
    }
  }

  // Either fault would otherwise look like a lost connection.
  async #check() {
    const most = (await api.aboutServer()).max_body_mb * 2 ** 20;
    if (this.#file.size > most) {
      throw new Problem("too_large", `It has ${size(this.#file.size)}, and this server takes up to ${size(most)}.`);
    }
    await this.#file.slice(0, 1).arrayBuffer().catch(() => {
      throw new Problem("unread", "It is a folder, or it has changed since it was added. Add the file again.");
    });
  }

  #show({ kind, bytes, tables, documents, warnings }) {
    const parts = [[tables, "table"], [documents, "document"]].filter(([found]) => found.length);
    const whole = parts.map(([found, noun]) => count(found.length, noun)).join(" and ");
    const [only, ...others] = [...tables, ...documents];
    const isSeveral = others.length > 0 || kind === "archive";
    const summary = only && !isSeveral ? only.summary : whole || `A ${kind === "archive" ? "zip" : kind} of ${size(bytes)}`;
    fill(this.#summary, summary);
    fill(this.#body,
      this.name !== this.#original && warning(`There is another ${this.#original}, so this one is called ${this.name}. If it is meant to replace that one, remove the other.`),
      warnings.map((text) => warning(text)),
      tables.map((each) => this.#reading(each, isSeveral)),
      documents.map((each) => documentReading(each, isSeveral)),
      kind === "file" && h("p.quiet", "It is not read as a table. The program gets it as it is."),
      kind === "database" && h("p.quiet", "The program can query it, and cannot change it."),
      (tables.length > 0 || warnings.length > 0) && this.#options.element,
    );
    announce(`${this.name}: ${summary}`);
  }

  #reading({ name, summary, notes, warnings, rows, columns, first_rows }, isOneOfSeveral) {
    const shown = columns.slice(0, first_rows[0]?.length);
    const linked = (text) => this.#options.linked(text);
    const others = notes.filter((text) => !warnings.includes(text));
    return [
      isOneOfSeveral && h("p", h("strong", name), `: ${summary}`),
      warnings.map((text) => warning(linked(text))),
      table({
        header: shown.map((column) => column.name),
        details: shown.map(({ kind, missing }) => (missing ? `${kind}, ${grouped(missing)} missing` : kind)),
        numeric: shown.map(({ kind }) => ["integer", "decimal"].includes(kind)),
        rows: first_rows.slice(0, PREVIEW_ROWS),
        count: rows,
      }, `The first rows of ${name}`),
      columns.length > shown.length && h("p.quiet", `The first ${shown.length} of ${count(columns.length, "column")}.`),
      others.length > 0 && h("details", { open: !isOneOfSeveral },
        h("summary", "How it was read"), h("ul.notes", others.map((text) => h("li", linked(text))))),
    ];
  }

  #showFailure(error) {
    this.hasFailed = true;
    this.#details.open = true;
    if (error.type !== "invalid_request") {
      const retry = h("button", { type: "button", onclick: () => this.send() }, "Try again");
      fill(this.#summary, "Not read");
      fill(this.#body, notice(error, !["too_large", "unread"].includes(error.type) && retry));
      return;
    }
    const answers = this.#options.answersTo(error.message);
    fill(this.#summary, answers.length ? "Waiting for your choice" : "Not read");
    fill(this.#body,
      h(`div.notice.${answers.length ? "warn" : "bad"}`, { role: "alert" },
        h("strong", answers.length ? "This file can be read in more than one way" : "This file could not be read"),
        h("p", this.#options.linked(error.message)),
        answers.length > 0 && h("div.row", answers),
      ),
      this.#options.element,
    );
  }
}
