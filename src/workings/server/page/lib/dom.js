// Building elements. Every string becomes a text node, so nothing here can turn into markup.

const SVG = "http://www.w3.org/2000/svg";
// Control codes other than tab and new line, and overrides of text direction.
const UNPRINTABLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

export const byId = (id) => document.getElementById(id);

/** `h("p.quiet", {title: "…"}, "text", child)`. Children that are false, null or "" are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replace an element's children, by the rules of `h`. */
export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) {
    if (child) fragment.append(child instanceof Node ? child : printable(child));
  }
  element.replaceChildren(fragment);
  return element;
}

/** Give an element these children, without moving those in place: a move loses focus and reloads a frame. */
export function arrange(element, ...children) {
  const wanted = children.flat(Infinity).filter(Boolean);
  for (const child of [...element.children]) if (!wanted.includes(child)) child.remove();
  wanted.forEach((child, place) => {
    if (element.children[place] !== child) element.insertBefore(child, element.children[place] ?? null);
  });
}

/** A `<details>` whose content is made when it is first opened. */
export function folded(selector, summary, content) {
  const details = h(selector, h("summary", summary));
  details.addEventListener("toggle", async () => details.append(await content()), { once: true });
  return details;
}

/** A quiet button. A narrow screen has room only for the verb. */
export const action = (symbol, verb, rest, onclick) =>
  h("button.bare", { type: "button", onclick, "aria-label": verb + rest },
    icon(symbol), h("span", verb, rest && h("span.dispensable", rest)));

/** One of the symbols in index.html. */
export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "use")).setAttribute("href", `#icon-${name}`);
  return svg;
}

/** A box that may scroll, and so has to be reachable by keyboard. */
export const scroller = (selector, label, ...children) =>
  h(selector, { tabindex: 0, role: "group", "aria-label": label }, children);

/** Tell a screen reader, without moving its focus. */
export function announce(message) {
  fill(byId("announcer"), h("p", message));
}

/** Offer bytes to the user as a file. */
export function save(data, name) {
  // As plain bytes, so that no browser opens a program's HTML or SVG as a page of this origin.
  const address = URL.createObjectURL(new Blob([data], { type: "application/octet-stream" }));
  h("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

function printable(text) {
  const spelled = (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return String(text).replaceAll("\r\n", "\n").replace(UNPRINTABLE, spelled);
}
