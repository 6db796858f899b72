// Every call of the server. A failure is thrown as a `Problem`.

import { Problem, wasStopped } from "./problems.js";
import { askForToken, currentToken } from "./token.js";

// The server sends a keep-alive far more often than this.
const LONGEST_SILENCE_MS = 90_000;

const disconnected = () =>
  new Problem("disconnected", "Check that `workings serve` is still running, and try again.");

let about = null;
const records = [];

/** What the server is and allows. The first call asks for a token, if one is needed. */
export function aboutServer() {
  about ??= (async () => {
    const { needs_token } = await json("health");
    if (needs_token && !currentToken() && !(await askForToken())) {
      throw new Problem("unauthorized", "Whoever started the server has it.");
    }
    return json("v1/server");
  })().catch((error) => {
    about = null;
    throw error;
  });
  return about;
}

/** `options` are pairs of a name and a text, since some names may be repeated. */
export function upload(file, options, signal) {
  const body = new FormData();
  for (const [name, value] of [...options, ["file", file]]) body.append(name, value);
  return json("v1/uploads", { method: "POST", body, signal });
}

export const startChat = (uploads, signal) => json("v1/chats", posting({ uploads }, signal));

export const ask = (body, watcher, signal) => stream("v1/ask", body, watcher, signal);

export const askInChat = (id, body, watcher, signal) =>
  stream(`v1/chats/${id}/ask`, body, watcher, signal);

export const runEdit = (record, code, watcher, signal) =>
  stream(`v1/records/${record}/edit`, { code }, watcher, signal);

/** The bytes as they are: parsing them here would round their long numbers. */
export const recordFile = async (id) => connected((await request(`v1/records/${id}`)).blob());

/** Free something early. If that fails, it expires by itself. */
export function release(kind, id) {
  const options = { method: "DELETE", headers: authorization(), keepalive: true };
  fetch(`v1/${kind}/${id}`, options).catch(() => {});
}

export function releaseRecords() {
  for (const id of records.splice(0)) release("records", id);
}

/** Pass text and steps to the watcher as they come, and return the answer. */
async function stream(path, body, watcher, signal) {
  const response = await request(path, posting({ ...body, stream: true }, signal));
  for await (const { name, data } of events(response.body.getReader())) {
    if (name === "text") watcher.onText(data.text);
    else if (name === "step") watcher.onStep(data.step, data.shown);
    else if (name === "error") throw new Problem(data.error.type, data.error.message);
    else if (name === "answer") {
      if (data.record) records.push(data.record);
      return data;
    }
  }
  throw disconnected();
}

async function* events(reader) {
  const decoder = new TextDecoder();
  let name = "";
  let line = "";
  while (true) {
    const watchdog = setTimeout(() => reader.cancel(), LONGEST_SILENCE_MS);
    const { done, value } = await connected(reader.read()).finally(() => clearTimeout(watchdog));
    if (done) return;
    const pieces = decoder.decode(value, { stream: true }).split("\n");
    line += pieces.shift();
    for (const next of pieces) {
      if (line.startsWith("event:")) name = line.slice("event:".length).trim();
      if (line.startsWith("data:")) yield { name, data: JSON.parse(line.slice("data:".length)) };
      line = next;
    }
  }
}

const json = async (path, options) => connected((await request(path, options)).json());

function posting(body, signal) {
  const headers = { "Content-Type": "application/json" };
  return { method: "POST", headers, body: JSON.stringify(body), signal };
}

async function request(path, options = {}) {
  const headers = { ...options.headers, ...authorization() };
  const response = await connected(fetch(path, { ...options, headers }));
  if (response.ok) return response;
  if (response.status === 401 && (await askForToken())) return request(path, options);
  const error = (await response.json().catch(() => null))?.error;
  if (error?.message) throw new Problem(error.type, error.message);
  // Not our server's own reply, but that of a proxy in front of it.
  const type = response.status === 413 ? "too_large" : "internal";
  throw new Problem(type, `The reply had the status ${response.status}, and gave no reason.`);
}

const authorization = () => (currentToken() ? { Authorization: `Bearer ${currentToken()}` } : {});

const connected = (promise) =>
  promise.catch((error) => Promise.reject(wasStopped(error) ? error : disconnected()));
