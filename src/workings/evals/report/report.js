// Lists the problems. All that came from a log is set as text, never as markup.
"use strict";

const PAGE = 25;
const byId = (id) => document.getElementById(id);
const names = JSON.parse(byId("names").textContent);
const filters = byId("filters").elements;
const problems = groupByProblem(JSON.parse(byId("rows").textContent));
let matching = [];

function groupByProblem(rows) {
  const rank = (row) => names.strategies.indexOf(row.strategy);
  rows.sort((a, b) => a.index - b.index || rank(a) - rank(b) || a.attempt - b.attempt);
  return [...Map.groupBy(rows, (row) => row.index).values()];
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

const isFailure = (trial) => trial.outcome !== "right" && trial.outcome !== "skipped";

function matches(trial, trials) {
  const { outcome, strategy, confidence, search } = filters;
  if (strategy.value && trial.strategy !== strategy.value) return false;
  if (confidence.value && trial.confidence !== confidence.value) return false;
  const words = search.value.trim().toLowerCase();
  if (words) {
    const texts = [trial.id, trial.topic, trial.question, ...(trial.steps ?? []).map(([, text]) => text)];
    if (!texts.join("\n").toLowerCase().includes(words)) return false;
  }
  if (outcome.value === "failures") return isFailure(trial);
  if (outcome.value === "split") return trials.some(isFailure) && trials.some((t) => t.outcome === "right");
  return !outcome.value || trial.outcome === outcome.value;
}

function chips(trials) {
  return [...Map.groupBy(trials, (trial) => trial.strategy)].map(([strategy, own]) => {
    const right = own.filter((trial) => trial.outcome === "right").length;
    const outcome = own.length === 1 ? own[0].outcome : 2 * right > own.length ? "right" : "wrong";
    const mark = own.length > 1 ? `${right}/${own.length}` : { right: "✓", skipped: "–" }[outcome] ?? "✗";
    const chip = element("span", `chip ${outcome}`, `${strategy} ${mark}`);
    chip.title = own.map((trial) => names.outcomes[trial.outcome]).join(", ");
    return chip;
  });
}

function trialCard(trial) {
  const facts = [
    trial.attempt && `attempt ${trial.attempt + 1}`,
    trial.confidence,
    trial.tokens && `${trial.tokens} tokens`,
    trial.seconds && `${trial.seconds} s`,
  ];
  const chip = element("span", `chip ${trial.outcome}`, names.outcomes[trial.outcome]);
  return element(
    "article", "trial",
    element("h3", "", trial.strategy, chip, element("small", "", facts.filter(Boolean).join(" · "))),
    trial.value && element("p", "", "Answer: ", element("b", "", trial.value)),
    element("p", "hint", [trial.reason, ...(trial.evidence ?? [])].join(" ")),
    ...(trial.steps ?? []).flatMap(([kind, text]) => [element("h4", "", kind), element("pre", kind, text)]),
  );
}

function problemBody(trials) {
  const { id, topic, question, context, choices = [], gold, data, reference } = trials[0];
  const options = choices.map((choice, n) => `(${String.fromCharCode(65 + n)}) ${choice}`);
  return element(
    "div", "body",
    (id || topic) && element("p", "hint", [id, topic].filter(Boolean).join(" · ")),
    data && element("p", "hint", `Data: ${data}`),
    context && element("pre", "", context),
    reference && element("pre", "", reference),
    element("p", "", [question, ...options].join("\n")),
    element("p", "", "Right answer: ", element("b", "", gold)),
    element("div", "trials", ...trials.map(trialCard)),
  );
}

function problemRow(trials) {
  const { index, question } = trials[0];
  const head = [element("small", "", `#${index}`), element("span", "gist", question), ...chips(trials)];
  const row = element("details", "problem", element("summary", "", ...head));
  row.addEventListener("toggle", () => row.append(problemBody(trials)), { once: true });
  return row;
}

function showMore(count) {
  const list = byId("list");
  const shown = list.childElementCount;
  list.append(...matching.slice(shown, shown + count).map(problemRow));
  byId("more").hidden = list.childElementCount >= matching.length;
}

function refresh() {
  matching = problems.filter((trials) => trials.some((trial) => matches(trial, trials)));
  const [some, all] = [matching, problems].map((each) => each.length.toLocaleString("en"));
  byId("count").textContent = `${some} of ${all} problems`;
  byId("list").replaceChildren();
  showMore(PAGE);
}

byId("filters").addEventListener("input", refresh);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", () => showMore(4 * PAGE));
for (const link of document.querySelectorAll("[data-outcome]")) {
  link.addEventListener("click", () => {
    byId("filters").reset();
    filters.strategy.value = link.dataset.strategy;
    filters.outcome.value = link.dataset.outcome;
    refresh();
    byId("problems").scrollIntoView();
  });
}
refresh();
