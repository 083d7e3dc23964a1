// Tells a file's language from its content, by the rules that the Neovim plug-in also reads.

import rules from "../../nvim/detection.json";

export const LINES_READ = rules.linesRead;

const anyOf = (patterns: string[]) => new RegExp(patterns.join("|"));
const tellingLines = Object.entries(rules.tellingLines).map(([language, patterns]) => ({
  language,
  pattern: anyOf(patterns),
}));
const neutralLine = anyOf(rules.neutralLines);
const margin = anyOf(rules.margins);
const instruction = new RegExp(rules.instruction);
const sassSign = anyOf(rules.sassSigns);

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
  const language = languageOfLines(lines);
  return language !== undefined && extension === "ptx" ? "ptx" : language;
}

/** docs/editors.md explains the rule. */
function languageOfLines(lines: string[]): string | undefined {
  let language: string | undefined;
  let [telling, instructions, foreign, opensWithTelling, hasSign] = [0, 0, 0, false, false];
  for (const line of lines) {
    const told = tellingLines.find(({ pattern }) => pattern.test(line));
    if (told) {
      language ??= told.language;
      opensWithTelling ||= foreign === 0;
      telling += 1;
    } else if (instruction.test(line.replace(margin, ""))) {
      hasSign ||= sassSign.test(line);
      instructions += 1;
    } else if (!neutralLine.test(line)) {
      foreign += 1;
    }
  }
  const isPlain =
    telling + instructions > foreign || telling >= (opensWithTelling ? rules.enoughAtTheTop : rules.enoughAnywhere);
  return isPlain ? (language ?? (hasSign ? "nvsass" : undefined)) : undefined;
}
