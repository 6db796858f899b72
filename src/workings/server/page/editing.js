// Editing an answer's program and running it again. Each question keeps its latest edit.

import * as api from "./lib/api.js";
import { attempt } from "./attempt.js";
import { fill, h, icon } from "./lib/dom.js";
import { editor } from "./listing.js";
import { languageName } from "./program.js";

const TITLES = { program: "Your edit", answer: "New answer" };

/** `exclusively(job)` runs `job(signal)` unless other work is going on. */
export function editing(exclusively) {
  const [bench, result] = [h("div.steps"), h("div.steps")];
  let opener = null;

  function open(answer) {
    opener = document.activeElement;
    if (!bench.firstChild) fill(bench, form(answer));
    const area = bench.querySelector("textarea");
    area.focus({ preventScroll: true });
    bench.scrollIntoView({ block: "nearest" });
    result.hidden = true;
  }

  function close() {
    fill(bench);
    result.hidden = false;
    opener?.focus();
  }

  function form({ record, editable: { code, language } }) {
    const { element, area } = editor(code, language);
    const submit = () => exclusively((signal) => run(record, area.value, signal));
    const onkeydown = (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit();
    };
    return h("section.program", { onkeydown },
      h("header.row", h("h3", "Edit the program"), h("span.quiet", languageName(language))),
      element,
      h("footer.row",
        h("p.quiet", "No model is asked, and follow-ups won’t see this edit."),
        h("button.bare.push", { type: "button", onclick: close }, "Cancel"),
        h("button.primary", { type: "button", onclick: submit, title: "Ctrl+Enter", "aria-keyshortcuts": "Control+Enter" },
          icon("run"), "Run"),
      ),
    );
  }

  // The editor stays until there is an answer, so that an outage loses nothing that was typed.
  async function run(record, code, signal) {
    result.hidden = false;
    const work = (watcher) => api.runEdit(record, code, watcher, signal);
    const options = { activity: "The program is running", titles: TITLES, onEdit: open };
    if (await attempt(result, work, options)) {
      fill(bench);
      result.tabIndex = -1;
      result.focus({ preventScroll: true });
    }
    result.scrollIntoView({ block: "nearest" });
  }

  return { elements: [bench, result], open };
}
