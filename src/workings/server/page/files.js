// The files that questions are about.

import { byId } from "./lib/dom.js";
import { Problem } from "./lib/problems.js";
import { Upload } from "./upload.js";

export class Files {
  /** Goes up whenever a file is added, removed or read in another way. */
  edition = 0;
  #uploads = new Map(); // by the name under which each is sent
  #onChange;

  constructor(onChange) {
    this.#onChange = () => {
      this.edition++;
      onChange();
    };
  }

  get names() {
    return [...this.#uploads.keys()];
  }

  add(files) {
    for (const file of files) {
      // Two months' exports often have one name. Only a file that could not be read gives way.
      if (this.#uploads.get(file.name)?.hasFailed) this.#remove(file.name);
      const name = this.#freeName(file.name);
      const onRemove = () => {
        this.#remove(name);
        this.#onChange();
        byId("attach").focus();
      };
      const upload = new Upload(file, name, { onChange: this.#onChange, onRemove });
      this.#uploads.set(name, upload);
      byId("files").append(upload.element);
      this.#onChange();
      upload.element.scrollIntoView({ block: "nearest" });
    }
  }

  clear() {
    for (const name of this.names) this.#remove(name);
  }

  /** Make room for the conversation, unless the files lie beside it. */
  fold() {
    if (getComputedStyle(byId("files")).position === "sticky") return;
    for (const upload of this.#uploads.values()) upload.fold();
  }

  sendAgain() {
    for (const upload of this.#uploads.values()) upload.send();
  }

  /** Waits for those on their way. A question is never asked with one of its files left out. */
  async uploadIds(signal) {
    signal.throwIfAborted();
    const stopped = new Promise((resolve) => signal.addEventListener("abort", resolve));
    const { names } = this;
    const ids = await Promise.race([Promise.all([...this.#uploads.values()].map(({ sent }) => sent)), stopped]);
    signal.throwIfAborted();
    const unread = names.filter((_, place) => !ids[place]);
    if (unread.length) {
      throw new Problem("unread", `Settle how to read ${unread.join(" and ")}, or remove it. Then try again.`);
    }
    return ids;
  }

  #freeName(wanted) {
    let name = wanted;
    for (let number = 2; this.#uploads.has(name); number++) name = wanted.replace(/(\.[^.]*)?$/, `_${number}$1`);
    return name;
  }

  #remove(name) {
    this.#uploads.get(name)?.release();
    this.#uploads.get(name)?.element.remove();
    this.#uploads.delete(name);
  }
}
