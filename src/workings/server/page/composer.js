// The box that takes a question, and the ways of handing over a file.

import { byId } from "./lib/dom.js";

const [form, question, picker] = ["composer", "question", "picker"].map(byId);
// A phone's keyboard has no Shift+Enter, and covers half the page when a field takes the focus.
const touch = matchMedia("(pointer: coarse)");

/** `onAsk` returns whether it took the question. */
export function listen({ onAsk, onStop, onFiles }) {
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
  byId("stop").addEventListener("click", onStop);
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !event.isComposing && !event.defaultPrevented) onStop();
  });
  listenForFiles(onFiles);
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

function write(text) {
  question.value = text;
  fit();
}

function fit() {
  question.style.height = "auto";
  question.style.height = question.value ? `${question.scrollHeight}px` : "";
}

function listenForFiles(onFiles) {
  byId("attach").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    onFiles([...picker.files]);
    picker.value = ""; // so that the same file can be picked again
  });
  let depth = 0; // a drag enters and leaves each element that it crosses
  const changes = { dragenter: () => depth + 1, dragover: () => depth, dragleave: () => depth - 1, drop: () => 0 };
  for (const [name, change] of Object.entries(changes)) {
    addEventListener(name, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      depth = Math.max(0, change());
      byId("drop").hidden = depth === 0;
      if (name === "drop") onFiles([...event.dataTransfer.files]);
    });
  }
}
