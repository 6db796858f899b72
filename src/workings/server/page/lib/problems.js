// What went wrong, as the reader is told it.

import { byId, fill, h } from "./dom.js";
import { inline } from "../answers/reply.js";

const TITLES = new Map(Object.entries({
  busy: "The server is busy",
  clipboard: "Not copied",
  conflict: "Other work is going on",
  disconnected: "The connection to the server was lost",
  expired: "This conversation has expired",
  forbidden: "The server refused this page",
  invalid_request: "That could not be used",
  model_unavailable: "The model is unavailable",
  no_space: "The server’s disk is full",
  not_found: "That is no longer there",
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

/** Tell of a failure that has no place of its own, above the question box or in the open dialog. */
export function report(error, ...actions) {
  if (wasStopped(error)) return;
  const place = document.querySelector("dialog[open] .trouble") ?? byId("trouble");
  const dismiss = h("button", { type: "button", onclick: () => fill(place) }, "Dismiss");
  fill(place, notice(error, ...actions, dismiss)).scrollIntoView({ block: "nearest" });
}

/** A button's handler, which ignores clicks while `job` runs and reports its failure. */
export const clicked = (job) => async ({ currentTarget: button }) => {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  try {
    await job(button);
  } catch (error) {
    report(error);
  } finally {
    button.ariaBusy = null;
  }
};
