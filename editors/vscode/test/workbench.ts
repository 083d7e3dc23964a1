// VS Code with the packaged extension: code-server in Chromium, driven by keys and read from the page.

import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as delay } from "node:timers/promises";
import { type Browser, type Locator, type Page, chromium } from "playwright-core";

const TIMEOUT_MS = 1000 * Number(process.env.PTXLS_TEST_SECONDS ?? 90);

const SETTINGS = {
  "breadcrumbs.enabled": false,
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
  "window.commandCenter": false,
  "workbench.colorTheme": "Dark Modern",
  // Only lines on screen are drawn, so no test may start where an earlier one scrolled to.
  "workbench.editor.restoreViewState": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

interface Setup {
  /** Written beside a copy of the examples. */
  files?: Record<string, string | Buffer>;
  /** code-server is a remote machine, so it drops paths from the user's settings once it has read the manifest. */
  machineSettings?: object;
  isTrusted?: boolean;
}

function onPath(program: string): string {
  const found = (process.env.PATH ?? "")
    .split(path.delimiter)
    .map((folder) => path.join(folder, program))
    .find(existsSync);
  assert.ok(found, `${program} is not on PATH`);
  return found;
}

/** Waits until `check` does not throw. It may only look: a key or a click in it would hide a lost action. */
export async function eventually<T>(check: () => Promise<T> | T): Promise<T> {
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) {
        throw error;
      }
      await delay(100);
    }
  }
}

export async function textOf(locator: Locator): Promise<string> {
  return (await locator.allInnerTexts()).join("\n").replaceAll("\u00a0", " ");
}

export async function expectText(read: Locator | (() => Promise<string>), pattern: RegExp): Promise<void> {
  await eventually(async () => {
    assert.match(await (typeof read === "function" ? read() : textOf(read)), pattern);
  });
}

export class Workbench {
  private readonly home = mkdtempSync(path.join(tmpdir(), "ptxls-vscode-"));
  readonly folder = path.join(this.home, "examples");
  private server?: ChildProcess;
  private browser?: Browser;
  page!: Page;

