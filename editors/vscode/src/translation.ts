// The PTXPlus of a listing, as a view.

import type { Server } from "./server";
import type { ViewKind } from "./views";

/** Without a position, every image is translated. */
export function translationView(server: Server): ViewKind {
  return {
    scheme: "ptxls-ptxplus",
    extension: "ptxplus",
    source: "text",
    async derive({ uri, position }, token) {
      const { text, lineMap, line, notes } = await server.execute(
        "showPtxPlus",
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
