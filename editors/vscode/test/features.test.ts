import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, afterEach, before, test } from "node:test";
import { Workbench, eventually, expectText } from "./workbench";

const vscode = new Workbench();
const listing = readFileSync("../../examples/dot.sass", "utf8");

before(() =>
  vscode.start({
    files: {
      "theme.sass": ".version\n  color: red\n.visible .entry\n  margin: 0\n",
      "book.ptx": '<?xml version="1.0"?>\n<pretext/>\n',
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
  await vscode.open("dot.sass", "NVIDIA SASS");
  await vscode.find("IMAD R2, R2");
  await vscode.expectHover(/mad\.lo\.s32 \$r2, \$r2, %ntid\.x, \$r7;/);
});

test("claims and colours a dump with no extension, and leaves stylesheets and PreTeXt alone", async () => {
  await vscode.open("book.ptx", "XML");
  await vscode.open("theme.sass", "(Sass|SCSS|Plain Text)");
  await vscode.open("_cuobjdump_complete_output_Ab3xYz", "NVIDIA SASS");
  const colour = (text: string) => vscode.lines(0).getByText(text, { exact: true }).first().getAttribute("class", { timeout: 1000 });
  await eventually(async () => {
    assert.equal(await colour("ret"), await colour("S2R"));
    assert.equal(new Set(await Promise.all(["S2R", "R2", "0x118", ".WIDE"].map(colour))).size, 4);
  });
});

test("the translation follows both cursors, and edits", async () => {
  const { keyboard } = vscode.page;
  await vscode.open("dot.sass", "NVIDIA SASS");
  await vscode.find("IMAD R2, R2");
  await vscode.run("PTX: Show PTXPlus translation");
  await expectText(vscode.highlighted(1), /^\s*mad\.lo\.s32 \$r2[^\n]*$/);
  await vscode.find("RED.E.ADD");
  await expectText(vscode.highlighted(1), /red\./);

  await keyboard.press("Control+2");
  await vscode.expectActive("dot.sass.ptxplus");
  await vscode.find("%ctaid.x");
  await expectText(vscode.highlighted(0), /S2R R2, SR_CTAID\.X/);
  await expectText(vscode.highlighted(1), /^$/);
  await vscode.expectHover(/%ctaid/);
  await keyboard.type("x");
  await expectText(vscode.page.locator(".monaco-editor-overlaymessage"), /read-only/);

  await keyboard.press("Control+1");
  await vscode.expectActive("dot.sass");
  await vscode.find("CTAID.X");
  await keyboard.press("Shift+Control+ArrowRight");
  await keyboard.insertText("TID");
  await expectText(vscode.highlighted(1), /\$r2, %tid\.x/);
});

test("the code lens opens the translation", async () => {
  await vscode.open("dot.sass", "NVIDIA SASS");
  await vscode.page.locator(".codelens-decoration a", { hasText: "PTXPlus" }).click();
  await expectText(vscode.lines(1), /\.entry dot/);
});
