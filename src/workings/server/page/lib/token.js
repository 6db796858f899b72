// The server's token: asking for it, and keeping it for as long as the tab is open.

import { byId, fill } from "./dom.js";
import { withStorage } from "./storage.js";

const KEY = "workings.token";
const [dialog, field] = ["token-dialog", "token"].map(byId);
let token = withStorage((storage) => storage.getItem(KEY));
let asking = null;

export const currentToken = () => token;

/** Resolves to whether one was entered. Requests that are refused together share one dialog. */
export function askForToken() {
  asking ??= new Promise((resolve) => {
    fill(byId("token-problem"), token && "The server did not accept that token.");
    dialog.returnValue = "";
    dialog.showModal();
    dialog.onclose = () => {
      asking = null;
      resolve(dialog.returnValue === "entered");
    };
  });
  return asking;
}

field.form.addEventListener("submit", (event) => {
  event.preventDefault();
  const typed = field.value.trim();
  if (!/^[ -~]+$/.test(typed)) { // a header could not carry it
    fill(byId("token-problem"), "A token has only plain letters, digits and signs.");
    return;
  }
  token = typed;
  field.value = "";
  withStorage((storage) => storage.setItem(KEY, token));
  dialog.close("entered");
});
