// The words of the steering controls, and their way to have the open run shown again.

import { language } from "./language.js";

export const { words: say } = await import(`./steer-words-${language}.js`);

/** Dispatches "redraw" when only this tab's view has changed, and "reload" when the run has. */
export const steering = new EventTarget();
export const redraw = () => steering.dispatchEvent(new Event("redraw"));
export const reload = () => steering.dispatchEvent(new Event("reload"));
