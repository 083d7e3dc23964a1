import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import * as path from "node:path";
import { after, afterEach, before, test } from "node:test";
import { Workbench, eventually, expectText } from "./workbench";

const vscode = new Workbench();
const program = path.join(vscode.folder, "counted-server");
const starts = path.join(vscode.folder, "..", "starts");
const startCount = () => (existsSync(starts) ? readFileSync(starts, "utf8").length : 0);
const problems = () => vscode.page.locator("#status\\.problems");
const suggestion = () => vscode.page.locator(".suggest-widget.visible .monaco-list-row.focused");
const signature = () => vscode.page.locator(".parameter-hints-widget.visible");

/** Stands for clangd's extension. It has a signature everywhere, and is the newest provider in each editor. */
const HOST_EXTENSION = {
  "../extensions/test.host-1.0.0/package.json": JSON.stringify({
    name: "host",
    publisher: "test",
    version: "1.0.0",
    engines: { vscode: "^1.91.0" },
    main: "main.js",
    activationEvents: ["*"],
  }),
  "../extensions/test.host-1.0.0/main.js": `
    const { languages, window, Position, TextEdit } = require("vscode");
    exports.activate = () => {
      const provideDocumentFormattingEdits = () => [TextEdit.insert(new Position(0, 0), "// By the host.\\n")];
      languages.registerDocumentFormattingEditProvider("cuda-cpp", { provideDocumentFormattingEdits });
      const provideSignatureHelp = () => ({ signatures: [{ label: "of_the_host()", parameters: [] }], activeSignature: 0 });
      window.onDidChangeActiveTextEditor(() => {
        languages.registerSignatureHelpProvider("cuda-cpp", { provideSignatureHelp }, "(");
        languages.registerDocumentHighlightProvider("cuda-cpp", { provideDocumentHighlights: () => [] });
      });
    };`,
};

function colourOf(text: string): Promise<string> {
  const span = vscode.lines(0).getByText(text, { exact: true }).first();
  return span.evaluate((element) => getComputedStyle(element).color, undefined, { timeout: 1000 });
}

async function openKernel(): Promise<void> {
  await vscode.open("inline.cu", "CUDA C\\+\\+");
  await expectText(vscode.lines(0), /\[%1\W*address\W*\]/);
}

before(async () => {
  const files = {
    ...HOST_EXTENSION,
    "counted-server": `#!/bin/sh\nprintf x >> '${starts}'\nexec '${path.resolve("server", "ptxls")}' "$@"\n`,
    "inline.cu": readFileSync("../nvim/tests/inline.cu"),
    "plain.py": 'print("asm")\n',
    "x86.cpp": 'void f(int x) {\n  asm volatile("mfence");\n}\n',
    ".vscode/settings.json": "{}",
  };
  await vscode.start({ files, machineSettings: { "ptxls.serverPath": program } });
});
after(() => vscode.stop());
afterEach(async ({ name }) => {
  await vscode.screenshot(name);
  await vscode.reset();
});

test("plain C++ and Python start no server, until PTX is pasted", async () => {
  await vscode.open("plain.py", "Python");
  await vscode.open("x86.cpp", "C\\+\\+");
  // This shows that the extension has seen both files. It starts the other server, so one start is expected.
  await vscode.openListing("dot.sass");
  assert.equal(startCount(), 1);

  await vscode.open("x86.cpp", "C\\+\\+");
  await vscode.find("asm");
  await vscode.page.keyboard.insertText('asm("ad.s32 %0, %0, 1;" : "+r"(x)); ');
  await expectText(problems(), /^\s*1/);
  assert.equal(startCount(), 2);
});

test("a running guest takes up a file when it gets PTX", async () => {
  await openKernel();
  await vscode.open("plain.py", "Python");
  await vscode.page.keyboard.insertText('tl.inline_asm_elementwise("neg.f32 $0, $1;", "=f,f", [row], t, True, 1)\n');
  await expectText(vscode.lines(0), /\$1\W*row\W*;/);
});

test("inline PTX is coloured, hovered and fixed", async () => {
  await openKernel();
  await eventually(async () => {
    assert.equal(new Set(await Promise.all(["ld", ".global", ".f32", "%1", "return"].map(colourOf))).size, 5);
  });
  await vscode.find("step))");
  await expectText(vscode.highlighted(0), /add\.s32/);
  await vscode.find("global.f32");
  await vscode.expectHover(/global/);

  await expectText(problems(), /^\s*0\s+1/);
  await vscode.page.keyboard.press("F8");
  await expectText(vscode.page.locator(".marker-widget"), /asm-output-read/);
  await vscode.page.keyboard.press("Control+.");
  await expectText(vscode.page.locator(".action-widget .monaco-list-row.focused"), /\+/);
  await vscode.page.keyboard.press("Enter");
  await expectText(vscode.lines(0), /"\+r"\(total\)/);
  await expectText(problems(), /^\s*0\s+0/);
});

test("completion and signatures open by themselves in a string", async () => {
  const { keyboard } = vscode.page;
  await openKernel();
  await vscode.find('" : "=r"');
  await keyboard.type(" popc");
  await expectText(suggestion(), /^popc\b/);
  await keyboard.press("Tab");
  await keyboard.type(".b3");
  await expectText(suggestion(), /^\.?b32\b/);
  await keyboard.press("Tab");
  await keyboard.type(" ");
  await expectText(signature(), /popc/);
  await keyboard.type("%");
  await expectText(suggestion(), /%/);
  await expectText(vscode.cursorLine(0), /; popc\.b32 %"/);
});

test("outside the strings, signatures are the host's", async () => {
  await openKernel();
  await vscode.find("return total");
  await vscode.page.keyboard.type("f(");
  await expectText(signature(), /of_the_host/);
});

test("the host's formatter stays the only one, and a setting sends the guest away", async () => {
  await openKernel();
  await vscode.run("Format Document");
  await expectText(vscode.lines(0), /By the host/);

  const coloured = await eventually(() => colourOf(".global"));
  vscode.write(".vscode/settings.json", JSON.stringify({ "ptxls.inlinePtx": false }));
  await expectText(problems(), /^\s*0\s+0/);
  await expectText(vscode.lines(0), /\[%1\]/);
  await vscode.lines(0).getByText(".global", { exact: true }).waitFor({ state: "detached" });
  vscode.write(".vscode/settings.json", "{}");
  await eventually(async () => {
    assert.equal(await colourOf(".global"), coloured);
  });
});
