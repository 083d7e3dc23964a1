// "Show SASS": a source file's SASS and what its last save changed, each a view, and their state in the status bar.

import * as vscode from "vscode";
import { editorsOf, isCancellation, messageOf, plain } from "./editors";
import type { Compiled } from "./protocol";
import type { Server } from "./server";
import { type Origin, type ViewKind, sourceOf, viewUri } from "./viewKind";
import type { Views } from "./views";

/** An included file can have any name, so one that VS Code takes for plain text counts too. */
const INCLUDED_LANGUAGES = ["c", "cpp", "cuda", "cuda-cpp", "plaintext"];
/** Extensions claim some of these for other languages. */
const INCLUDED_NAMES = /(\.(h|hh|hpp|hxx|cu|cuh|inc|inl|ipp|tpp|tcc|def)|\/compile_commands\.json)$/i;
const LONGEST_STATUS = 60;

export class Compiler {
  /** The latest outcome for each source's URI. */
  private readonly outcomes = new Map<string, Omit<Compiled, "text" | "links" | "moves">>();
  private readonly status = vscode.window.createStatusBarItem("compiled", vscode.StatusBarAlignment.Left);

  readonly sassView: ViewKind = {
    scheme: "ptxls-sass",
    extension: "nvsass",
    source: "file",
    hidden: (view) => void this.server.execute("hideSass", view, []).catch(() => undefined),
    derive: async (origin, token) => {
      const { text, links, moves, ...outcome } = await this.compile(origin, token);
      this.outcomes.set(origin.uri.toString(), outcome);
      this.showStatus();
      void tell(origin.uri, outcome);
      return { text, sourceMap: links, moves };
    },
    stale: ({ uri }, last, failure) => {
      const error = isCancellation(failure) ? "the compile was cancelled" : messageOf(failure).replace(/\s+/g, " ");
      const outcome = this.outcomes.get(uri.toString());
      if (!outcome || !last.sourceMap) {
        return undefined;
      }
      this.outcomes.set(uri.toString(), { ...outcome, error });
      this.showStatus();
      // The server keeps the second line for such a notice, so no link moves.
      const [command, , ...listing] = last.text.split("\n");
      const notice = `// ${listing.some(Boolean) ? "STALE" : "No SASS"}, since ${error}`;
      return { ...last, text: [command, notice, ...listing].join("\n") };
    },
  };

  /** Its source is the view of the SASS, so it is made afresh when that is. */
  readonly changesView: ViewKind = {
    scheme: "ptxls-changes",
    extension: "diff",
    source: "text",
    coversSource: true,
    stem: (_, name) => name.replace(/\.nvsass$/, ""),
    derive: async ({ uri }, token) => {
      const { text, links } = await this.server.execute("showChanges", uri, [], token);
      return { text, sourceMap: links };
    },
  };

  constructor(private readonly server: Server) {}

  private async compile({ uri, options }: Origin, token?: vscode.CancellationToken): Promise<Compiled> {
    if (!vscode.workspace.isTrusted) {
      throw new Error("Show SASS runs a compiler, so it needs a workspace that you trust.");
    } else if (!options) {
      throw new Error("Run PTX: Show SASS to compile this file.");
    }
    return this.server.execute("showSass", uri, [{ ...options, view: viewUri(this.sassView, uri).toString() }], token);
  }

  follow(views: Views): vscode.Disposable {
    return vscode.Disposable.from(
      this.status,
      vscode.workspace.onDidSaveTextDocument((saved) => {
        views.refreshCompiled((source) => mayDependOn(source, saved));
      }),
      vscode.workspace.onDidChangeConfiguration((change) => {
        const names = ["compileFlags", "cudaPath", "arch"];
        views.refreshCompiled(() => names.some((name) => change.affectsConfiguration(`ptxls.${name}`)));
      }),
      vscode.window.onDidChangeVisibleTextEditors(() => {
        this.showStatus();
      }),
    );
  }

