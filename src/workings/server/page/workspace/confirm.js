// Asking before something is deleted for good.

import { byId, fill } from "../lib/dom.js";

const dialog = byId("confirm");

for (const button of dialog.querySelectorAll("button")) button.addEventListener("click", () => dialog.close(button.value));

export function confirmDeletion(title, consequence) {
  fill(byId("confirm-title"), title);
  fill(byId("confirm-text"), consequence);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "delete");
  });
}
