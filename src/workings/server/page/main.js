// Puts the page together, and shows the analysis that the address names.

import * as composer from "./composer.js";
import { listenForDrops, pickFiles } from "./files/picking.js";
import * as api from "./lib/api.js";
import { arrange, byId, fill, h } from "./lib/dom.js";
import { clicked, notice, report } from "./lib/problems.js";
import { Analysis } from "./workspace/analysis.js";
import { loadDefinitions, markApproved } from "./workspace/definitions.js";
import * as library from "./workspace/library.js";
import { whenChangedElsewhere } from "./workspace/tabs.js";

const [main, sheet, nameField] = ["main", "sheet", "name"].map(byId);
// Each analysis that this tab has shown, so that work and edits go on while another is looked at.
const visited = new Set();
let analysis = null;
let isStored = false; // whether the server has a workspace

const find = (id) => [...visited].find((each) => each.id === id);
const ignore = () => {};

function newAnalysis(id = null) {
  return new Analysis(id, { onChange: drawFrame, onDeleted: forget });
}

function show(next) {
  analysis?.files.element.remove();
  analysis = next;
  visited.add(next);
  main.prepend(next.files.element);
  arrange(byId("turns"), next.element);
  arrange(byId("banner"), next.banner);
  fill(byId("trouble"));
  sheet.ariaBusy = null;
  markApproved();
  drawFrame();
  scrollTo(0, 0);
  if (isStored && !next.id) library.showRecent().catch(ignore);
}

async function followAddress() {
  const id = (isStored && location.hash.slice(1)) || null;
  if (id !== analysis.id) show((id && find(id)) || newAnalysis(id));
  if (!id || analysis.isBusy) return;
  const opening = analysis;
  sheet.ariaBusy = "true";
  await opening.refresh().catch(report);
  if (opening !== analysis) return;
  sheet.ariaBusy = null;
  opening.files.fold();
  composer.focus();
}

function forget(gone) {
  visited.delete(gone);
  if (gone !== analysis) return;
  history.replaceState(null, "", location.pathname);
  show(newAnalysis());
}

function startAfresh() {
  if (isStored) {
    if (location.hash) history.pushState(null, "", location.pathname);
  } else {
    analysis.stop();
    visited.delete(analysis);
    if (analysis.id) api.remove(analysis.path).catch(ignore); // if that fails, it expires by itself
  }
  show(newAnalysis());
  composer.focus();
}

function drawFrame() {
  const { id, name, answers, files: { names: [first, ...others] } } = analysis;
  const opening = first ? `Ask about ${others.length ? "these files" : first}` : "Ask a question";
  const followUp = analysis.awaitsReply ? "Ask something else" : "Ask a follow-up";
  composer.invite(answers.length ? followUp : opening);
  composer.showBusy(analysis.isBusy);
  const isNamed = isStored && id && name;
  if (isNamed && location.hash !== `#${id}`) history.pushState(null, "", `#${id}`);
  document.title = isNamed ? `${name} – Workings` : "Workings";
  nameField.hidden = !isNamed;
  if (document.activeElement !== nameField) nameField.value = name;
  byId("afresh").hidden = analysis.isEmpty && !id;
  byId("open-downloads").hidden = !answers.length;
  byId("next-month").hidden = !analysis.canRerun;
}

async function greet() {
  try {
    const { model, workspace } = await api.aboutServerNow();
    isStored = workspace;
    fill(byId("trouble"));
    fill(byId("model"), h("span.unseen", "Model: "), model);
    fill(byId("afresh").lastChild, isStored ? "New analysis" : "Start afresh");
    byId("open-library").hidden = !isStored;
    loadDefinitions().catch(ignore); // opening them says what is wrong
    if (!isStored || !analysis.isEmpty || analysis.isBusy) return;
    await (location.hash ? followAddress() : library.showRecent());
  } catch (error) {
    fill(byId("trouble"), notice(error, h("button", { type: "button", onclick: greet }, "Try again")));
  }
}

function catchUp() {
  if (!byId("model").firstChild) return; // not yet let in
  analysis.refresh().catch((error) => ["not_found", "expired"].includes(error.type) && report(error));
  loadDefinitions().catch(ignore);
  if (isStored && analysis.isEmpty) library.showRecent().catch(ignore);
}

composer.listen({
  onAsk(question, options) {
    if (byId("trouble").firstChild) greet();
    fill(byId("trouble"));
    return analysis.ask({ question, ...options });
  },
  onStop: () => analysis.stop(),
});
library.listen({
  onRenamed(id, name) {
    if (find(id)) find(id).name = name;
    drawFrame();
    if (analysis.isEmpty) library.showRecent().catch(ignore);
  },
  beforeDeleting: (id) => find(id)?.stop(),
  onDeleted: (id) => (find(id) === analysis ? forget(analysis) : library.showRecent().catch(ignore)),
});
listenForDrops({ canRerun: () => analysis.canRerun, onDrop: (files, replaces) => analysis.files.add(files, replaces) });
byId("attach").addEventListener("click", () => pickFiles((files) => analysis.files.add(files)));
byId("next-month").addEventListener("click", () => pickFiles((files) => analysis.files.add(files, "match")));
byId("afresh").addEventListener("click", startAfresh);
for (const button of byId("downloads").querySelectorAll("button")) {
  button.addEventListener("click", clicked(() =>
    api.download(`${analysis.path}/report`, { format: button.value }).finally(() => byId("downloads").hidePopover())));
}
nameField.addEventListener("change", () => {
  const name = nameField.value.trim();
  if (name && name !== analysis.name) library.rename(analysis.id, name).catch(report);
  else nameField.value = analysis.name;
});
nameField.addEventListener("keydown", (event) => {
  if (event.key === "Escape") nameField.value = analysis.name;
  if (!["Enter", "Escape"].includes(event.key) || event.isComposing) return;
  event.preventDefault();
  nameField.blur();
  composer.focus();
});
addEventListener("hashchange", followAddress);
addEventListener("pagehide", ({ persisted }) => {
  if (persisted) return;
  if (isStored) composer.keepDraft(analysis.unanswered);
  else startAfresh();
});
whenChangedElsewhere(catchUp);
show(newAnalysis());
composer.restoreDraft();
greet();
