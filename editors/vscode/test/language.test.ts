import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import * as path from "node:path";
import { test } from "node:test";
import cases from "../../nvim/tests/detection-cases.json";
import inlineCases from "../../nvim/tests/inline-cases.json";
import { hasInlinePtx } from "../src/guest/language";
import { languageOf } from "../src/language";

const extensionOf = (name: string) => path.extname(name).slice(1).toLowerCase();

test("claims files by their content, and leaves others alone", () => {
  for (const { name, text, language } of cases) {
    assert.equal(languageOf(extensionOf(name), () => text) ?? null, language, name);
  }
});

test("tells which C++ and Python has inline PTX", () => {
  for (const { name, language, text, hasPtx } of inlineCases) {
    assert.equal(
      hasInlinePtx(language, () => text),
      hasPtx,
      name,
    );
  }
});

const corpus = process.env.PTXLS_CORPUS ?? "";

test(
  "knows the corpus's files with their extensions taken away",
  { skip: !corpus && "PTXLS_CORPUS is not set" },
  () => {
    const names = readdirSync(corpus, { recursive: true, encoding: "utf8" }).filter(
      (name) => /\.(d?sass|elf|txt|nvdisasm|cuasm|ptxplus)$/.test(name) && !name.startsWith("decuda"),
    );
    assert.ok(names.length > 300);
    const expected = (name: string) => (name.includes("ptxplus") ? "ptx" : "nvsass");
    const missed = names.filter(
      (name) => languageOf("", () => readFileSync(path.join(corpus, name), "utf8")) !== expected(name),
    );
    assert.deepEqual(missed, []);
  },
);
