import assert from "node:assert/strict";
import { chmodSync, existsSync } from "node:fs";
import * as path from "node:path";
import { after, test } from "node:test";
import { Workbench, eventually, expectText } from "./workbench";

const vscode = new Workbench();
after(async () => {
  await vscode.screenshot("trust");
  await vscode.stop();
});

test("a program that the workspace names runs only once the workspace is trusted", async () => {
  const program = path.join(vscode.folder, "own-server");
  const witness = path.join(vscode.folder, "it-ran");
  const files = {
    "own-server": `#!/bin/sh\ntouch '${witness}'\nexec '${path.resolve("server", "ptxls")}' "$@"\n`,
    ".vscode/settings.json": JSON.stringify({ "ptxls.serverPath": program }),
  };
  await vscode.start({ files, isTrusted: false });
  chmodSync(program, 0o755);
  await vscode.openListing("dot.sass");
  await vscode.find("IMAD R2, R2");
  await vscode.expectHover(/mad\.lo\.s32/);
  await vscode.open("dot.ptx", "PTX");
  await vscode.run("PTX: Show SASS");
  await expectText(vscode.notifications(), /needs a workspace that you trust/);
  assert.ok(!existsSync(witness));

  await vscode.page.locator(".statusbar").getByText("Restricted Mode").click();
  await vscode.page
    .getByRole("button", { name: /^Trust\b/ })
    .first()
    .click();
  await eventually(() => {
    assert.ok(existsSync(witness));
  });
});
