// The form in which an answer's program is edited.

import { h, icon } from "../lib/dom.js";
import { editor } from "./listing.js";
import { languageName } from "./program.js";

export function editingForm({ code, language }, { onRun, onCancel }) {
  const { element, area } = editor(code, language);
  const run = () => onRun(area.value);
  const onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
  };
  return h("section.program", { onkeydown },
    h("header.row", h("h3", "Edit the program"), h("span.quiet", languageName(language))),
    element,
    h("footer.row",
      h("p.quiet", "No model is asked. Follow-ups build on your edit."),
      h("button.bare.push", { type: "button", onclick: onCancel }, "Cancel"),
      h("button.primary", { type: "button", onclick: run, title: "Ctrl+Enter", "aria-keyshortcuts": "Control+Enter" },
        icon("run"), "Run"),
    ),
  );
}
