// Scrolls to the end of what has loaded, a screen at a time, since a page may load each part as it comes into view.
// It stops early where the page drops what has been passed. It returns whether it got to the end.
async ({ maxScreens, maxDroppedLines }) => {
  const linesNow = () => new Set(document.body.innerText.split("\n"));
  const drawn = () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  const area = (element) => element.clientWidth * element.clientHeight;
  const scrolls = (element) =>
    element.scrollHeight > element.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(element).overflowY);

  // A list often scrolls in a box of its own. The largest such box is scrolled along with the window.
  const boxes = [...document.querySelectorAll("*")].filter(scrolls).sort((one, other) => area(other) - area(one));
  const panes = new Set([document.scrollingElement, ...boxes.slice(0, 1)]);
  const before = [...linesNow()];
  for (let screen = 0; screen < maxScreens; screen++) {
    let hasMoved = false;
    for (const pane of panes) {
      const from = pane.scrollTop;
      pane.scrollBy({ top: 0.9 * Math.min(pane.clientHeight, innerHeight), behavior: "instant" });
      hasMoved ||= pane.scrollTop > from;
    }
    // A page that fits its window, or is at its end already, gets no event from the browser.
    if (!hasMoved && !screen) document.dispatchEvent(new Event("scroll", { bubbles: true }));
    await drawn();
    if (!hasMoved) return true;
    const lines = linesNow();
    if (before.filter((line) => !lines.has(line)).length > maxDroppedLines) return false;
    if (lines.size > before.length) return false;
  }
  return false;
};
