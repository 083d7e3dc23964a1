// Tells whether C++ or Python has inline PTX, by the rules that the Neovim plug-in also reads.

import { columnsRead, inlinePtx } from "../../../nvim/detection.json";

const openers: Partial<Record<string, string>> = inlinePtx.openers;
const signsByHost: Partial<Record<string, string[]>> = inlinePtx.signsByHost;

const patterns = new Map(
  Object.entries(inlinePtx.hosts).map(([language, host]) => [
    language,
    {
      opener: new RegExp(openers[host] ?? ""),
      sign: new RegExp([...inlinePtx.signs, ...(signsByHost[host] ?? [])].join("|")),
    },
  ]),
);

export const HOST_LANGUAGES = [...patterns.keys()];

/** docs/editors.md explains the rule. `changed` has the only lines that are new since the answer was no. */
export function hasInlinePtx(language: string, text: () => string, changed?: string): boolean {
  const own = patterns.get(language);
  if (!own) {
    return false;
  }
  // Every opener has these letters, and a plain search is far quicker.
  const isOpener = (line: string) => /[aA]sm/.test(line) && own.opener.test(line);
  const isSign = (line: string) => own.sign.test(line.slice(0, columnsRead));
  if (changed?.split(/\r?\n/).some((line) => isOpener(line) || isSign(line)) === false) {
    return false;
  }
  const lines = text().split(/\r?\n/);
  return lines.some(isOpener) && lines.some(isSign);
}
