import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, afterEach, before, test } from "node:test";
import { Workbench, expectText } from "./workbench";

const vscode = new Workbench();
const page = readFileSync("../../tests/profiles/dot.csv", "utf8");

const column = `.version 8.0
.target sm_80
.address_size 64

.visible .entry column() .reqntid 32
{
  .shared .align 4 .b8 tile[4224];
  .reg .b32 %row, %base, %cell;
  mov.u32 %row, %tid.x;
  mov.u32 %base, tile;
  mad.lo.u32 %cell, %row, 128, %base;
  st.shared.u32 [%cell], %row;
  ret;
}
`;

before(() =>
  vscode.start({
    files: {
      "column.ptx": column,
      "dot.csv": page,
      "stale.csv": page.replace("FADD", "FMUL"),
    },
  }),
);
after(() => vscode.stop());
afterEach(async ({ name }) => {
  await vscode.screenshot(name);
  await vscode.reset();
});

async function link(name: string): Promise<void> {
  await vscode.run("PTX: Link a profile…");
  const dialog = vscode.page.locator(".quick-input-widget");
  await dialog.locator(".monaco-list-row", { hasText: name }).click();
}

test("a loop's lens opens the graph, where the loop stands out", async () => {
  await vscode.openListing("dot.sass");
  await vscode.find("FADD R4");
  await vscode.page.locator(".codelens-decoration a", { hasText: /^loop at dot\.cu:16/ }).click();
  const panel = vscode.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  await expectText(panel.locator("button.in-loop"), /loop at dot\.cu:16.*10 instructions.*FADD/s);
  assert.equal(await panel.locator("button.in-loop").count(), 1);
  assert.equal(await panel.locator("g.back").count(), 1);
});

test("one command goes to the peak of register pressure", async () => {
  await vscode.openListing("dot.sass");
  await vscode.find("EXIT");
  await vscode.run("PTX: Go to the peak of register pressure");
  await expectText(vscode.notifications(), /The peak is 8 live registers, at 0xc0/);
  await expectText(vscode.cursorLine(0), /\/\*00c0\*\//);
});

test("a profile is linked, and its worst stall leads to a load", async () => {
  await vscode.openListing("dot.sass");
  await link("stale.csv");
  await expectText(vscode.notifications(), /another build of `dot`: at 0x1c0/);
  await link("dot.csv");
  await expectText(vscode.notifications(), /dot\.csv is linked to 1 function/);
  await vscode.run("PTX: Go to a hot spot…");
  await vscode.pick("Costliest instructions and source lines", "FMUL at 0x100");
  await expectText(vscode.cursorLine(0), /FMUL R6.*1250 samples/);
  await vscode.expectFocus("dot.sass");
  await vscode.page.keyboard.press("F12");
  await expectText(vscode.page.locator(".peekview-widget .head"), /Definitions \(2\)/);
  await expectText(vscode.page.locator(".peekview-widget .ref-tree"), /LDG\.E.*LDG\.E/s);
  await vscode.page.keyboard.press("Escape");
  await vscode.run("PTX: Unlink the profile");
  await expectText(vscode.lines(0), /^(?!.*samples).*FMUL R6/s);
});

test("a bank conflict goes when the rows are padded as its hover says", async () => {
  const store = vscode.lines(0).filter({ hasText: "st.shared" });
  await vscode.open("column.ptx", "PTX");
  await expectText(store, /32 wavefronts \(ideal 1\)/);
  await vscode.find("st.shared");
  await vscode.expectHover(/Padding each row of 128 bytes to 132 gives 1 wavefront\./);
  await vscode.find("128");
  await vscode.page.keyboard.press("Control+Shift+ArrowRight");
  await vscode.page.keyboard.insertText("132");
  await expectText(store, /\b1 wavefront\s*$/);
});
