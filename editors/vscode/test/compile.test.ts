import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import * as path from "node:path";
import { after, afterEach, before, test } from "node:test";
import { Workbench, eventually, expectText } from "./workbench";

const vscode = new Workbench();
const needsTools = { skip: !process.env.PTXLS_CUDA_PATH && "PTXLS_CUDA_PATH is not set" };
const status = () => vscode.page.locator("[id='ptxls.ptxls.compiled']");
const panel = () => vscode.page.frameLocator("iframe.webview").frameLocator("#active-frame");

/** A function of 126 blocks, of which the one with `membar.gl` is long. */
const steps = Array.from({ length: 63 }, (_, step) => {
  const body = step === 40 ? `membar.gl;\n${"membar.cta;\n".repeat(30)}membar.sys;\nmembar.cta;\n` : "membar.cta;\n";
  return `@p bra step${step};\n${body}step${step}:\n`;
});
const branches = `.version 8.0\n.target sm_80\n.func _ZN4deep5inner4walkEb(.reg .pred p) {\n${steps.join("")}}\n`;

const files = {
  "branches.ptx": branches,
  "one.cu": '__global__ void one(float *x) {\n#include "body.tpp"\n  *x = __sinf(*x);\n}\n',
  "body.tpp": "*x = __expf(*x);\n",
  nvcc: readFileSync("../nvim/tests/held-nvcc"),
};

before(() => vscode.start({ files, machineSettings: { "ptxls.cudaPath": vscode.folder } }));
after(() => vscode.stop());
afterEach(async ({ name }) => {
  await vscode.screenshot(name);
  await vscode.reset();
});

async function replace(text: string, by: string): Promise<void> {
  await vscode.find(text);
  for (let count = 0; count < text.length; count++) {
    await vscode.page.keyboard.press("Delete");
  }
  await vscode.page.keyboard.insertText(by);
}

/** Starts a compile, and returns while it runs. It goes on until the server ends it. */
async function hold(start: () => Promise<void>): Promise<void> {
  vscode.write("hold", "");
  await start();
  await eventually(() => {
    assert.ok(!existsSync(path.join(vscode.folder, "hold")));
  });
}

