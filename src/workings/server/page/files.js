// The files that questions are about.

import { byId } from "./dom.js";
import { Problem } from "./problems.js";
import { Upload } from "./upload.js";

export class Files {
  /** Goes up whenever a file is added, removed or read in another way. */
  edition = 0;
  #uploads = new Map(); // by name: a file takes the place of an earlier one of its name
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
      const onRemove = () => {
        this.#remove(file.name);
        this.#onChange();
        byId("attach").focus();
      };
      this.#remove(file.name);
      const upload = new Upload(file, { onChange: this.#onChange, onRemove });
      this.#uploads.set(file.name, upload);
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

  #remove(name) {
    this.#uploads.get(name)?.release();
    this.#uploads.get(name)?.element.remove();
    this.#uploads.delete(name);
  }
}
