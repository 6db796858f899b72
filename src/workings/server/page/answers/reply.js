// A model's reply, whole or half written, as words and blocks of code.

import { h } from "../lib/dom.js";
import { listing } from "./listing.js";

const FENCED = /^[ \t]*```[ \t]*(\w*).*\n?([^]*?)(?:```[ \t]*$|(?![^]))/gm;
const EMPHASIS = /(`[^`\n]+`|(?<![\w)])\*\*(?=\S)[^*\n]+(?<=\S)\*\*(?![\w(]))/;
const LANGUAGES = new Map(Object.entries({ "": "python", py: "python", js: "javascript", sh: "bash" }));

/** The reply's parts in order, each with its `text`, its `element` and whether it `isCode`. */
export function replyParts(reply) {
  const parts = [];
  const addWords = (text) => text.trim() && parts.push({ text, element: prose(text), isCode: false });
  let done = 0;
  for (const found of reply.matchAll(FENCED)) {
    addWords(reply.slice(done, found.index));
    const [tag, text] = [found[1].toLowerCase(), found[2].trimEnd()];
    const element = h("div.program", listing(text, LANGUAGES.get(tag) ?? tag));
    parts.push({ text, element, isCode: true });
    done = found.index + found[0].length;
  }
  addWords(reply.slice(done));
  return parts;
}

const prose = (text) => h("p.words", inline(text.trim().replace(/\n{3,}/g, "\n\n")));

/** Text with its `code` and **bold** set off. No other Markdown is followed: no link, no image. */
export function inline(text) {
  return text.split(EMPHASIS).map((piece, place) => {
    if (place % 2 === 0) return piece;
    return piece[0] === "`" ? h("code", piece.slice(1, -1)) : h("strong", piece.slice(2, -2));
  });
}
