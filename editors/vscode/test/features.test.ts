import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, afterEach, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { Workbench, eventually, expectText } from "./workbench";

const vscode = new Workbench();
const listing = readFileSync("../../examples/dot.sass", "utf8");
const closedUri = `${pathToFileURL(vscode.folder).href}/closed.sass`;
const image = (name: string) => `Fatbin elf code:\ncode for sm_80\nFunction : ${name}\n/*0000*/ MOV R1, 0x1;\n`;
const associations = (table: object) => JSON.stringify({ "files.associations": table });
const needsTools = { skip: !process.env.PTXLS_CUDA_PATH && "PTXLS_CUDA_PATH is not set" };

before(() =>
  vscode.start({
    files: {
      "theme.sass": ".version\n  color: red\n.visible .entry\n  margin: 0\n",
      "two.nvsass": image("first") + image("second"),
      "late.nvsass": image("late"),
      "closed.sass": listing,
      "associated.log": listing,
      "chosen.txt": listing,
      "kept.txt": listing,
      "empty.ptx": "",
      "kernels.fatbin": readFileSync("../../tests/binaries/kernels.fatbin"),
      ".vscode/settings.json": associations({ "*.log": "log" }),
      "notes.md": `[PTXPlus](ptxls-ptxplus:/closed.sass.ptxplus?${encodeURIComponent(closedUri)})\n`,
      "book.ptx": '<?xml version="1.0"?>\n<pretext/>\n',
      "markup.ptx": `.version 8.0\n.target sm_80\n.func f(.reg .pred p) {\n@p bra /* <img src=x> */ end;\nmembar.gl;\nend:\nret;\n}\n`,
      _cuobjdump_complete_output_Ab3xYz: `Fatbin ptx code:\n.version 8.0\n.target sm_80\n.func f() { ret; }\nFatbin elf code:\n${listing}`,
    },
  }),
);
after(() => vscode.stop());
afterEach(async ({ name }) => {
  await vscode.screenshot(name);
  await vscode.reset();
});

test("hover shows an instruction as PTXPlus", async () => {
  await vscode.openListing("dot.sass");
  await vscode.find("IMAD R2, R2");
  await vscode.expectHover(/mad\.lo\.s32 \$r2, \$r2, %ntid\.x, \$r7;/);
});

test("claims and colours a dump with no extension, and leaves stylesheets and PreTeXt alone", async () => {
  await vscode.open("book.ptx", "XML");
  await vscode.open("theme.sass", "(Sass|SCSS|Plain Text)");
  await vscode.open("_cuobjdump_complete_output_Ab3xYz", "NVIDIA SASS");
  const colour = (text: string) => vscode.lines(0).getByText(text, { exact: true }).first().getAttribute("class");
  await eventually(async () => {
    assert.equal(await colour("ret"), await colour("S2R"));
    assert.equal(new Set(await Promise.all(["S2R", "R2", "0x118", ".WIDE"].map(colour))).size, 4);
  });
});

test("the translation follows both cursors, and edits", async () => {
  const { keyboard } = vscode.page;
  await vscode.openListing("dot.sass");
  await vscode.find("IMAD R2, R2");
  await vscode.run("PTX: Show PTXPlus translation");
  await expectText(vscode.highlighted(1), /^\s*mad\.lo\.s32 \$r2[^\n]*$/);
  await vscode.find("RED.E.ADD");
  await expectText(vscode.highlighted(1), /red\./);

  await keyboard.press("Control+2");
  await vscode.expectFocus("dot.sass.ptxplus");
  await vscode.find("%ctaid.x");
  await expectText(vscode.highlighted(0), /S2R R2, SR_CTAID\.X/);
  await expectText(vscode.highlighted(1), /^$/);
  await vscode.expectHover(/%ctaid/);
  await keyboard.type("x");
  await expectText(vscode.page.locator(".monaco-editor-overlaymessage"), /read-only/);

  await keyboard.press("Control+1");
  await vscode.expectFocus("dot.sass");
  await vscode.find("CTAID.X");
  await keyboard.press("Shift+Control+ArrowRight");
  await keyboard.insertText("TID");
  await expectText(vscode.highlighted(1), /\$r2, %tid\.x/);
});

