// What went wrong, as the reader is told it.

import { h } from "./dom.js";
import { inline } from "../reply.js";

const TITLES = new Map(Object.entries({
  busy: "The server is busy",
  conflict: "The last question is still being answered",
  disconnected: "The connection to the server was lost",
  expired: "This conversation has expired",
  forbidden: "The server refused this page",
  invalid_request: "That could not be used",
  model_unavailable: "The model is unavailable",
  not_found: "This has expired",
  sandbox_unavailable: "The sandbox is unavailable",
  shutting_down: "The server is shutting down",
  too_large: "That is too large",
  unauthorized: "The server needs a token",
  unread: "A file has not been read",
}));

/** A failure that was foreseen. Its `type` is one of the server's, or of the page's own above. */
export class Problem extends Error {
  constructor(type, message) {
    super(message);
    this.type = type;
  }
}

export const wasStopped = (error) => error.name === "AbortError";

export function notice(error, ...actions) {
  if (!(error instanceof Problem)) console.error(error);
  return h("div.notice.bad", { role: "alert" },
    h("strong", TITLES.get(error.type) ?? "Something went wrong"),
    h("p", inline(error.message)),
    actions.some(Boolean) && h("div.row", actions),
  );
}
