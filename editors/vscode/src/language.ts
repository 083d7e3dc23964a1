// Tells a file's language from its content, by the rules that the Neovim plug-in also reads.

import rules from "../../nvim/detection.json";

export const LINES_READ = rules.linesRead;

const tellingLines = Object.entries(rules.tellingLines).map(([language, patterns]) => ({
  language,
  pattern: new RegExp(patterns.join("|")),
}));
const bareInstruction = new RegExp(rules.bareInstruction);
const register = new RegExp(rules.register);

/** `ptx`, `nvsass`, `xml` for PreTeXt, or nothing. `head` is only read if the extension leaves a doubt. */
export function languageOf(extension: string, head: () => string): string | undefined {
  if (extension !== "ptx" && !rules.sharedExtensions.includes(extension)) {
    return undefined;
  }
  const lines = head()
    .split(/\r?\n/, LINES_READ)
    .map((line) => line.slice(0, rules.columnsRead))
    .filter((line) => line.trim() !== "");
  if (extension === "ptx" && lines[0]?.trimStart().startsWith("<")) {
    return "xml";
  }
  for (const line of lines) {
    const told = tellingLines.find(({ pattern }) => pattern.test(line));
    if (told) {
      return extension === "ptx" ? "ptx" : told.language;
    }
  }
  // A pasted snippet has no header. Notes that quote an instruction are not one.
  const instructions = lines.filter((line) => bareInstruction.test(line));
  const isSnippet = instructions.length * 2 > lines.length && instructions.some((line) => register.test(line));
  return isSnippet ? "nvsass" : undefined;
}