for (const [command, name, product, atomic] of [
  ["Show as plain PTX", "dot.sass.ptx", /mad\.lo\.s32 %r/, "red.global"],
  ["Show as CUDA C++", "dot.sass.cu", /blockIdx\.x \* blockDim\.x/, "atomicAdd"],
] as const) {
  test(`"${command}" follows both cursors`, async () => {
    await vscode.openListing("dot.sass");
    await vscode.find("IMAD R2, R2");
    await vscode.run(`PTX: ${command}`);
    await expectText(vscode.highlighted(1), product);

    await vscode.page.keyboard.press("Control+2");
    await vscode.expectFocus(name);
    await vscode.find(atomic);
    await expectText(vscode.highlighted(0), /RED\.E\.ADD/);
  });
}

test("the translation takes up PTX that a build writes later", async () => {
  await vscode.openListing("late.nvsass");
  await vscode.run("PTX: Show PTXPlus translation");
  await expectText(vscode.lines(1), /\.entry late/);
  vscode.write("late.ptx", ".version 8.0\n.target sm_80\n.entry late(.param .u32 row_count) { ret; }\n");
  await expectText(vscode.lines(1), /row_count/);
  // The new row moves those below it, which must not happen under the next test's click.
  await vscode.fileInExplorer("late.ptx").waitFor();
});

test("the translation stays on its image when lines are added above", async () => {
  const { keyboard } = vscode.page;
  await vscode.openListing("two.nvsass");
  await vscode.find("second");
  await vscode.run("PTX: Show PTXPlus translation");
  await expectText(vscode.lines(1), /\.entry second/);
  await keyboard.press("Control+Home");
  await keyboard.insertText("\n".repeat(4));
  await vscode.find("second");
  await keyboard.insertText("edited_");
  await expectText(vscode.lines(1), /^(?!.*first).*\.entry edited_second/s);
});

test("a link into a closed translation restores it", async () => {
  await vscode.open("notes.md", "Markdown");
  await vscode.lines(0).locator(".detected-link").first().waitFor();
  // VS Code redraws a link under a mouse with Control held, so a click can lose its target.
  await vscode.find("closed.sass");
  await vscode.run("Open Link");
  await vscode.expectFocus("closed.sass.ptxplus");
  await expectText(vscode.lines(0), /\.entry dot/);
});

test("the code lens opens the translation", async () => {
  await vscode.openListing("dot.sass");
  await vscode.page.locator(".codelens-decoration a", { hasText: "PTXPlus" }).click();
  await expectText(vscode.lines(1), /\.entry dot/);
});

test("an address leads to its parameter, and a faulting one to its source", async () => {
  await vscode.openListing("dot.sass");
  await expectText(vscode.lines(0), /c\[0x0\]\[0x168\].*(dot_param_1|param 1)/);
  await vscode.run("PTX: Go to address…");
  await vscode.answer("c[0x3][0x4]");
  await expectText(vscode.notifications(), /weights\+0x4/);
  await expectText(vscode.cursorLine(0), /\.const .* weights/);

  await vscode.open("dot.nvdisasm", "NVIDIA SASS");
  await vscode.run("PTX: Go to address…");
  await vscode.answer("dot+0x90");
  await expectText(vscode.cursorLine(0), /LDG\.E R4/);
  await vscode.run("PTX: Go to source line");
  await expectText(vscode.cursorLine(1), /product = x\[i\]/);
});

test("the graph's blocks lead to their code, and a file's markup stays text", async () => {
  await vscode.open("markup.ptx", "PTX");
  await vscode.find("bra");
  await vscode.run("PTX: Show control-flow graph");
  const panel = vscode.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  await expectText(panel.locator("main"), /<img src=x>/);
  assert.equal(await panel.locator("main button").count(), 3);
  assert.equal(await panel.locator("polyline").count(), 3);
  assert.equal(await panel.locator("img").count(), 0);
  await panel.locator("main button", { hasText: "membar" }).click();
  await expectText(vscode.cursorLine(0), /membar/);
  await panel.getByRole("button", { name: "Open as DOT" }).click();
  await expectText(vscode.page.locator(".monaco-editor[data-uri*='markup.ptx.dot'] .view-line"), /digraph/);
});

