// A Plotly figure. It is drawn in a sandboxed frame, which can reach neither this page nor a network.

import { h, icon, save } from "./lib/dom.js";

export const FIGURE = "application/vnd.plotly.v1+json";
const FRAME = "/page/figure-frame";

/** `data` is the figure's JSON in Base64, which the server has checked. */
export function figure({ name, data }) {
  const text = atob(data); // checked figures are ASCII
  const title = name.replace(/\.plotly\.json$/, "");
  const frame = h("iframe", {
    sandbox: "allow-scripts allow-downloads",
    loading: "lazy",
    src: FRAME,
    title: `${title}, a chart drawn by the program`,
    // Its origin has no name, so it can't be given here.
    onload: () => frame.contentWindow.postMessage(text, "*"),
  });
  Object.assign(frame.style, { display: "block", width: "100%", height: "26rem", border: "0", borderRadius: "6px" });
  const button = h("button.bare", { type: "button", onclick: () => download(title, text) },
    icon("download"), h("span.unseen", "Download "), `${title}.html`);
  return h("div.chart", frame, button);
}

/** The frame's own page with the figure in it, which opens anywhere and loads nothing. */
async function download(title, text) {
  const page = await (await fetch(FRAME)).text();
  const escaped = text.replaceAll("&", "&amp;").replaceAll('"', "&quot;");
  save(page.replace('id="wk-frame"', () => `data-figure="${escaped}"`), `${title}.html`);
}
