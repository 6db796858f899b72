// The stored analyses: listing, searching, renaming and deleting them.

import * as api from "../lib/api.js";
import { announce, byId, fill, h, icon } from "../lib/dom.js";
import { report } from "../lib/problems.js";
import { count, grouped, when } from "../lib/words.js";
import { confirmDeletion } from "./confirm.js";
import { tellOtherTabs } from "./tabs.js";

const [PAGE, MOST_RECENT] = [50, 4];
const [dialog, search, list, more] = ["library", "search", "analyses", "more-analyses"].map(byId);
let latest = 0; // the number of the last search, since replies may come out of order
let listeners;

const pathOf = (id) => `analyses/${encodeURIComponent(id)}`;

/** `onRenamed(id, name)`, `beforeDeleting(id)` and `onDeleted(id)` are told of what is done here. */
export function listen(given) {
  listeners = given;
  byId("open-library").addEventListener("click", () => {
    fill(dialog.querySelector(".trouble"));
    search.value = "";
    dialog.showModal();
    showList();
  });
  byId("close-library").addEventListener("click", () => dialog.close());
  dialog.addEventListener("click", ({ target }) => (target === dialog || target.closest("a")) && dialog.close());
  addEventListener("hashchange", () => dialog.close());
  search.addEventListener("input", () => showList());
  dialog.addEventListener("keydown", moveAmongLinks);
  more.addEventListener("click", () => showList(list.children.length));
}

export async function rename(id, name) {
  await api.post(pathOf(id), { name });
  tellOtherTabs();
  listeners.onRenamed(id, name);
  announce(`Renamed to ${name}.`);
}

export async function showRecent() {
  const { analyses } = await api.get("analyses", { limit: MOST_RECENT });
  fill(byId("recent"), analyses.length > 0 && [
    h("h3.quiet", "Go on with"), h("ul.analyses", analyses.map((each) => h("li", link(each))))]);
}

async function showList(offset = 0) {
  const number = ++latest;
  try {
    const { analyses, total } = await api.get("analyses", { search: search.value.trim() || null, limit: PAGE, offset });
    if (number !== latest) return;
    const rows = analyses.map(row);
    fill(list, offset > 0 && [...list.children], rows);
    if (offset) rows[0]?.firstChild.focus();
    more.hidden = list.children.length >= total;
    const none = search.value.trim() ? "No analysis has those words." : "None yet. Ask a question or add a file, and it is kept here.";
    fill(byId("found"), total ? `${grouped(total)} ${total === 1 ? "analysis" : "analyses"}` : none);
  } catch (error) {
    report(error);
  }
}

function link({ id, name, updated, questions, file_names: files }) {
  return h("a", { href: `#${id}`, "aria-current": location.hash === `#${id}` && "page" },
    h("strong", name), h("span.quiet", [when(updated), count(questions, "question"), ...files].join(" · ")));
}

function row(summary) {
  const tool = (verb, symbol, onclick) =>
    h("button.bare", { type: "button", title: verb, "aria-label": `${verb} ${summary.name}`, onclick }, icon(symbol));
  const item = h("li", link(summary),
    tool("Rename", "edit", () => startRenaming(item, summary)),
    tool("Delete", "trash", () => remove(summary).catch(report)));
  return item;
}

function startRenaming(item, summary) {
  const field = h("input", { "aria-label": "New name", value: summary.name, maxlength: 200, required: true });
  const finish = (name) => {
    const done = row({ ...summary, name });
    item.replaceWith(done);
    done.firstChild.focus();
  };
  const onsubmit = (event) => {
    event.preventDefault();
    const name = field.value.trim() || summary.name;
    rename(summary.id, name).then(() => finish(name), report);
  };
  const onkeydown = (event) => {
    if (event.key !== "Escape") return;
    event.preventDefault();
    finish(summary.name);
  };
  fill(item, h("form.reply", { onsubmit, onkeydown }, field, h("button.primary", "Save")));
  field.focus();
  field.select();
}

async function remove({ id, name }) {
  if (!(await confirmDeletion(`Delete “${name}”?`, "Its questions, its answers and its copies of your files are deleted for good."))) return;
  await listeners.beforeDeleting(id);
  await api.remove(pathOf(id));
  tellOtherTabs();
  listeners.onDeleted(id);
  await showList();
  search.focus();
  announce(`Deleted ${name}.`);
}

function moveAmongLinks(event) {
  const stops = [search, ...list.querySelectorAll("a")];
  const [place, step] = [stops.indexOf(event.target), { ArrowDown: 1, ArrowUp: -1 }[event.key]];
  if (place < 0 || !step) return;
  event.preventDefault();
  stops[place + step]?.focus();
}
