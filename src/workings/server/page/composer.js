// The box that takes a question.

import { byId } from "./lib/dom.js";
import { withStorage } from "./lib/storage.js";

const DRAFT = "workings.draft";
const [form, question] = ["composer", "question"].map(byId);
// A phone's keyboard has no Shift+Enter, and covers half the page when a field takes the focus.
const touch = matchMedia("(pointer: coarse)");

/** `onAsk` returns whether it took the question. */
export function listen({ onAsk, onStop }) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const text = question.value.trim();
    if (!text) question.focus();
    else if (onAsk(text, { explain: byId("explain").checked })) write("");
  });
  question.addEventListener("input", fit);
  question.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || touch.matches) return;
    event.preventDefault();
    form.requestSubmit();
  });
  byId("examples").addEventListener("click", ({ target }) => {
    if (!target.matches("button")) return;
    write(target.textContent);
    question.focus();
  });
  // Stop takes the place of Ask, so it gets the second click of a double click.
  byId("stop").addEventListener("click", ({ detail: clicks }) => clicks > 1 || onStop());
  addEventListener("keydown", (event) => {
    const closesSomething = event.defaultPrevented || document.querySelector("dialog[open], :popover-open");
    if (event.key === "Escape" && !event.isComposing && !closesSomething) onStop();
  });
}

export function showBusy(isBusy) {
  const hadFocus = [byId("ask"), byId("stop")].includes(document.activeElement);
  byId("ask").hidden = isBusy;
  byId("stop").hidden = !isBusy;
  if (hadFocus) focus();
}

export function invite(words) {
  question.placeholder = words;
}

export function focus() {
  if (!touch.matches) question.focus({ preventScroll: true });
}

/** Move the focus to a field, unless the user is busy elsewhere. */
export function offerFocus(field) {
  const isIdle = [document.body, question, byId("stop")].includes(document.activeElement) && !question.value;
  if (isIdle && !touch.matches) field?.focus({ preventScroll: true });
}

/** Put a question back, to be mended. Returns false if something else has been typed since. */
export function giveBack(text) {
  if (question.value.trim()) return false;
  write(text);
  focus();
  return true;
}

/** Keep what is typed, or else the question that is `unanswered`, for after a reload. */
export function keepDraft(unanswered) {
  withStorage((storage) => storage.setItem(DRAFT, question.value || unanswered));
}

export function restoreDraft() {
  if (!question.value) write(withStorage((storage) => storage.getItem(DRAFT)) ?? "");
  withStorage((storage) => storage.removeItem(DRAFT));
}

function write(text) {
  question.value = text;
  fit();
}

function fit() {
  question.style.height = "auto";
  question.style.height = question.value ? `${question.scrollHeight}px` : "";
}
