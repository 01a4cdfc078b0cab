// Runs in every document before the page's own scripts, and notes whether the page is still at work.
(() => {
  const LONGEST_AWAITED_TIMER = 2000;
  const DEEPEST_AWAITED_TIMER = 4; // a longer chain of timers is a ticker
  const { setTimeout, clearTimeout } = window;
  const timers = new Set();
  const name = Math.random();
  let changes = 0;
  let depth = 0;

  window.setTimeout = (work, delay, ...rest) => {
    if (typeof work !== "function") return setTimeout(work, delay, ...rest);
    const level = depth + 1;
    const timer = setTimeout(() => {
      timers.delete(timer);
      depth = level;
      try {
        work.apply(window, rest);
      } finally {
        depth = 0;
      }
    }, delay);
    if (level <= DEEPEST_AWAITED_TIMER && !(delay > LONGEST_AWAITED_TIMER)) timers.add(timer);
    return timer;
  };
  window.clearTimeout = (timer) => {
    timers.delete(timer);
    clearTimeout(timer);
  };

  // A request is noted here at once, and reaches the fetcher a moment later.
  const { fetch } = window;
  const { send } = XMLHttpRequest.prototype;
  let requests = 0;
  window.fetch = (...given) => {
    requests++;
    return fetch(...given).finally(() => requests--);
  };
  XMLHttpRequest.prototype.send = function (...given) {
    requests++;
    this.addEventListener("loadend", () => requests--, { once: true });
    send.apply(this, given);
  };
  addEventListener("beforeunload", () => window.setTimeout(() => {}, 1000));

  const everything = { subtree: true, childList: true, characterData: true, attributes: true };
  new MutationObserver(() => changes++).observe(document, everything);
  const isAnimated = () =>
    document.getAnimations().some((each) => each.playState === "running" && each.effect?.getTiming().iterations === 1);
  const isBusy = () => timers.size || requests || document.readyState !== "complete" || isAnimated();
  Object.defineProperty(window, Symbol.for("activity"), { value: () => (isBusy() ? null : name + changes) });

  // Only a page that watches the scrolling can load more by it.
  let watchesScroll = false;
  const { addEventListener: listen } = EventTarget.prototype;
  const { observe } = IntersectionObserver.prototype;
  EventTarget.prototype.addEventListener = function (type, ...rest) {
    watchesScroll ||= type === "scroll";
    return listen.call(this ?? window, type, ...rest);
  };
  IntersectionObserver.prototype.observe = function (element) {
    watchesScroll ||= element?.localName !== "img";
    return observe.call(this, element);
  };
  Object.defineProperty(window, Symbol.for("scrolls"), { value: () => watchesScroll || Boolean(window.onscroll) });

  // Chromium's flags already keep it off the network. This spares it the attempt.
  delete window.RTCPeerConnection;
  delete window.webkitRTCPeerConnection;
})();
