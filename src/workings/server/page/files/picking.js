// The ways of handing over files: a picker, and dropping them on the page.

import { byId } from "../lib/dom.js";

const [picker, overlay, aside] = ["picker", "drop", "drop-add"].map(byId);
let onPicked = null;

picker.addEventListener("change", () => {
  if (picker.files.length) onPicked([...picker.files]);
  picker.value = ""; // so that the same file can be picked again
});

export function pickFiles(then, { multiple = true } = {}) {
  onPicked = then;
  picker.multiple = multiple;
  picker.click();
}

/** `onDrop(files, replaces)`. While `canRerun()`, a drop brings next month's files, unless it is made on the other area. */
export function listenForDrops({ canRerun, onDrop }) {
  let depth = 0; // a drag enters and leaves each element that it crosses
  const changes = { dragenter: () => depth + 1, dragover: () => depth, dragleave: () => depth - 1, drop: () => 0 };
  for (const [name, change] of Object.entries(changes)) {
    addEventListener(name, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      const { left, top } = aside.getBoundingClientRect();
      const isAdding = !canRerun() || (!overlay.hidden && event.clientX >= left && event.clientY >= top);
      depth = Math.max(0, change());
      overlay.hidden = depth === 0;
      byId("drop-next").hidden = !canRerun();
      overlay.classList.toggle("adding", isAdding);
      if (name === "drop") onDrop([...event.dataTransfer.files], isAdding ? null : "match");
    });
  }
}
