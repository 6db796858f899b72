// The files that an analysis is about.

import * as api from "../lib/api.js";
import { byId, h } from "../lib/dom.js";
import { Problem, report } from "../lib/problems.js";
import { listed } from "../lib/words.js";
import { FileCard } from "./card.js";
import { pickFiles } from "./picking.js";

export class Files {
  element = h("section.files", { "aria-label": "Files" });
  #cards = new Set();
  #analysis;

  constructor(analysis) {
    this.#analysis = analysis;
  }

  get names() {
    return [...this.#cards].map(({ name }) => name);
  }

  /** `replaces` is a file's id, or "match" for next month's files. */
  add(files, replaces) {
    for (const file of files) {
      // Two months' exports often have one name. Only a file that could not be read gives way.
      for (const card of this.#cards) if (card.name === file.name && card.hasFailed && !card.file) this.#discard(card);
      const card = this.#newCard();
      card.send(file, { name: replaces ? file.name : this.#freeName(file.name), replaces });
      this.#analysis.onChange();
      card.element.scrollIntoView({ block: "nearest" });
    }
  }

  /** Show the server's list, and keep the files that it has not taken yet. */
  show(files) {
    const known = new Map([...this.#cards].filter(({ file }) => file).map((card) => [card.file.id, card]));
    for (const [id, card] of known) {
      if (files.some((file) => file.id === id)) continue;
      const successor = [...known.values()].find(({ file }) => file.replaces === id);
      if (successor) {
        card.element.after(successor.element);
        successor.tell(`It took the place of ${card.name === successor.name ? "the earlier file" : card.name}.`);
      }
      this.#discard(card);
    }
    for (const file of files) if (!known.has(file.id)) this.#newCard().show(file);
  }

  /** Make room for the conversation, unless the files lie beside it. */
  fold() {
    if (getComputedStyle(this.element).position === "sticky") return;
    for (const card of this.#cards) card.fold();
  }

  sendAgain() {
    for (const card of this.#cards) if (card.file && !card.sendAgain()) this.#discard(card);
  }

  /** A question is never asked with one of its files left out. */
  requireRead() {
    const unread = [...this.#cards].filter(({ file, hasFailed }) => !file && hasFailed).map(({ name }) => name);
    if (unread.length) throw new Problem("unread", `Settle how to read ${listed(unread)}, or remove it. Then try again.`);
  }

  #freeName(wanted) {
    let name = wanted;
    for (let number = 2; this.names.includes(name); number++) name = wanted.replace(/(\.[^.]*)?$/, `_${number}$1`);
    return name;
  }

  #newCard() {
    const card = new FileCard(this.#analysis, {
      onRead: () => this.#rerunIfReady(),
      onReplace: ({ file }) => pickFiles((files) => this.add(files, file.id), { multiple: false }),
      onRemove: () => this.#remove(card),
    });
    this.#cards.add(card);
    this.element.append(card.element);
    return card;
  }

  // Answers are run on next month's files only when all of those are in.
  #rerunIfReady() {
    const successors = [...this.#cards].filter(({ isSuccessor }) => isSuccessor);
    if (!successors.length || successors.some(({ file }) => !file)) return;
    for (const card of successors) {
      card.settle();
      if (!card.file.replaces) card.tell("It is like none of the other files, so it was added. To have it take the place of one, remove it and press Replace on that one.");
    }
    this.#analysis.rerunAll();
  }

  async #remove(card) {
    byId("attach").focus({ preventScroll: true });
    try {
      if (card.file) await this.#analysis.change((path) => api.remove(`${path}/files/${card.file.id}`));
      this.#discard(card);
      this.#analysis.onChange();
    } catch (error) {
      report(error);
    }
  }

  #discard(card) {
    card.discard();
    this.#cards.delete(card);
  }
}
