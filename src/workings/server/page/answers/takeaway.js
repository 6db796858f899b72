// Copying a value or a table, and downloading a table.

import * as api from "../lib/api.js";
import { action, announce, fill, h } from "../lib/dom.js";
import { Problem, clicked } from "../lib/problems.js";

const STARTS_A_FORMULA = /^[=+\-@]/;

/** Buttons for the whole of the table at `path`, however few of its rows are shown. */
export function tableTools(path, query, name = "the table") {
  const saving = (format, label) => {
    const button = action("download", label, "", clicked(() => api.download(path, { ...query, format })));
    button.ariaLabel = `Download ${name} as ${label}`;
    return button;
  };
  const copy = copyButton(() => api.text(path, { ...query, format: "tsv" }));
  if (copy) copy.ariaLabel = `Copy ${name}`;
  return h("div.row.tools", copy, saving("csv", "CSV"), saving("xlsx", "Excel"));
}

/** A text that a spreadsheet would run gets an apostrophe, as it does in a table. */
export const copyValue = ({ text, exact }) =>
  copyButton(async () => (typeof exact === "string" && STARTS_A_FORMULA.test(text) && isNaN(text) ? `'${text}` : text));

function copyButton(getText) {
  return navigator.clipboard && action("copy", "Copy", "", clicked(async (button) => {
    // Given as a promise, since Safari allows writing only during the click itself.
    const content = getText().then((text) => new Blob([text], { type: "text/plain" }));
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": content })]).catch(async () => {
      await content;
      throw new Problem("clipboard", "The browser did not allow it. Download the table, or select the text.");
    });
    fill(button.lastChild, "Copied");
    announce("Copied");
    setTimeout(() => fill(button.lastChild, "Copy"), 2000);
  }));
}