  /** The commands work from the source and from both its views. */
  private sourceBehind(uri: vscode.Uri): vscode.Uri {
    const isView = [this.sassView.scheme, this.changesView.scheme].includes(uri.scheme);
    return isView ? this.sourceBehind(sourceOf(uri)) : uri;
  }

  async showSass(views: Views, uri: vscode.Uri, options?: Origin["options"]): Promise<void> {
    const source = this.sourceBehind(uri);
    if (source.scheme !== "file") {
      throw new Error("Save the file first, since the compiler reads it from disk.");
    }
    await views.show(this.sassView, {
      uri: source,
      options: options ?? views.originOf(this.sassView, source).options ?? {},
    });
    if (editorsOf(source)[0]?.document.isDirty) {
      void vscode.window.showInformationMessage("This is the SASS of the saved file. Save it to see your changes.");
    }
  }

  async chooseOptions(views: Views, uri: vscode.Uri): Promise<void> {
    const source = this.sourceBehind(uri);
    const { options } = views.originOf(this.sassView, source);
    const targets = await this.server.execute("listCompileTargets", source, []);
    const items = [options?.target, undefined, ...targets]
      .filter((target, index, all) => all.indexOf(target) === index)
      .map((target) => ({ target, label: target ?? "As the flags or the file say" }));
    const chosen = await vscode.window.showQuickPick(items, { placeHolder: "Target to compile for" });
    const flags =
      chosen &&
      (await vscode.window.showInputBox({
        prompt: "Flags for this file, after those of compile_commands.json and of ptxls.compileFlags",
        placeHolder: "Flags, such as -DN=4 -use_fast_math",
        value: options?.flags,
      }));
    if (chosen && flags !== undefined) {
      await this.showSass(views, source, { target: chosen.target, flags });
    }
  }

  showChanges(views: Views, uri: vscode.Uri): Promise<void> {
    return views.show(this.changesView, { uri: viewUri(this.sassView, this.sourceBehind(uri)) });
  }

  /** It is that of a view on screen, whose first lines may have scrolled away. */
  private showStatus(): void {
    const shown = vscode.window.visibleTextEditors.map(({ document }) => document.uri);
    const source = shown.filter((uri) => this.sourceBehind(uri) !== uri).map((uri) => this.sourceBehind(uri))[0];
    const outcome = source && this.outcomes.get(source.toString());
    if (!outcome) {
      this.status.hide();
      return;
    }
    const { target, summary, error } = outcome;
    const words = error ? "the SASS is stale" : summary.replaceAll("$(", "$\u200b(");
    const text = words.length > LONGEST_STATUS ? `${words.slice(0, LONGEST_STATUS)}…` : words;
    this.status.text = `$(${error ? "warning" : "chip"}) ${target}: ${text}`;
    this.status.tooltip = error ?? summary;
    this.status.backgroundColor = error ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    const command = error ? "workbench.actions.view.problems" : "ptxls.showChanges";
    this.status.command = { title: "", command, arguments: error ? [] : [source] };
    this.status.show();
  }
}

function mayDependOn(source: vscode.Uri, { uri, languageId }: vscode.TextDocument): boolean {
  const mayBeIncluded = INCLUDED_LANGUAGES.includes(languageId) || INCLUDED_NAMES.test(uri.path);
  return source.toString() === uri.toString() || (mayBeIncluded && !source.path.endsWith(".ptx"));
}

async function tell(source: vscode.Uri, outcome: Pick<Compiled, "summary" | "hasChanged" | "error">): Promise<void> {
  if (outcome.error) {
    await vscode.window.showErrorMessage(plain(outcome.error));
  } else if (outcome.hasChanged && (await vscode.window.showInformationMessage(plain(outcome.summary), "Show diff"))) {
    await vscode.commands.executeCommand("ptxls.showChanges", source);
  }
}
