// The options that settle how a file is read, as a form and inside the server's messages.

import { h } from "../lib/dom.js";

// `flag` is what the server's messages call an option. `split` parts a field into several values.
const OPTIONS = [
  { name: "date_order", label: "Date order", choices: { dmy: "Day first", mdy: "Month first", ymd: "Year first" } },
  { name: "decimal", label: "Decimal mark", choices: { point: "Point: 1,234.5", comma: "Comma: 1.234,5" } },
  { name: "separator", label: "Separator", choices: { comma: "Comma", semicolon: "Semicolon", tab: "Tab", pipe: "Pipe", space: "Space" } },
  { name: "header", label: "Header line", example: "3, 3-4 or 0" },
  { name: "last_row", label: "Last row", example: "A line number" },
  { name: "keep_totals", label: "Rows of totals", unset: "Set aside", choices: { true: "Keep" } },
  { name: "sheet", label: "Sheet", example: "Name or number" },
  { name: "block", label: "Table on the sheet", example: "Its number, from 1" },
  { name: "keep_rows", label: "Rows to keep", example: "5, 9-11" },
  { name: "skip_rows", label: "Rows to skip", example: "5, 9-11" },
  { name: "encoding", label: "Encoding", example: "utf-8, cp1252" },
  { name: "missing", label: "Missing values", example: "n/a, unknown", split: "," },
  { name: "types", label: "Column types", example: "zip=text", split: /(?<==\s*\w+\s*),/, flag: "--type" },
].map((option) => ({ flag: `--${option.name.replace("_", "-")}`, ...option }));

const MENTION = new RegExp(`(${OPTIONS.map(({ flag }) => flag).join("|")})\\b(?: \\(\\w+= in Python\\))?`);
const byFlag = (flag) => OPTIONS.find((option) => option.flag === flag);

export class ReadingOptions {
  #form;
  #onChange;

  /** `onChange(reading)` is called to have the file read in another way. */
  constructor(onChange) {
    const onsubmit = (event) => {
      event.preventDefault();
      onChange(this.#chosen());
    };
    this.#onChange = onChange;
    this.#form = h("form.options", { onsubmit }, OPTIONS.map(field), h("button", "Read again"));
    this.element = h("details", h("summary", "Reading options"), this.#form);
  }

  show(reading) {
    for (const { name } of OPTIONS) {
      const control = this.#form.elements[name];
      const text = reading[name] === false ? "" : [reading[name] ?? []].flat().join(", ");
      if (control.options && ![...control.options].some(({ value }) => value === text)) control.add(new Option(text, text));
      control.value = text;
    }
  }

  /** A message, with each option that it names turned into a way to that option's field. */
  linked(message) {
    return message.replaceAll("give --", "set --").split(MENTION).map((piece, place) => {
      if (place % 2 === 0) return piece;
      const { name, label } = byFlag(piece);
      const onclick = (event) => {
        event.preventDefault();
        this.element.open = true;
        this.#form.elements[name].focus();
      };
      return h("a", { href: "#", onclick }, label);
    });
  }

  /** A button for each reading, where a message asks which of a few is right. */
  answersTo(message) {
    const option = byFlag(message.split(MENTION).at(-2));
    if (!["date_order", "decimal"].includes(option?.name)) return [];
    const all = Object.entries(option.choices);
    const named = all.filter(([value]) => message.includes(`(${value})`));
    return (named.length ? named : all).map(([value, label]) => {
      const onclick = () => {
        this.#form.elements[option.name].value = value;
        this.#onChange(this.#chosen());
      };
      return h("button", { type: "button", onclick }, label);
    });
  }

  #chosen() {
    const chosen = OPTIONS.map(({ name, split }) => {
      const value = this.#form.elements[name].value.trim();
      return [name, split ? value.split(split).map((each) => each.trim()).filter(Boolean) : value];
    });
    return Object.fromEntries(chosen.filter(([, value]) => value.length));
  }
}

function field({ name, label, choices, example, unset = "Detect" }) {
  const choice = ([value, words]) => h("option", { value }, words);
  const control = choices
    ? h("select", { name }, [["", unset], ...Object.entries(choices)].map(choice))
    : h("input", { name, placeholder: example, autocomplete: "off", autocapitalize: "off" });
  return h("label", h("span", label), control);
}
