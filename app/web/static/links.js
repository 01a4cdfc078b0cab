// Addresses that came from a page or a model. Only those of the web become links.

import { h } from "./dom.js";

export function isOnTheWeb(url) {
  return /^https?:\/\//i.test(url) && URL.canParse(url);
}

export function link(url, ...children) {
  return isOnTheWeb(url)
    ? h("a", { href: url, rel: "noreferrer", target: "_blank" }, children)
    : h("span", { title: !url.startsWith("file:") && url }, children);
}

/** The site's name, or the file's with its folder's. The runs of 0.1.0 have no path to show instead. */
export function place(url) {
  if (isOnTheWeb(url)) return new URL(url).hostname.replace(/^www\./, "");
  const name = url.split("/").slice(-2).join("/");
  try {
    return decodeURIComponent(name);
  } catch {
    return name;
  }
}
