// A listing as PTXPlus, plain PTX or CUDA C++, each a view.

import type { Server } from "./server";
import type { ViewKind } from "./viewKind";

/** The server's command for each form, by the form's file extension. */
const COMMANDS = { ptxplus: "showPtxPlus", ptx: "showPtx", cu: "showCuda" } as const;

/** Without a position, PTXPlus shows every image, and the other forms the first. */
export function translationView(server: Server, extension: keyof typeof COMMANDS): ViewKind {
  return {
    scheme: `ptxls-${extension}`,
    extension,
    source: "text",
    async derive({ uri, position }, token) {
      const { text, lineMap, line, notes } = await server.execute(
        COMMANDS[extension],
        uri,
        position ? [position] : [],
        token,
      );
      const sourceMap = lineMap.map((row) => ({
        source: { first: row.sassLine, last: row.sassEndLine },
        view: { first: row.line, last: row.endLine },
      }));
      return { text, sourceMap, line: line ?? undefined, notes };
    },
  };
}
