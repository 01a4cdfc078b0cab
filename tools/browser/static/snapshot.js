// The document as a reader sees it: hidden parts left out, open shadow roots and slots in their places.
// With `marks`, each of a form's controls is given a mark that begins so, by which it can be found again.
({ isTop, largest, frames: mostFrames, markName, marks }) => {
  const DEEPEST = 400;
  const SKIPPED = new Set(["script", "style", "noscript", "template", "link", "object", "embed", "video", "audio"]);
  const EMPTY = new Set(["area", "br", "col", "hr", "img", "input", "meta", "source", "track", "wbr"]);
  // The browser has applied these, so the reader must not guess from them again.
  const APPLIED = /^(style|hidden|aria-hidden|inert|on.*)$/;
  const HIDING_CLASS = /(?<!\S)(\S*hidden|hide|d-none|invisible|sr-only|screen-reader-text)(?!\S)/g;
  const CONTROLS = new Set(["input", "select", "textarea"]);
  const parts = [];
  const frames = [];
  const hiddenLinks = [];
  let size = 0;
  let marked = 0;

  const escaped = (text) => text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  const write = (text) => (size += text.length) <= largest && parts.push(text);
  const attributeOf = (element, { name, value }) => {
    if (APPLIED.test(name) || !/^[\w:-]+$/.test(name) || value.startsWith("data:")) return "";
    const isAddress = (name === "href" || name === "src") && !value.startsWith("#");
    if (isAddress) value = URL.parse?.(value, element.baseURI)?.href ?? value;
    return ` ${name}="${escaped(name === "class" ? value.replace(HIDING_CLASS, "") : value)}"`;
  };
  const opening = (element, tag) => {
    const attributes = Reflect.get(Element.prototype, "attributes", element); // a form's field may have that name
    return `<${tag}${[...attributes].map((each) => attributeOf(element, each)).join("")}>`;
  };

  const isHidden = (element, style) => {
    if (style.display === "contents") return false;
    if (!element.checkVisibility()) return true;
    // What is set to fade in shows as soon as a reader scrolls to it.
    const fadesIn = /opacity|all/.test(style.transitionProperty) && parseFloat(style.transitionDuration) > 0;
    if (style.opacity === "0" && !fadesIn && style.animationName === "none") return true;
    if (element === document.body) return false;
    const box = element.getBoundingClientRect();
    const isClipped =
      (style.overflowY !== "visible" && box.height <= 1) || (style.overflowX !== "visible" && box.width <= 1);
    const isPlaced = style.position === "absolute" || style.position === "fixed";
    return isClipped || (isPlaced && (box.right + scrollX < -100 || box.bottom + scrollY < -100));
  };
  const showsText = (element, style) =>
    style.visibility === "visible" &&
    style.contentVisibility !== "hidden" &&
    parseFloat(style.fontSize) > 1 &&
    parseFloat(style.textIndent) > -999 &&
    (element.localName !== "details" || element.open);
  const childrenOf = (element) => {
    const slotted = element.localName === "slot" ? element.assignedNodes() : [];
    return slotted.length ? slotted : (element.shadowRoot ?? element).childNodes;
  };

  const mark = (element) => {
    if (marks) element.setAttribute(markName, `${marks}n${marked++}`);
  };
  // A site often hides a box or a list, and draws its own in that place.
  const isOffered = (control) =>
    control.type === "hidden" ||
    control.checkVisibility({ visibilityProperty: true }) ||
    [...control.labels].some((label) => label.checkVisibility()) ||
    (control.localName === "select" && control.form !== null);
  // With what it holds now, which its attributes do not say.
  const writeControl = (control) => {
    mark(control);
    const tag = control.localName;
    const value = control.type === "password" ? "" : escaped(control.value);
    const kept = [...control.attributes].filter(({ name }) => name !== "value" && name !== "checked");
    const written = kept.map((each) => attributeOf(control, each)).join("");
    write(`<${tag}${written} ${markName}="" value="${value}"${control.checked ? " checked" : ""}>`);
    for (const option of control.options ?? []) {
      const state = (option.selected ? " selected" : "") + (option.disabled ? " disabled" : "");
      write(`<option value="${escaped(option.value)}"${state}>${escaped(option.label)}</option>`);
    }
    if (tag !== "input") write(`${tag === "textarea" ? value : ""}</${tag}>`);
  };

  const visit = (element, depth) => {
    const tag = element === document.body ? "div" : element.localName;
    if (SKIPPED.has(tag) || size > largest) return;
    if (CONTROLS.has(tag) && element instanceof HTMLElement) return isOffered(element) && writeControl(element);
    if (tag === "button") mark(element);
    const style = getComputedStyle(element);
    if (isHidden(element, style) && !["br", "wbr", "img"].includes(tag)) {
      hiddenLinks.push(...element.querySelectorAll("a[href]")); // a closed menu still leads somewhere
      if (tag === "td" || tag === "th") write(style.display === "none" ? "" : "<td></td>");
      return;
    }
    if (tag === "img" && !element.checkVisibility()) return;
    if (tag === "iframe" || tag === "frame") {
      const isWanted = isTop && style.visibility === "visible" && frames.length < mostFrames;
      if (isWanted) write(`<!--frame ${frames.push(element) - 1}-->`);
      return;
    }
    // A custom element's name does not say whether it breaks the line.
    const isStandard = /^[a-z][a-z\d]*$/.test(tag) && tag !== "slot";
    const name = isStandard ? tag : /^(inline|contents)/.test(style.display) ? "span" : "div";
    write(opening(element, name));
    if (EMPTY.has(name)) return;
    if (depth >= DEEPEST) write(escaped(element.innerText ?? ""));
    else {
      const hasText = showsText(element, style);
      for (const child of childrenOf(element)) {
        if (child.nodeType === Node.ELEMENT_NODE) visit(child, depth + 1);
        else if (child.nodeType === Node.TEXT_NODE) write(hasText ? escaped(child.data) : " ");
      }
    }
    write(`</${name}>`);
  };

  if (isTop) {
    write(`<!doctype html><html lang="${escaped(document.documentElement.lang ?? "")}"><head>`);
    write(`<title>${escaped(document.title)}</title>`);
    for (const meta of document.querySelectorAll("meta[name], meta[property], meta[itemprop]")) {
      write(opening(meta, "meta"));
    }
    for (const data of document.querySelectorAll('script[type="application/ld+json"]')) {
      write(`<script type="application/ld+json">${data.textContent.replaceAll("<", "\\u003c")}</script>`);
    }
    write("</head><body>");
  }
  if (document.body) visit(document.body, 0);
  const links = hiddenLinks.map((link) => `${opening(link, "a")}${escaped(link.textContent)}</a>`);
  if (links.length) write(`<nav>${links.join(" ")}</nav>`);
  return { html: size > largest ? null : parts.join(""), frames };
};
