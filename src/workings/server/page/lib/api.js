// Every call of the server. A failure is thrown as a `Problem`.

import { save } from "./dom.js";
import { Problem, wasStopped } from "./problems.js";
import { askForToken, currentToken } from "./token.js";

// The server sends a keep-alive far more often than this.
const LONGEST_SILENCE_MS = 90_000;
const FILE_NAME = /filename\*=UTF-8''([^;]+)|filename="([^"]+)"(?!.*filename\*)/i;

const disconnected = () =>
  new Problem("disconnected", "Check that `workings serve` is still running, and try again.");

let about = null;

/** What the server is and allows. The first call asks for a token, if one is needed. */
export function aboutServer() {
  about ??= (async () => {
    const { needs_token } = await json("health");
    if (needs_token && !currentToken() && !(await askForToken())) {
      throw new Problem("unauthorized", "Whoever started the server has it.");
    }
    return get("server");
  })().catch((error) => {
    about = null;
    throw error;
  });
  return about;
}

/** Ask again, since the server may have been restarted with other options. */
export function aboutServerNow() {
  about = null;
  return aboutServer();
}

// Paths are those below /v1/.
export const get = (path, query) => json(address(path, query));

export const post = (path, body = {}) => json(address(path), posting(body));

export const remove = (path) => request(address(path), { method: "DELETE", keepalive: true });

export const text = async (path, query) => connected((await request(address(path, query))).text());

/** A field whose value is a list is sent once for each item. */
export function upload(path, fields, signal) {
  const body = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values ?? []].flat()) body.append(name, value);
  }
  return json(address(path), { method: "POST", body, signal });
}

/** Save the bytes as they are, under the server's name for them. A link could not carry the token. */
export async function download(path, query) {
  const response = await request(address(path, query));
  const [, encoded, plain] = FILE_NAME.exec(response.headers.get("content-disposition")) ?? [];
  save(await connected(response.blob()), encoded ? decodeURIComponent(encoded) : plain ?? "download");
}

/** Pass text, steps and answers to the watcher as they come, and return the event named `last`. */
export async function stream(path, body, watcher, signal, last = "answer") {
  const response = await request(address(path), posting({ ...body, stream: true }, signal));
  for await (const { name, data } of events(response.body.getReader())) {
    if (name === last) return data;
    if (name === "error") throw new Problem(data.error.type, data.error.message);
    if (name === "text") watcher.onText?.(data.text);
    else if (name === "step") watcher.onStep?.(data.step, data.shown);
    else if (name === "answer") watcher.onAnswer?.(data);
  }
  throw disconnected();
}

function address(path, query = {}) {
  const given = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value != null)));
  return `v1/${path}${given && `?${given}`}`;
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