  async start({ files = {}, machineSettings = {}, isTrusted = true }: Setup): Promise<void> {
    cpSync(path.join("..", "..", "examples"), this.folder, { recursive: true });
    for (const [name, text] of Object.entries(files)) {
      this.write(name, text);
    }
    this.write("../data/User/settings.json", JSON.stringify(SETTINGS));
    this.write("../data/Machine/settings.json", JSON.stringify(machineSettings));
    const address = await this.serve(isTrusted);

    const args = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
    this.browser = await chromium.launch({ executablePath: onPath("chromium"), args });
    this.page = await this.browser.newPage({ viewport: { width: 1400, height: 800 } });
    this.page.setDefaultTimeout(TIMEOUT_MS);
    await this.page.goto(`${address}?folder=${encodeURIComponent(this.folder)}`);
    await this.awaitStart();
  }

  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent("load"), this.run("Developer: Reload Window")]);
    await this.awaitStart();
  }

  private async awaitStart(): Promise<void> {
    // Until these marks are set, VS Code still moves the focus, and its palette lacks commands.
    for (const mark of ["code/LifecyclePhase/Restored", "code/didLoadExtensions"]) {
      await this.page.waitForFunction((name) => performance.getEntriesByName(name).length > 0, mark);
    }
  }

  private async serve(isTrusted: boolean): Promise<string> {
    const inHome = (name: string) => path.join(this.home, name);
    const folders = [
      "--user-data-dir",
      inHome("data"),
      "--extensions-dir",
      inHome("extensions"),
      "--config",
      inHome("config.yaml"),
    ];
    // code-server needs the Node.js beside it.
    const PATH = [path.dirname(onPath("code-server")), process.env.PATH].join(path.delimiter);
    const env = { ...process.env, PATH, EXTENSIONS_GALLERY: "{}" };
    execFileSync("code-server", [...folders, "--install-extension", path.resolve("ptxls.vsix")], { env });
    const options = ["--auth=none", "--bind-addr=127.0.0.1:0", "--disable-telemetry", "--disable-update-check"];
    const trust = isTrusted ? ["--disable-workspace-trust"] : [];
    // Its own process group, so that `stop` ends the extension host too.
    const server = spawn("code-server", [...folders, ...options, ...trust], {
      env,
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.server = server;
    for await (const line of createInterface(server.stdout)) {
      const address = /listening on (http:\S+)/.exec(line)?.[1];
      if (address) {
        server.stdout.resume();
        return address;
      }
    }
    throw new Error("code-server ended without listening");
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    if (this.server?.pid !== undefined && this.server.exitCode === null) {
      process.kill(-this.server.pid, "SIGKILL");
      await once(this.server, "exit");
    }
    rmSync(this.home, { recursive: true, force: true, maxRetries: 10 });
  }

  /** A script is executable from the start. */
  write(name: string, text: string | Buffer): void {
    mkdirSync(path.dirname(path.join(this.folder, name)), { recursive: true });
    writeFileSync(path.join(this.folder, name), text, { mode: text.toString().startsWith("#!") ? 0o755 : 0o644 });
  }

  /** Saves a picture if PTXLS_SCREENSHOTS names a folder. */
  async screenshot(name: string): Promise<void> {
    if (process.env.PTXLS_SCREENSHOTS) {
      await this.page.screenshot({ path: path.join(process.env.PTXLS_SCREENSHOTS, `${name}.png`) });
    }
  }

  /** The palette lists only the commands that apply when it opens, so wait for the editor's language first. */
  async run(command: string): Promise<void> {
    const palette = this.page.locator(".quick-input-widget");
    await this.page.keyboard.press("F1");
    await palette.locator("input[type=text]").fill(`>${command}`);
    // The list reuses its rows as it narrows, so a click could land on another command.
    await palette.locator(".monaco-list-row.focused").getByText(command, { exact: true }).waitFor();
    await this.page.keyboard.press("Enter");
  }

  fileInExplorer(name: string): Locator {
    return this.page.getByRole("treeitem", { name, exact: true });
  }

  async open(name: string, language: string): Promise<void> {
    await this.fileInExplorer(name).dblclick();
    await this.expectFocus(name);
    await this.expectLanguage(language);
  }

  /** Also waits for the code lenses, which show that the server has the listing, and which move its lines. */
  async openListing(name: string): Promise<void> {
    await this.open(name, "NVIDIA SASS");
    // A listing that is open already may be scrolled, and only lenses on screen are drawn.
    await this.page.keyboard.press("Control+Home");
    await this.expectLenses();
  }

  async expectLenses(): Promise<void> {
    await this.page.locator(".editor-group-container.active .codelens-decoration a").first().waitFor();
  }

  async expectActive(name: string): Promise<void> {
    await this.page.locator(".editor-group-container.active .tab.active").getByText(name, { exact: true }).waitFor();
  }

  /** A tab becomes active before its editor has loaded the text and taken the keyboard. */
  async expectFocus(name: string): Promise<void> {
    await this.page.locator(`.editor-group-container.active .monaco-editor.focused[data-uri*="/${name}"]`).waitFor();
  }

  /** Puts the cursor at the start of the first `text` in the active editor. */
  async find(text: string): Promise<void> {
    const { keyboard } = this.page;
    const widget = this.page.locator(".editor-group-container.active .find-widget.visible");
    await keyboard.press("Control+Home");
    await keyboard.press("Control+f");
    await widget.getByRole("textbox", { name: "Find", exact: true }).fill("");
    await keyboard.insertText(text);
    await expectText(widget.locator(".matchesCount"), /^1 of/);
    // Escape would go to a notification, if one showed.
    await widget.getByRole("button", { name: /^Close/ }).click();
    // Under a resting mouse a hover would open, and the keys for a hover would then only focus that one.
    await this.page.mouse.move(0, 0);
    await widget.waitFor({ state: "detached" });
    await this.page.locator(".editor-group-container.active .monaco-editor.focused").first().waitFor();
    await keyboard.press("ArrowLeft");
  }

  /** Waits until the file is written, since an unsaved one would hold up a reload or a close. */
  async save(): Promise<void> {
    const unsaved = this.page.locator(".editor-group-container.active .tab.active.dirty");
    await unsaved.waitFor();
    await this.page.keyboard.press("Control+s");
    await unsaved.waitFor({ state: "detached" });
  }

  /** Waits until the active editor has `text`. A view keeps its place when it changes, so new lines may be off screen. */
  async expectAnywhere(text: string): Promise<void> {
    const widget = this.page.locator(".editor-group-container.active .find-widget.visible");
    await this.page.keyboard.press("Control+f");
    await widget.getByRole("textbox", { name: "Find", exact: true }).fill(text);
    await expectText(widget.locator(".matchesCount"), / of \d/);
    await widget.getByRole("button", { name: /^Close/ }).click();
    await widget.waitFor({ state: "detached" });
  }

  /** Narrows the list that has this placeholder to `text`, and takes its first row. */
  async pick(placeholder: string, text: string): Promise<void> {
    const list = this.page.locator(".quick-input-widget");
    await list.getByPlaceholder(placeholder).fill(text);
    await list.locator(".monaco-list-row.focused", { hasText: text }).waitFor();
    await this.page.keyboard.press("Enter");
  }

  async expectLanguage(language: string): Promise<void> {
    await expectText(this.page.locator("#status\\.editor\\.mode"), new RegExp(`^\\s*${language}\\s*$`));
  }

  async answer(text: string): Promise<void> {
    await this.page.locator(".quick-input-widget input[placeholder*='0x']").fill(text);
    await this.page.keyboard.press("Enter");
  }

  /** It asks once, so wait first for what the hover is to show, such as a finding's underline. */
  async expectHover(pattern: RegExp): Promise<void> {
    await this.page.keyboard.press("Control+k");
    await this.page.keyboard.press("Control+i");
    await expectText(this.page.locator(".monaco-editor .monaco-hover:not(.hidden)").filter({ visible: true }), pattern);
  }

  /** Counted from 0, left to right. */
  group(index: number): Locator {
    return this.page.locator(".editor-group-container").nth(index);
  }

  lines(group: number): Locator {
    return this.group(group).locator(".view-lines .view-line");
  }

  /** The text of a group's lines on screen that have a decoration matching `selector`. */
  private decorated(group: number, selector: string): Promise<string> {
    return this.group(group).evaluate((editor, selector) => {
      const tops = Array.from(
        editor.querySelectorAll(`.view-overlays ${selector}`),
        (mark) => mark.parentElement?.style.top,
      );
      const lines = Array.from(editor.querySelectorAll<HTMLElement>(".view-lines .view-line"));
      return lines
        .filter((line) => tops.includes(line.style.top))
        .map((line) => line.innerText.replaceAll("\u00a0", " "))
        .join("\n");
    }, selector);
  }

  highlighted(group: number): () => Promise<string> {
    return () => this.decorated(group, "[class*=TextEditorDecorationType]");
  }

  underlined(group: number): () => Promise<string> {
    return () => this.decorated(group, "[class*=squiggly]");
  }

  cursorLine(group: number): () => Promise<string> {
    return () => this.decorated(group, ".current-line");
  }

  notifications(): Locator {
    return this.page.locator(".notifications-toasts .notification-list-item-message");
  }

  /** Uses the mouse, since a webview that becomes active takes the keyboard a moment later. */
  async close(tab: Locator): Promise<void> {
    const tabs = this.page.locator(".tabs-container .tab");
    const count = await tabs.count();
    const isDirty = await tab.evaluate((element) => element.classList.contains("dirty"));
    await tab.locator(".tab-actions .action-label").click();
    if (isDirty) {
      await this.page.getByRole("button", { name: "Don't Save" }).click();
    }
    await tabs.nth(count - 1).waitFor({ state: "detached" });
  }

  async reset(): Promise<void> {
    await this.page.keyboard.press("Escape");
    const last = this.page.locator(".tabs-container .tab").last();
    while ((await last.count()) > 0) {
      await this.close(last);
    }
    await this.run("Notifications: Clear All Notifications");
  }
}
