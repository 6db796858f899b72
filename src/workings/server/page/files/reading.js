// How a file was read: its tables, the reader's assumptions, its documents, or a database's tables.

import { tableTools } from "../answers/takeaway.js";
import { table } from "../answers/values.js";
import { folded, h, icon } from "../lib/dom.js";
import { count, grouped, size } from "../lib/words.js";

const PREVIEW_ROWS = 6;
const TYPES = ["text", "integer", "decimal", "date"];

export const warning = (content) =>
  h("p.remark.warn", icon("alert"), h("span", h("span.unseen", "Warning: "), content));

const isSeveral = ({ kind, tables, documents }) => tables.length + documents.length > 1 || kind === "archive";

export function summaryOf(file) {
  const { kind, bytes, tables, documents, database } = file;
  if (database) return `A database with ${count(database.tables.length, "table")}`;
  const [only] = [...tables, ...documents];
  if (only && !isSeveral(file)) return only.summary;
  const parts = [[tables, "table"], [documents, "document"]].filter(([found]) => found.length);
  return parts.map(([found, noun]) => count(found.length, noun)).join(" and ") ||
    `A ${kind === "archive" ? "zip" : kind} of ${size(bytes)}`;
}

/** `path` is the file's route, and `onRead(reading)` has it read in another way. */
export function readingOf(file, { path, options, onRead }) {
  const { kind, tables, documents, warnings, database } = file;
  const shared = { file, path, options, onRead, isNamed: isSeveral(file) };
  return [
    warnings.map((text) => warning(text)),
    tables.map((each) => tableReading(each, shared)),
    documents.map((each) => documentReading(each, shared)),
    database?.tables.map(databaseTable),
    kind === "file" && h("p.quiet", "It is not read as a table. The program gets it as it is."),
    kind === "database" && h("p.quiet", "The program can query it, and cannot change it."),
    kind !== "database" && (tables.length > 0 || warnings.length > 0) && options.element,
  ];
}

function tableReading(read, { file, path, options, onRead, isNamed }) {
  const { name, summary, notes, warnings, rows, columns, first_rows, assumptions = [] } = read;
  const shown = columns.slice(0, first_rows[0]?.length);
  const isAssumed = (note) => assumptions.some(({ message }) => note.startsWith(message));
  const others = notes.filter((note) => !warnings.includes(note) && !isAssumed(note));
  const assumed = (each) => [each.message, " ", otherWay(each, () => onRead({ table: name, assumption: assumptions.indexOf(each) }))];
  const [open, settled] = [false, true].map((wanted) => assumptions.filter((each) => each.settled === wanted));
  const isWarned = ({ message }) => warnings.some((text) => text.startsWith(message));
  const setType = (column, type) => {
    const kept = (file.reading.types ?? []).filter((pair) => pair.slice(0, pair.lastIndexOf("=")) !== column);
    onRead({ ...file.reading, types: type ? [...kept, `${column}=${type}`] : kept });
  };
  const isChosen = ({ name: column, kind }) => file.reading.types?.includes(`${column}=${kind}`);
  return [
    isNamed && h("p", h("strong", name), `: ${summary}`),
    !isNamed && !file.name.startsWith(`${name}.`) && h("p.quiet", "Programs call it ", h("code", name), "."),
    warnings.filter((text) => !isAssumed(text)).map((text) => warning(options.linked(text))),
    open.map((each) => (isWarned(each) ? warning(assumed(each)) : h("p.remark", icon("info"), h("span", assumed(each))))),
    table({
      header: shown.map((column) => column.name),
      details: shown.map((column) => [
        typeList(column, isChosen(column), (type) => setType(column.name, type)),
        column.missing > 0 && h("span", `${grouped(column.missing)} missing`),
      ]),
      numeric: shown.map(({ kind }) => ["integer", "decimal"].includes(kind)),
      rows: first_rows.slice(0, PREVIEW_ROWS),
      count: rows,
    }, `The first rows of ${name}`, tableTools(`${path}/table`, { name }, name)),
    columns.length > shown.length && h("p.quiet", `The first ${shown.length} of ${count(columns.length, "column")}.`),
    others.length + settled.length > 0 && h("details", { open: !isNamed }, h("summary", "How it was read"),
      h("ul.notes", settled.map((each) => h("li", assumed(each))), others.map((text) => h("li", options.linked(text))))),
  ];
}

function otherWay({ otherwise }, onclick) {
  const words = otherwise.replace(/,$/, "").replace(/^Read /, "").replace(/^./, (letter) => letter.toLowerCase());
  return h("button.link", { type: "button", onclick }, `Read it ${words}`);
}

function typeList({ name, kind }, isChosen, onChoose) {
  const onchange = ({ target }) => onChoose(target.value);
  return h("select", { "aria-label": `Type of ${name}`, onchange },
    [...new Set([...TYPES, kind])].map((type) =>
      h("option", { value: type, selected: type === kind, disabled: !TYPES.includes(type) }, type)),
    isChosen && h("option", { value: "" }, "detect"));
}

function documentReading({ name, summary, warnings, start }, { isNamed }) {
  return [
    isNamed && h("p", h("strong", name), `: ${summary}`),
    warnings.map((text) => warning(text)),
    h("p.quiet", "A document: its text is for the model to read. It starts:"),
    h("blockquote.start", { dir: "auto" }, start),
  ];
}

function databaseTable({ name, rows, columns }) {
  const sizes = [rows !== null && count(rows, "row"), count(columns.length, "column")].filter(Boolean).join(", ");
  return folded("details", [h("strong", name), h("span.quiet", sizes)],
    () => h("ul.columns", columns.map((column) => h("li", column.name, " ", h("span.quiet", column.type?.toLowerCase())))));
}
