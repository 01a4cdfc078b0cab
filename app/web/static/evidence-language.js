// The words of the panel that shows a source.

import { language } from "./language.js";

export const { words: say } = await import(`./evidence-words-${language}.js`);
