// The interface's language, which is the browser's, and that of the texts in it.

const preferred = navigator.languages.find((tag) => /^(en|zh)\b/i.test(tag)) ?? "en";
const script = new Intl.Locale(preferred).maximize().script;

const chineseLanguage = script === "Hant" ? "zh-Hant" : "zh-Hans";
export const language = /^zh/i.test(preferred) ? chineseLanguage : "en";
export const { words } = await import(`./words-${language}.js`);
export const locale = preferred;

export function translatePage() {
  document.documentElement.lang = language;
  for (const element of document.querySelectorAll("[data-say], [data-label], [data-hint]")) {
    const { say, label, hint } = element.dataset;
    if (say) element.textContent = words[say];
    if (label) element.setAttribute("aria-label", words[label]);
    if (hint) element.placeholder = words[hint];
  }
}

/** `chinese` is the script to assume, if the text is Chinese. */
export function languageOf(text, chinese = language === "en" ? "zh-Hans" : language) {
  const count = (pattern) => text.slice(0, 400).match(pattern)?.length ?? 0;
  return count(/\p{Script=Han}/gu) > count(/[a-z]+/gi) ? chinese : "en";
}
