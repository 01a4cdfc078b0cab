// The time, tokens and money that the open run has used. The time goes on between the server's words.

import { clock, roughly } from "./amounts.js";
import { byId, render } from "./dom.js";
import { words } from "./language.js";
import { isBusy } from "./watch.js";

let shown = null;
/** When the run's clock would have stood at nought. */
let origin = 0;

export function costOf({ cost, unpriced_calls: unpriced }) {
  if (cost === undefined) return unpriced ? words.unpriced : "";
  const dollars = `US$${cost.toFixed(cost < 1 ? 4 : 2)}`;
  return unpriced ? words.atLeast(dollars) : dollars;
}

function tick() {
  if (!shown) return render(byId("meter"));
  const seconds = isBusy(shown) ? (performance.now() - origin) / 1000 : shown.seconds;
  const tokens = shown.usage.prompt_tokens + shown.usage.completion_tokens;
  render(byId("meter"), [clock(seconds), words.tokens(roughly(tokens)), costOf(shown.usage)].filter(Boolean).join(" · "));
}

export function showMeter(view) {
  if (view && view.seconds !== shown?.seconds) {
    const told = performance.now() - view.seconds * 1000;
    origin = shown && isBusy(shown) ? Math.min(origin, told) : told;
  }
  shown = view;
  tick();
}

setInterval(tick, 500);
