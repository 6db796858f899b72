// What an answer depends on: what was tried, the way from the input, and the rows behind it.

import { h } from "./lib/dom.js";
import { table } from "./values.js";
import { count, grouped } from "./lib/words.js";

/** The lineage, which opens to the first of the rows. Nothing if the answer was not audited. */
export function lineage({ lineage: steps, source_rows: rows, source_rows_unknown: unknown, shown }) {
  if (!steps.length && !unknown) return null;
  const previews = shown?.source_rows ?? [];
  return h("div.lineage",
    steps.length > 0 && h("ol", { "aria-label": "From the data to the value" }, steps.map(step)),
    unknown && h("p.quiet", `The rows behind the value are not known. ${unknown}`),
    rows.map((each, n) =>
      h("details",
        h("summary", `${count(each.count, "row")} of ${each.table} behind this value`),
        previews[n] && table({ ...previews[n], count: each.count }, `Rows of ${each.table}`),
      )),
  );
}

const step = ({ description, rows_out: rows }, place, all) =>
  h("li", h("span", description),
    rows !== null && !(rows === 1 && place === all.length - 1) &&
      h("span.rows", grouped(rows), h("span.unseen", " rows")));

/** The changed program that gives a finding's other value. */
export function otherProgram({ alternative }) {
  return alternative?.program &&
    h("details.other", h("summary", "The program that gives it"), h("pre", h("code", alternative.program)));
}
