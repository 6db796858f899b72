// What an answer depends on: the other side of each finding, the way from the input, and the rows.

import * as api from "../lib/api.js";
import { fill, h, icon, scroller } from "../lib/dom.js";
import { clicked } from "../lib/problems.js";
import { count, grouped } from "../lib/words.js";
import { listing } from "./listing.js";
import { inline } from "./reply.js";
import { tableTools } from "./takeaway.js";
import { inGroups, table } from "./values.js";

export const HALF_WIDTH_CHARACTERS = 32;

/** `lines` holds the element of each finding's line. `onUse(index)`, if given, takes its other value. */
export function findings(answer, lines, onUse) {
  const items = answer.findings.map((found, index) => {
    const { line, message, advice, alternative } = found;
    const goToLine = () => {
      lines[index].closest("details")?.setAttribute("open", "");
      lines[index].focus();
    };
    const link = lines[index] && h("button.link", { type: "button", onclick: goToLine }, `Show line ${line}`);
    return h("li.remark.warn", icon("alert"),
      h("div",
        h("span", inline(message), " ", advice && `${advice} `, link),
        alternative && answer.shown && bothValues(answer, alternative, onUse && (() => onUse(index))),
      ));
  });
  return items.length > 0 && h("ul.findings", { "aria-label": "Findings" }, items);
}

function bothValues({ text, shown, editable }, other, onUse) {
  const isShort = [text, other.text].every((each) => each.length <= HALF_WIDTH_CHARACTERS && !each.includes("\n"));
  const isWide = `${text}\n${other.text}`.split("\n").some((line) => line.length > HALF_WIDTH_CHARACTERS);
  const side = (label, value) =>
    h("div", h("p.quiet", label),
      isShort ? h("p.amount", shown.grouped ? inGroups(value) : value) : scroller("div.text", label, value));
  const canUse = onUse && (other.program || other.options);
  return [
    h(isShort ? "div.both" : isWide ? "div.both.long.stacked" : "div.both.long", side("This answer", text), side("The other way", other.text),
      canUse && h("button", { type: "button", onclick: onUse }, "Use this instead")),
    other.program && h("details.other", h("summary", "The program that gives it"),
      h("div.program", listing(other.program, editable?.language ?? "python"))),
  ];
}

/** The lineage, which opens to the rows. Nothing if the answer was not audited. */
export function lineage({ lineage: steps, source_rows: rows, source_rows_unknown: unknown, shown }, path) {
  if (!steps.length && !unknown) return null;
  return h("div.lineage",
    steps.length > 0 && h("ol", { "aria-label": "From the data to the value" }, steps.map(step)),
    unknown && h("p.quiet", `The rows behind the value are not known. ${unknown}`),
    rows.map((each, place) => sourceRows(each, shown?.source_rows?.[place], `${path}/rows`)),
  );
}

const step = ({ description, rows_out: rows }, place, all) =>
  h("li", h("span", description),
    rows !== null && !(rows === 1 && place === all.length - 1) &&
      h("span.rows", grouped(rows), h("span.unseen", " rows")));

// An answer comes with the first few rows. The server finds the rest on request.
function sourceRows({ table: name, count: all }, preview, path) {
  const place = h("div");
  let fetched = [];
  const showMore = clicked(async () => {
    const next = await api.get(path, { table: name, format: "json", offset: fetched.length });
    const scrolled = place.querySelector(".grid")?.scrollTop;
    fetched = [...fetched, ...next.rows];
    draw({ ...next, rows: fetched });
    place.querySelector(".grid").focus({ preventScroll: true });
    place.querySelector(".grid").scrollTop = scrolled;
  });
  const draw = (shown) => fill(place, table({ ...shown, name: null, count: all }, `Rows of ${name}`, [
    shown.rows.length < all && h("button.link", { type: "button", onclick: showMore }, "Show more"),
    tableTools(path, { table: name }, `these rows of ${name}`),
  ]));
  const ontoggle = () => place.firstChild || draw(preview ?? { header: [], numeric: [], rows: [] });
  return h("details", { ontoggle }, h("summary", `${count(all, "row")} of ${name} behind this value`), place);
}
