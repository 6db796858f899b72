// An analysis as the server has it. The server takes one change at a time, so they wait in line here.

import * as api from "../lib/api.js";
import { tellOtherTabs } from "./tabs.js";

const [MOST_WAITS, WAIT_MS] = [20, 250];

export class RemoteAnalysis {
  #line = Promise.resolve();
  #revision = null;
  #onNews;
  #onGone;

  /**
   * Without an `id`, it is made at its first change. `onNews(analysis)` gets each new state.
   * If the server no longer has it, `onGone()` gives the problem to throw.
   */
  constructor(id, { onNews, onGone }) {
    this.id = id;
    this.#onNews = onNews;
    this.#onGone = onGone;
  }

  get path() {
    return `analyses/${encodeURIComponent(this.id)}`;
  }

  /** Run `job(path)` after the changes before it, and then fetch what came of it. */
  change(job, signal) {
    const done = this.#inLine(async () => {
      signal?.throwIfAborted();
      if (!this.id) this.#take(await api.post("analyses"));
      try {
        return await whenFree(() => job(this.path), signal);
      } catch (error) {
        if (error.type === "not_found") await this.#fetch();
        throw error;
      } finally {
        tellOtherTabs();
      }
    });
    this.refresh().catch(() => {}); // the change itself tells of an outage
    const stopped = new Promise((_, reject) => signal?.addEventListener("abort", () => reject(signal.reason)));
    return Promise.race([done, stopped]);
  }

  refresh() {
    // The pause lets the caller of a change draw its answer before the same one is fetched.
    return this.#inLine(() => pause(0).then(() => this.id && this.#fetch()));
  }

  /** Resolves when all that is now in line has ended. */
  get settled() {
    return this.#line;
  }

  #inLine(job) {
    const done = this.#line.then(job);
    this.#line = done.catch(() => {});
    return done;
  }

  async #fetch() {
    try {
      this.#take(await api.get(this.path));
    } catch (error) {
      if (error.type !== "not_found") throw error;
      this.id = this.#revision = null;
      throw await this.#onGone();
    }
  }

  #take(analysis) {
    const revision = `${analysis.revision} ${analysis.name}`;
    if (revision === this.#revision) return;
    [this.id, this.#revision] = [analysis.id, revision];
    this.#onNews(analysis);
  }
}

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Work that was just stopped takes the server a moment to wind up.
async function whenFree(job, signal) {
  for (let waits = 0; ; waits++) {
    try {
      return await job();
    } catch (error) {
      if (error.type !== "conflict" || waits === MOST_WAITS) throw error;
      await pause(WAIT_MS);
      signal?.throwIfAborted();
    }
  }
}
