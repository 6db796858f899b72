// Puts the page together. One piece of work goes on at a time.

import * as api from "./lib/api.js";
import { attempt } from "./attempt.js";
import * as composer from "./composer.js";
import { Conversation } from "./conversation.js";
import { announce, byId, fill, h, icon } from "./lib/dom.js";
import { editing } from "./editing.js";
import { Files } from "./files.js";
import { notice } from "./lib/problems.js";
import { follow } from "./lib/scrolling.js";

const TITLES = { program: "Program", answer: "Answer" };
const SLOW_START = "Waiting for the model. The first time, it has to be downloaded and loaded";
const LONGEST_HEADLINE = 160;

const turns = byId("turns");
const files = new Files(refresh);
const conversation = new Conversation(files);
let running = null;
let isModelLocal = false;

/** Start `job(signal)`, unless other work is going on. Returns whether it was started. */
function exclusively(job) {
  if (running) {
    announce("Still working. Wait for that, or stop it with Escape.");
    return false;
  }
  running = new AbortController();
  refresh();
  job(running.signal).finally(() => {
    running = null;
    refresh();
  });
  return true;
}

function ask(question, options) {
  return exclusively(async (signal) => {
    const place = h("div.steps");
    const edit = editing(exclusively);
    const isNewStart = turns.querySelector(".answer") && !conversation.remembers;
    const turn = h("article.turn",
      h(question.length > LONGEST_HEADLINE ? "h2.wordy" : "h2", question),
      isNewStart && h("p.remark", icon("info"), h("span", "The model does not see the questions above.")),
      place,
      edit.elements,
    );
    const onRetry = () => {
      if (ask(question, options)) turn.remove();
      composer.focus();
    };
    files.fold();
    turns.append(turn);
    const stopFollowing = follow(turn);
    const work = (watcher) => conversation.ask({ question, ...options }, watcher, signal);
    const excuse = isModelLocal && SLOW_START;
    await attempt(place, work, { activity: "Waiting for the model", excuse, titles: TITLES, onEdit: edit.open, onRetry });
    stopFollowing(place.lastChild);
  });
}

function startAfresh() {
  running?.abort();
  conversation.end();
  api.releaseRecords();
  files.clear();
  fill(turns);
  refresh();
  composer.focus();
}

function refresh() {
  const [first, ...others] = files.names;
  const opening = first ? `Ask about ${others.length ? "these files" : first}` : "Ask a question";
  const followUp = conversation.awaitsReply ? "Reply to the question above" : "Ask a follow-up";
  composer.invite(conversation.remembers ? followUp : opening);
  composer.showBusy(running !== null);
  byId("afresh").hidden = !first && !turns.firstChild;
}

async function greet() {
  fill(byId("trouble"));
  try {
    const { model } = await api.aboutServer();
    isModelLocal = /^local(:|$)/.test(model);
    fill(byId("model"), h("span.unseen", "Model: "), model);
  } catch (error) {
    fill(byId("trouble"), notice(error, h("button", { type: "button", onclick: greet }, "Try again")));
  }
}

composer.listen({
  onAsk(question, options) {
    if (byId("trouble").firstChild) greet();
    return ask(question, options);
  },
  onStop: () => running?.abort(),
  onFiles: (added) => files.add(added),
});
byId("afresh").addEventListener("click", startAfresh);
addEventListener("pagehide", ({ persisted }) => persisted || startAfresh());
greet();
