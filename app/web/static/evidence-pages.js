// A PDF's or a picture's pages, which the server draws, with the quote's boxes laid over them.

import { h } from "./dom.js";
import { say } from "./evidence-language.js";

const ZOOMS = [0.5, 0.75, 1, 1.5, 2, 3, 4];
/** A page of this many pixels is easy to read, so it opens no wider unless there is room. */
const LEGIBLE_WIDTH = 780;
const WIDTH_STEP = 400;
const MAX_WIDTH = 3200;
const svg = (...described) => ({ ...h(...described), namespace: "http://www.w3.org/2000/svg" });

export const firstQuotedPage = ({ highlights }) => Number(Object.keys(highlights)[0] ?? 1);

/** On a phone the page opens enlarged, as far as the quote still fits. */
export function firstZoom({ highlights }, room) {
  const across = Object.values(highlights).flat(2).map(([x]) => x);
  const share = across.length ? Math.max(...across) - Math.min(...across) : 1;
  return ZOOMS.findLast((zoom) => zoom <= 1 || (zoom * share < 0.95 && room * zoom <= LEGIBLE_WIDTH));
}

/** A quote that runs over a page's end is shown whole. */
function numbersFrom(number, { highlights }) {
  const numbers = [number];
  while (numbers.at(-1) in highlights && numbers.at(-1) + 1 in highlights) numbers.push(numbers.at(-1) + 1);
  return numbers;
}

export function pageTools({ original, number, zoom }, { turnTo, zoomTo }) {
  const step = ZOOMS.indexOf(zoom);
  const last = numbersFrom(number, original).at(-1);
  // A disabled button would lose the keyboard's focus.
  const tool = (label, sign, usable, act) =>
    h("button", { key: label, class: "plain sign", "aria-label": label, title: label, "aria-disabled": !usable && "true", onclick: () => usable && act() }, sign);
  const typed = ({ target }) => {
    target.value = Math.min(Math.max(Math.round(Number(target.value)) || number, 1), original.count);
    turnTo(Number(target.value));
  };
  return [
    original.count > 1 && h("span", { key: "paging", class: "group" },
      tool(say.previousPage, "‹", number > 1, () => turnTo(number - 1)),
      h("input", { inputmode: "numeric", "aria-label": say.pageNumber, ".value": number, onchange: typed }),
      h("small", {}, say.pageCount(original.count)),
      tool(say.nextPage, "›", last < original.count, () => turnTo(last + 1))),
    h("span", { key: "zooming", class: "group" },
      tool(say.zoomOut, "−", step > 0, () => zoomTo(ZOOMS[step - 1])),
      tool(say.zoomIn, "+", step < ZOOMS.length - 1, () => zoomTo(ZOOMS[step + 1]))),
  ];
}

/** `room` is the width that a page has without zoom. */
export function pagesView({ path, original, number, zoom, undrawn }, { room, loaded, failed }) {
  const width = Math.min(Math.ceil((room * zoom * Math.max(devicePixelRatio, 1.5)) / WIDTH_STEP) * WIDTH_STEP, MAX_WIDTH);
  return h("div", { class: "sheets", ".style": `width: ${zoom * 100}%` },
    numbersFrom(number, original).map((each) => {
      const boxes = original.highlights[each] ?? [];
      if (undrawn === each) return h("p", { class: "quiet" }, say.undrawnPage);
      return h("div", { key: `${path} ${each}`, class: "sheet" },
        h("img", {
          src: `${path}/pages/${each}?width=${width}`,
          alt: (boxes.length ? say.quotedImage : say.pageImage)(each),
          onload: ({ target }) => {
            target.parentNode.dataset.drawn = "";
            loaded();
          },
          onerror: () => failed(each),
        }),
        svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" },
          boxes.map((corners) => svg("polygon", { points: corners.join(" ") }))));
    }));
}
