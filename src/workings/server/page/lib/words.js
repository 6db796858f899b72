// Counts, sizes and times, in words. Never for a program's values, which stay the server's text.

export const grouped = (number) => number.toLocaleString("en");

export const count = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;

export function size(bytes) {
  if (bytes < 1024) return count(bytes, "byte");
  const [amount, unit] = bytes < 2 ** 20 ? [bytes / 1024, "kB"] : [bytes / 2 ** 20, "MB"];
  return `${grouped(Number(amount.toFixed(amount < 10 ? 1 : 0)))} ${unit}`;
}

export function duration(seconds) {
  if (seconds < 0.9995) return `${Math.max(1, Math.round(seconds * 1000))} ms`;
  return `${seconds.toFixed(seconds < 9.95 ? 1 : 0)} s`;
}

/** The start and the end of a text that is too long to lay out. */
export function excerpt(text, limit) {
  if (text.length <= limit) return text;
  const half = Math.floor(limit / 2);
  const gap = `[… ${count(text.length - 2 * half, "character")} left out …]`;
  return `${text.slice(0, half)}\n${gap}\n${text.slice(-half)}`;
}

export const listed = (names) => new Intl.ListFormat("en-GB").format(names);

/** A moment, as briefly as its distance allows. */
export function when(moment) {
  const [then, now] = [new Date(moment), new Date()];
  if (then.toDateString() === now.toDateString()) return `Today, ${then.toLocaleTimeString([], { timeStyle: "short" })}`;
  return then.toLocaleDateString([], { day: "numeric", month: "short", year: "numeric" });
}
