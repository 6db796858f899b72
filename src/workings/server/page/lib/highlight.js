// Colouring code. It is only a help to the eye, so one pattern a language is enough.

import { h } from "./dom.js";

const MOST_COLOURED_CHARACTERS = 50_000;
// A string may be unfinished, since code is coloured while it is being written.
const QUOTED = /"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?/.source;

function grammar({ comment, string, keywords, flags = "" }) {
  const kinds = {
    comment,
    string,
    number: /\b\d[\d_]*(?:\.\d+)?(?:[eE][+-]?\d+)?/.source,
    keyword: `(?<!\\.)\\b(?:${keywords.trim().split(/\s+/).join("|")})\\b`,
  };
  const groups = Object.entries(kinds).map(([kind, pattern]) => `(?<${kind}>${pattern})`);
  return new RegExp(groups.join("|"), `g${flags}`);
}

const GRAMMARS = new Map(Object.entries({
  python: grammar({
    comment: "#.*",
    string: `(?:\\b[rbf]{1,2})?(?:"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|${QUOTED})`,
    keywords: `and as assert async await break class continue def del elif else except False finally
      for from global if import in is lambda None nonlocal not or pass raise return True try while
      with yield`,
  }),
  sql: grammar({
    comment: "--.*|/\\*[^]*?(?:\\*/|$)",
    string: `'[^']*'?|"[^"\\n]*"?`,
    keywords: `all and as asc between by case cast create cross desc distinct else end except exists
      false filter from full group having in inner intersect is join left like limit not null offset
      on or order outer over partition qualify right select table then true union using when where
      with`,
    flags: "i",
  }),
  javascript: grammar({
    comment: "//.*|/\\*[^]*?(?:\\*/|$)",
    string: `\`(?:\\\\.|[^\`\\\\])*\`?|${QUOTED}`,
    keywords: `async await break case catch class const continue default do else false finally for
      function if in let new null of return switch throw true try typeof undefined var while yield`,
  }),
  bash: grammar({
    comment: "(?<!\\S)#.*",
    string: QUOTED,
    keywords: "case do done elif else esac fi for function if in local then until while",
  }),
}));

/** The code's lines, each a list of strings and coloured spans. */
export function colouredLines(code, language) {
  const lines = [[]];
  for (const [text, kind] of tokens(code, GRAMMARS.get(language))) {
    text.split("\n").forEach((piece, place) => {
      if (place) lines.push([]);
      if (piece) lines.at(-1).push(kind ? h(`span.${kind}`, piece) : piece);
    });
  }
  return lines;
}

function* tokens(code, pattern) {
  let done = 0;
  if (pattern && code.length <= MOST_COLOURED_CHARACTERS) {
    for (const found of code.matchAll(pattern)) {
      yield [code.slice(done, found.index)];
      yield [found[0], Object.keys(found.groups).find((kind) => found.groups[kind])];
      done = found.index + found[0].length;
    }
  }
  yield [code.slice(done)];
}
