// The workspace's own terms, and the answers that were approved.

import { listing } from "../answers/listing.js";
import * as api from "../lib/api.js";
import { action, announce, byId, fill, h, icon } from "../lib/dom.js";
import { Problem, clicked, report } from "../lib/problems.js";
import { tellOtherTabs } from "./tabs.js";

const [dialog, termList, approvedList, textField] = ["definitions", "terms", "approved", "definitions-text"].map(byId);
const answerOf = new WeakMap(); // the answer behind each Approve button
let known = { terms: [], approved: [] };
let opened = null; // the definitions as they were when the form was filled
let approved = []; // those in the form

// A follow-up is approved together with the earlier programs that it needs.
const entryFor = ({ question, program }) =>
  known.approved.find((each) => each.question.startsWith(question.trim()) && each.program.trim().endsWith(program.trim()));

export async function loadDefinitions() {
  take(await api.get("definitions"));
}

export function markApproved() {
  document.querySelectorAll("button.approve").forEach(mark);
}

/** A button that approves an answer, and takes that back. */
export function approveButton(answer, path) {
  const button = action("check", "Approve", "", clicked(async () => {
    const entry = entryFor(answer);
    take(await (entry ? api.post("definitions", { withdraw: entry.question }) : api.post(`${path}/approve`)));
    tellOtherTabs();
    announce(entry ? "No longer approved." : "Approved. The model will be shown it for questions like this one.");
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
  const isApproved = Boolean(entryFor(answerOf.get(button)));
  button.ariaPressed = String(isApproved);
  button.ariaLabel = isApproved ? "Approved" : "Approve";
  fill(button.lastChild, button.ariaLabel);
}

/** A request for each thing that was changed in the form, so that another tab's work is kept. */
function changes() {
  if (textField.value !== opened.text.replaceAll("\r\n", "\n")) return [{ text: textField.value, revision: opened.revision }];
  const terms = typedTerms();
  const isTyped = (name) => terms.some((each) => each.name.toLowerCase() === name.toLowerCase());
  const isNew = ({ name, meaning }) => !opened.terms.some((each) => each.name === name && each.meaning === meaning);
  return [
    ...terms.filter(isNew).map(({ name, meaning }) => ({ term: name, meaning })),
    ...opened.terms.filter(({ name }) => !isTyped(name)).map(({ name }) => ({ term: name, meaning: null })),
    ...opened.approved.filter((each) => !approved.includes(each)).map(({ question }) => ({ withdraw: question })),
  ];
}

async function save() {
  const names = typedTerms().map(({ name }) => name.toLowerCase());
  const twice = names.find((name, place) => names.indexOf(name) !== place);
  if (twice) throw new Problem("invalid_request", `The term “${twice}” is there twice. Keep one.`);
  for (const change of changes()) take(await api.post("definitions", change));
  tellOtherTabs();
}

function termRow({ name = "", meaning = "" } = {}) {
  const onclick = () => {
    row.remove();
    byId("add-term").focus();
  };
  const row = h("li",
    h("input", { "aria-label": "Term", placeholder: "A term", value: name, autocomplete: "off" }),
    h("textarea", { "aria-label": "Meaning", placeholder: "What it means", rows: 2 }),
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
  if (!opened || !changes().length) {
    await loadDefinitions();
    fillForm();
    showAsText(false);
  }
  fill(dialog.querySelector(".trouble"));
  dialog.showModal();
}));

function fillForm() {
  opened = known;
  ({ approved } = known);
  fill(termList, known.terms.length ? known.terms.map(termRow) : termRow());
  fill(approvedList, approved.map(approvedRow));
  textField.value = known.text;
}

function showAsText(isText) {
  [byId("as-fields").hidden, byId("as-text").hidden, byId("edit-as-text").hidden] = [isText, !isText, isText];
}

// What was typed in the fields is saved first, so that the text has it.
byId("edit-as-text").addEventListener("click", clicked(async () => {
  await save();
  fillForm();
  showAsText(true);
  textField.focus();
}));

function close() {
  opened = null;
  dialog.close();
}

byId("add-term").addEventListener("click", () => termList.appendChild(termRow()).firstChild.focus());
byId("cancel-definitions").addEventListener("click", close);
dialog.querySelector("form").addEventListener("submit", (event) => {
  event.preventDefault();
  save().then(() => {
    close();
    announce("The definitions are saved.");
  }, report);
});
