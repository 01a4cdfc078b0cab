// The server words its errors and notices in English. Here they are put into the interface's language.

import { language, words } from "./language.js";

const MAX_CHARS = 2000;
const { messages } = language === "en" ? { messages: [] } : await import(`./messages-${language}.js`);

const escaped = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");

/** Longer messages come first, since a shorter one may be a part of them. */
const rules = messages
  .toSorted(([one], [other]) => other.length - one.length)
  .map(([english, own]) => {
    const fixed = english.split("{}");
    const source = fixed.map(escaped).join("(.+?)").replace(/^\(\.\+\?\)/, "^(.+?)").replace(/\(\.\+\?\)$/, "(.+)");
    return { fixed, pattern: new RegExp(source, "gm"), own };
  });

/** What no rule knows, such as a provider's own words, stays as it is. */
export function translated(message) {
  if (message.length > MAX_CHARS) return message;
  let text = message;
  for (const { fixed, pattern, own } of rules) {
    if (!fixed.every((part) => text.includes(part))) continue;
    text = text.replace(pattern, (...found) => own.replace(/\{(\d)\}/g, (_, place) => found[place]));
  }
  return text;
}

/** An error that no rule knows is at least introduced in the reader's language. */
export function translatedError(message) {
  const text = translated(message);
  return text === message ? words.untranslated(message) : text;
}
