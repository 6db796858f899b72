// The workspace's own terms, and the answers that were approved.

import { listing } from "../answers/listing.js";
import * as api from "../lib/api.js";
import { action, announce, byId, fill, h, icon } from "../lib/dom.js";
import { clicked, report } from "../lib/problems.js";
import { tellOtherTabs } from "./tabs.js";

const [dialog, termList, approvedList] = ["definitions", "terms", "approved"].map(byId);
const answerOf = new WeakMap(); // the answer behind each Approve button
let known = { terms: [], approved: [] };
let opened = null; // the definitions as they were when the form was filled
let approved = []; // those in the form

const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const without = (items, unwanted) => items.filter((item) => !unwanted.some((each) => isSame(each, item)));
const entriesFor = ({ question, program, editable }) => known.approved.filter((each) =>
  each.question.trim() === question.trim() && [program, editable.code].some((code) => code.trim() === each.program.trim()));

export async function loadDefinitions() {
  take(await api.get("definitions"));
}

export function markApproved() {
  document.querySelectorAll("button.approve").forEach(mark);
}

/** A button that approves an answer, and takes that back. */
export function approveButton(answer, path) {
  const button = action("check", "Approve", "", clicked(async () => {
    const entries = entriesFor(answer);
    if (entries.length) await save({ terms: [], approved: entries }, { terms: [], approved: [] });
    else take(await api.post(`${path}/approve`));
    tellOtherTabs();
    announce(entries.length ? "No longer approved." : "Approved. The model will be shown it for questions like this one.");
  }));
  button.classList.add("approve");
  button.title = "Show the model this program for questions like this one";
  answerOf.set(button, answer);
  mark(button);
  return button;
}

function take(definitions) {
  known = definitions;
  markApproved();
}

function mark(button) {
  const isApproved = entriesFor(answerOf.get(button)).length > 0;
  button.ariaPressed = String(isApproved);
  button.ariaLabel = isApproved ? "Approved" : "Approve";
  fill(button.lastChild, button.ariaLabel);
}

// Only what differs between `before` and `after` is changed, so that another tab's work is kept.
async function save(before, after) {
  const latest = await api.get("definitions");
  const merged = (key) => {
    if (isSame(latest[key], before[key])) return after[key];
    const [gone, added] = [without(before[key], after[key]), without(after[key], before[key])];
    const isRedefined = ({ name }) => name && added.some((each) => each.name === name);
    return [...without(latest[key], gone).filter((each) => !isRedefined(each)), ...added];
  };
  take(await api.post("definitions", { revision: latest.revision, terms: merged("terms"), approved: merged("approved") }));
  tellOtherTabs();
}

function termRow({ name = "", meaning = "" } = {}) {
  const onclick = () => {
    row.remove();
    byId("add-term").focus();
  };
  const row = h("li",
    h("input", { "aria-label": "Term", placeholder: "net revenue", value: name, autocomplete: "off" }),
    h("textarea", { "aria-label": "Meaning", placeholder: "Paid invoices, less refunds and before tax", rows: 2 }),
    h("button.bare", { type: "button", "aria-label": "Remove this term", onclick }, icon("close")));
  row.children[1].value = meaning;
  return row;
}

function approvedRow(entry) {
  const onclick = () => {
    approved = approved.filter((each) => each !== entry);
    row.remove();
    byId("add-term").focus();
  };
  const row = h("li",
    h("details", h("summary", entry.question), h("div.program", listing(entry.program, entry.language))),
    h("button.bare", { type: "button", "aria-label": "Remove this approved answer", onclick }, icon("close")));
  return row;
}

const typedTerms = () =>
  [...termList.children]
    .map(({ children: [name, meaning] }) => ({ name: name.value.trim(), meaning: meaning.value.trim() }))
    .filter(({ name, meaning }) => name || meaning);

// Escape keeps what was typed for the next opening. Only Cancel and Save end the edit.
byId("open-definitions").addEventListener("click", clicked(async () => {
  const hasDraft = opened && !(isSame(typedTerms(), opened.terms) && isSame(approved, opened.approved));
  if (!hasDraft) {
    await loadDefinitions();
    opened = known;
    ({ approved } = known);
    fill(termList, known.terms.length ? known.terms.map(termRow) : termRow());
    fill(approvedList, approved.map(approvedRow));
  }
  fill(dialog.querySelector(".trouble"));
  dialog.showModal();
}));

function close() {
  opened = null;
  dialog.close();
}

byId("add-term").addEventListener("click", () => termList.appendChild(termRow()).firstChild.focus());
byId("cancel-definitions").addEventListener("click", close);
dialog.querySelector("form").addEventListener("submit", (event) => {
  event.preventDefault();
  save(opened, { terms: typedTerms(), approved }).then(() => {
    close();
    announce("The definitions are saved.");
  }, report);
});
