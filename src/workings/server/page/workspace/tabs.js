// Telling this browser's other tabs of a change. Other browsers see it when they get the focus.

const channel = new BroadcastChannel("workings");

export const tellOtherTabs = () => channel.postMessage("changed");

export function whenChangedElsewhere(listener) {
  channel.addEventListener("message", () => document.hidden || listener());
  document.addEventListener("visibilitychange", () => document.hidden || listener());
  addEventListener("focus", () => listener());
}
