// The server's chat behind the questions on the page, and its files.

import * as api from "./lib/api.js";
import { Problem } from "./lib/problems.js";

const MOST_WAITS = 20;
const WAIT_MS = 250;
const DECLINED = ["unanswerable", "needs_clarification"];

export class Conversation {
  #files;
  #chat = null; // its id, the edition of the files that it was made with, and whether it has answered

  constructor(files) {
    this.#files = files;
  }

  /** Whether the next question will be read in the light of earlier ones. */
  get remembers() {
    return Boolean(this.#chat?.hasAnswered) && this.#chat.edition === this.#files.edition;
  }

  /** Whether the model has just asked the user something. */
  get awaitsReply() {
    return this.remembers && this.#chat.awaitsReply;
  }

  async ask(body, watcher, signal) {
    if (!(await api.aboutServer()).chats) {
      watcher.linesSpanCells = true;
      return this.#withUploads((uploads) => api.ask({ ...body, uploads }, watcher, signal), signal);
    }
    const { edition } = this.#files;
    if (this.#chat?.edition !== edition) { // a chat keeps the files that it started with
      this.end();
      const { id } = await this.#withUploads((uploads) => api.startChat(uploads, signal), signal);
      this.#chat = { id, edition, hasAnswered: false };
    }
    const chat = this.#chat;
    try {
      const answer = await askWhenFree(chat.id, body, watcher, signal);
      chat.hasAnswered ||= answer.status === "answered" || DECLINED.includes(answer.failure);
      chat.awaitsReply = answer.failure === "needs_clarification";
      return answer;
    } catch (error) {
      if (error.type !== "not_found") throw error;
      this.#chat = null;
      throw new Problem("expired", "It lay unused for too long, or the server was restarted. " +
        "Trying again starts a new one, with the same files but without the earlier questions.");
    }
  }

  end() {
    if (this.#chat) api.release("chats", this.#chat.id);
    this.#chat = null;
  }

  // The page still holds the files, so their expiry on the server need trouble nobody.
  async #withUploads(use, signal) {
    try {
      return await use(await this.#files.uploadIds(signal));
    } catch (error) {
      if (error.type !== "not_found") throw error;
      this.#files.sendAgain();
      return use(await this.#files.uploadIds(signal));
    }
  }
}

// A question that was just stopped takes the server a moment to wind up.
async function askWhenFree(id, body, watcher, signal) {
  for (let waits = 0; ; waits++) {
    try {
      return await api.askInChat(id, body, watcher, signal);
    } catch (error) {
      if (error.type !== "conflict" || waits === MOST_WAITS) throw error;
      await new Promise((resolve) => setTimeout(resolve, WAIT_MS));
    }
  }
}