test("a cubin is disassembled", needsTools, async () => {
  await vscode.fileInExplorer("dot.cubin").click();
  await vscode.expectActive("dot.cubin");
  await vscode.run("PTX: Disassemble");
  await vscode.expectFocus("dot.cubin.nvsass");
  await expectText(vscode.cursorLine(0), /Function : dot/);
  await vscode.expectLenses();
  await vscode.find("IMAD R2, R2");
  await vscode.expectHover(/mad\.lo\.s32/);
});

test("one kernel of a library is picked, and has its names and lines", needsTools, async () => {
  await vscode.fileInExplorer("kernels.fatbin").click();
  await vscode.expectActive("kernels.fatbin");
  await vscode.run("PTX: Disassemble");
  await vscode.pick("Target to disassemble", "sm_80");
  await vscode.pick("Kernel to disassemble", "scale<int>");
  await vscode.expectFocus("scale.kernels.fatbin.sm_80.nvsass");
  await expectText(vscode.cursorLine(0), /Function : _ZN4math5scaleIi/);
  await vscode.expectLenses();
  await vscode.find("LDC R");
  await vscode.expectHover(/factors.*kernels\.cu:6/s);
});

test("associations and the user's choice win, and a change to them keeps a listing", async () => {
  await vscode.open("associated.log", "Log");
  await vscode.open("chosen.txt", "NVIDIA SASS");
  await vscode.run("Change Language Mode");
  await vscode.pick("Select Language Mode", "Plain Text");
  await vscode.expectLanguage("Plain Text");
  await vscode.openListing("kept.txt");
  await vscode.open("associated.log", "Log");

  vscode.write(".vscode/settings.json", associations({ "*.other": "xml" }));
  await vscode.expectLanguage("NVIDIA SASS");
  await vscode.openListing("kept.txt");
  await vscode.open("chosen.txt", "Plain Text");
});

test("Enter after a fully typed version or target starts a new line", async () => {
  const { keyboard } = vscode.page;
  await vscode.open("empty.ptx", "PTX");
  for (const [directive, word] of [
    [".version", "8.0"],
    [".target", "sm_90"],
  ] as const) {
    await keyboard.insertText(`${directive} `);
    await keyboard.type(word);
    await expectText(vscode.page.locator(".suggest-widget.visible .monaco-list-row.focused"), RegExp(`^${word}\\b`));
    await keyboard.press("Enter");
  }
  await keyboard.insertText("// end");
  await expectText(vscode.lines(0), /^\.version 8\.0\n\.target sm_90\n\/\/ end$/);
});

test("inlay hints can be chosen", async () => {
  await vscode.openListing("dot.sass");
  for (const pattern of [/mad\.lo\.s32/, /^(?!.*mad\.lo)/s]) {
    await vscode.run("PTX: Choose inlay hints…");
    await vscode.page.locator(".quick-input-list").getByText("PTXPlus", { exact: true }).click();
    await vscode.page.getByRole("button", { name: "OK" }).click();
    await expectText(vscode.lines(0), pattern);
  }
});

test("PTX is checked and completed as it is typed", async () => {
  const { keyboard } = vscode.page;
  const problems = vscode.page.locator("#status\\.problems");
  await vscode.open("dot.ptx", "PTX");
  await vscode.find("ld.param.u32");
  await keyboard.press("Control+Enter");
  await keyboard.type("ld.sha");
  await expectText(problems, /^\s*[1-9]/);
  await keyboard.press("Control+Space");
  await expectText(vscode.page.locator(".suggest-widget.visible .monaco-list-row.focused"), /^\.?shared\b/);
  await keyboard.press("Enter");
  await keyboard.insertText(".f32 %f1, [%r1];");
  await expectText(vscode.cursorLine(0), /ld\.shared\.f32/);
  await expectText(problems, /^\s*0/);
});
