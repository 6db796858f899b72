// Tables, figures and files. Values are only ever the server's text, so every digit survives.

import { FIGURE, figure } from "../figure.js";
import { h, icon, save, scroller } from "../lib/dom.js";
import { count, grouped, size } from "../lib/words.js";

const PICTURES = ["image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml"];
const LONGEST_UNWRAPPED_CELL = 40;

/** A number with its digits in groups. CSS draws the commas, so a copied number has none. */
export function inGroups(text) {
  const found = /^(-?\d{4,24})(\.\d+)?$/.exec(text);
  if (!found) return text;
  const [first, ...groups] = found[1].split(/(?<=\d)(?=(?:\d{3})+$)/);
  return [first, ...groups.map((digits) => h("span.thousands", digits)), found[2] ?? ""];
}

/** A table with its first `rows` of `count`. `details` go beneath the columns' names, and `tools` beneath all. */
export function table({ name, header, numeric, rows, count: all, details = [], grouped: groups = [] }, label, tools) {
  const head = (title, column) =>
    h(numeric[column] ? "th.figures" : "th", { scope: "col" }, title,
      details[column] && h("small", details[column]));
  const cell = (text, column) =>
    h(text.length > LONGEST_UNWRAPPED_CELL ? "td.wordy" : numeric[column] ? "td.figures" : "td",
      groups[column] ? inGroups(text) : text);
  return h("div.table",
    name && h("p", h("strong", name)),
    scroller("div.grid", name ?? label,
      h("table",
        h("thead", h("tr", header.map(head))),
        h("tbody", rows.map((row) => h("tr", row.map(cell)))),
      ),
    ),
    h("div.row.beneath",
      all > rows.length && h("p.quiet", `The first ${grouped(rows.length)} of ${count(all, "row")}.`),
      all === 0 && h("p.quiet", "There are no rows."),
      tools,
    ),
  );
}

/** A value that is not a table: as a large figure if it is short. */
export function valueText(text, { isGrouped, isLong } = {}) {
  if (!text.trim()) return h("p.quiet", "The value is empty text.");
  if (isLong || text.length > 160 || text.includes("\n")) return scroller("div.text", "The answer’s value", text);
  return h(text.length > 24 ? "p.figure.longer" : "p.figure", isGrouped ? inGroups(text) : text);
}

/** What a program made. Inside `<img>`, even an SVG can run and load nothing. */
export function artifact({ name, media_type, data }) {
  if (media_type === FIGURE) return figure({ name, data });
  const bytes = Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0));
  const button = h("button.bare", { type: "button", onclick: () => save(bytes, name) },
    icon("download"), h("span.unseen", "Download "), `${name}, ${size(bytes.length)}`);
  const picture = PICTURES.includes(media_type) &&
    h("img", { src: `data:${media_type};base64,${data}`, alt: `${name}, drawn by the program` });
  return h("div.chart", picture, button);
}
