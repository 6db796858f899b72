// One piece of the server's work, from its first step to its answer or its failure.

import { announce, fill, h, icon } from "../lib/dom.js";
import { notice, wasStopped } from "../lib/problems.js";
import { Steps } from "./steps.js";

const [CLOCK_SECONDS, EXCUSE_SECONDS] = [3, 15];

/**
 * Draw `work(watcher)` into `place` as it goes on. Resolves to the `answer` with its drawn
 * `workings` and the `lines` of its findings, or to the `error`, which stays shown in `place`.
 * `onRetry`, if given, is offered after a failure or a stop, and `excuse` during a long first wait.
 */
export async function attempt(place, work, { activity, excuse, title, onRetry }) {
  const status = statusLine(activity, excuse);
  const steps = new Steps(title, status.say);
  fill(place, steps.element, status.element);
  try {
    const answer = await work(steps);
    return { answer, workings: steps.element, lines: steps.conclude(answer) };
  } catch (error) {
    const retry = onRetry && h("button", { type: "button", onclick: onRetry }, "Try again");
    if (wasStopped(error)) {
      place.append(h("div.row", h("p.remark", icon("stop"), h("span", "Stopped.")), retry));
      announce("Stopped.");
    } else {
      place.append(notice(error, retry));
    }
    return { error };
  } finally {
    status.end();
  }
}

export function statusLine(activity, excuse) {
  const [words, clock] = [h("span", `${activity}…`), h("span", { "aria-hidden": "true" })];
  const element = h("p.status", words, clock);
  const started = performance.now();
  const ticking = setInterval(() => {
    const seconds = Math.round((performance.now() - started) / 1000);
    if (seconds >= CLOCK_SECONDS) fill(clock, `${seconds} s`);
    if (seconds >= EXCUSE_SECONDS && excuse) say(excuse);
  }, 1000);
  const say = (text) => {
    excuse = null;
    fill(words, `${text}…`);
  };
  announce(activity);
  const end = () => {
    clearInterval(ticking);
    element.remove();
  };
  return { element, say, end };
}