test("spills and conflicts are found, removed, and seen to go in the diff", needsTools, async () => {
  const { keyboard } = vscode.page;
  await vscode.open("gemm.cu", "CUDA C\\+\\+");
  await vscode.run("PTX: Choose target and flags…");
  await vscode.pick("Target to compile for", "sm_80");
  await vscode.page.getByPlaceholder("Flags, such as").fill("-DPLAIN_ROWS -DBLOCKS_PER_SM=4");
  await keyboard.press("Enter");
  await expectText(status(), /sm_80: gemm: 128 registers, \d+ spills, 16 bank conflicts/);
  await vscode.expectFocus("gemm.cu");
  await vscode.find("load_matrices(a[");
  await expectText(vscode.highlighted(1), /LDSM/);
  await expectText(vscode.underlined(0), /load_matrices\(a\[/);
  await vscode.expectHover(/bank conflicts in \d+ instructions: the worst takes 16 wavefronts/);

  await replace("ifdef PLAIN_ROWS", "if 0");
  await replace("128, BLOCKS_PER_SM", "128");
  await vscode.save();
  await vscode.page.getByRole("button", { name: "Show diff" }).click();
  await expectText(
    vscode.lines(1),
    /^gemm \(sm_80\): changed\s+registers 128 → \d+, spills \d+ → 0.*bank conflicts 16 → 0/s,
  );
});

test("a save shows the new SASS and its diff, a failure keeps them, and so does a reload", needsTools, async () => {
  await vscode.open("dot.cu", "CUDA C\\+\\+");
  await vscode.find("atomicAdd");
  await vscode.run("PTX: Show SASS");
  await expectText(vscode.highlighted(1), /RED\.E\.ADD/);
  await replace("weights[1]", "__sinf(weights[1])");
  await vscode.save();
  await expectText(status(), /dot changed/);
  await vscode.run("PTX: Show what changed");
  await expectText(vscode.lines(1), /\+ .*MUFU\.SIN .*dot\.cu:12/);
  await vscode.close(vscode.group(1).locator(".tab.active"));

  await vscode.group(0).locator(".tab").click();
  await vscode.expectFocus("dot.cu");
  await replace("__sinf", "no_such_thing");
  await vscode.save();
  await expectText(status(), /stale/);
  await vscode.find("product = x");
  await expectText(vscode.underlined(0), /no_such_thing/);
  await vscode.expectHover(/"no_such_thing" is undefined/);
  await expectText(vscode.highlighted(1), /LDG/);

  await replace("no_such_thing", "__cosf");
  await vscode.save();
  await expectText(status(), /dot changed/);
  await vscode.reload();
  await vscode.expectFocus("dot.cu");
  await expectText(status(), /sm_80: dot: \d+ registers/);
  await vscode.find("__cosf");
  await expectText(vscode.highlighted(1), /LDG/);
  await vscode.run("PTX: Show what changed");
  await expectText(vscode.notifications(), /no earlier build .* a reload/);
});

test("saves during a compile and of included files count, and a cancelled one leaves a mark", needsTools, async () => {
  await vscode.open("one.cu", "CUDA C\\+\\+");
  await hold(() => vscode.run("PTX: Show SASS"));
  await replace("__sinf", "__cosf");
  await vscode.save();
  await expectText(vscode.lines(1), /MUFU\.COS/);

  await replace("__cosf", "__log2f");
  await hold(() => vscode.save());
  await vscode.page.locator("[id='status.progress']").click();
  await vscode.page.getByRole("button", { name: "Cancel", exact: true }).click();
  await expectText(status(), /stale/);
  await expectText(vscode.lines(1), /STALE, since the compile was cancelled/);
  await expectText(vscode.lines(1), /MUFU\.COS/);

  await vscode.group(0).locator(".tab").click();
  await vscode.open("body.tpp", "C\\+\\+");
  await replace("__expf", "__sinf");
  await vscode.save();
  await expectText(vscode.lines(1), /MUFU\.SIN/);
});

test("a disassembly is offered, follows its binary, and comes back with its translation", needsTools, async () => {
  await vscode.fileInExplorer("dot.cubin").click();
  await expectText(vscode.notifications(), /dot\.cubin has device code for sm_80/);
  await vscode.page.locator(".notifications-toasts").getByRole("button", { name: "Disassemble" }).click();
  await vscode.expectFocus("dot.cubin.nvsass");
  await vscode.expectLenses();
  await vscode.run("PTX: Show PTXPlus translation");
  await expectText(vscode.lines(1), /\$r2/);
  vscode.write("dot.cubin", "no binary");
  await expectText(vscode.notifications(), /The listing of dot\.cubin is stale/);
  await vscode.expectFocus("dot.cubin.nvsass");
  await vscode.expectAnywhere("STALE, since");
  await expectText(vscode.lines(1), /\.entry dot|\$r2/);
  vscode.write("dot.cubin", readFileSync("../../tests/kernels/sm_120/kernels.cubin"));
  await vscode.page.keyboard.press("Control+2");
  await vscode.expectFocus("dot.cubin.nvsass.ptxplus");
  await vscode.expectAnywhere(".target sm_120");
  await vscode.page.keyboard.press("Control+Home");
  await expectText(vscode.lines(1), /\.target sm_120/);
  await vscode.reload();
  await expectText(vscode.lines(0), /\w/);
  await expectText(vscode.lines(1), /\.target sm_120/);
});

test("a large graph opens at the cursor, zooms, fits, expands, follows edits and comes back", async () => {
  const { keyboard, mouse } = vscode.page;
  const boxOf = async (selector: string) => (await panel().locator(selector).boundingBox()) ?? assert.fail(selector);
  await vscode.open("branches.ptx", "PTX");
  await vscode.find("membar.gl");
  await vscode.run("PTX: Show control-flow graph");
  await expectText(vscode.group(1).locator(".tab"), /^walk: control flow/);
  await expectText(panel().locator(".current"), /^(?!.*membar\.sys).*membar\.gl.*10 more/s);
  // The panel may be drawn before it has its final size.
  const [frame, opened] = await eventually(async () => {
    const [frame, block] = [(await vscode.group(1).boundingBox()) ?? assert.fail(), await boxOf(".current")];
    assert.ok(block.y > frame.y && block.y < frame.y + frame.height / 2 && block.height > 250);
    return [frame, block] as const;
  });
  await panel().getByText("10 more").click();
  await expectText(panel().locator(".current"), /membar\.sys/);

  await mouse.move(opened.x, opened.y);
  await keyboard.down("Control");
  await mouse.wheel(0, 100);
  await keyboard.up("Control");
  await eventually(async () => {
    const zoomed = await boxOf(".current");
    assert.ok(zoomed.width < 0.9 * opened.width && Math.hypot(zoomed.x - opened.x, zoomed.y - opened.y) < 3);
  });
  await panel().getByRole("button", { name: "Fit" }).click();
  await eventually(async () => {
    const whole = await boxOf("main");
    assert.ok(whole.y >= frame.y && whole.y + whole.height <= frame.y + frame.height + 1);
  });

  await vscode.group(0).locator(".tab").click();
  await vscode.expectFocus("branches.ptx");
  await replace("membar.gl", "fence.sc.gpu");
  await expectText(panel().locator("main"), /fence\.sc\.gpu/);
  await vscode.save();
  await vscode.reload();
  await expectText(panel().locator("main"), /fence\.sc\.gpu/);
});
