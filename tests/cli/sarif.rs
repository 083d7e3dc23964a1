//! What a project's CI uses: `check --format sarif`, and the pre-commit hooks.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::{examples, ptxls_in};

const KERNEL: &str = r#"__device__ int f(int total, int step) {
  /* é😀 */ asm("add.s32 %0, %0, %1;" : "=r"(total) : "r"(step));
}
"#;

const MODULE: &str = ".version 8.0\n.target sm_70\n.address_size 64\n.entry k() {\n.reg .b32 r;\n\
                      .reg .b32 r;\nredux.sync.add.s32 r, 1, 1;\nret;\n}\n";

/// The exit status, and the log's only run.
fn sarif(folder: &Path, paths: &[&str], input: &str) -> (i32, Value) {
    let run = ptxls_in(folder, &[&["check", "--format", "sarif"], paths].concat(), input);
    let mut log: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(log["version"], "2.1.0");
    (run.status, log["runs"][0].take())
}

fn result<'a>(run: &'a Value, code: &str) -> &'a Value {
    let found = run["results"].as_array().unwrap().iter().find(|it| it["ruleId"] == code);
    found.unwrap_or_else(|| panic!("no {code} in {run:#}"))
}

fn with_first_fix(text: &str, result: &Value) -> String {
    let offset = |line: &Value, column: &Value| {
        let lines = text.split_inclusive('\n').take(line.as_u64().unwrap() as usize - 1);
        let start: usize = lines.map(str::len).sum();
        start + text[start..].char_indices().nth(column.as_u64().unwrap() as usize - 1).unwrap().0
    };
    let mut fixed = text.to_owned();
    for change in
        result["fixes"][0]["artifactChanges"][0]["replacements"].as_array().unwrap().iter().rev()
    {
        let at = &change["deletedRegion"];
        let range =
            offset(&at["startLine"], &at["startColumn"])..offset(&at["endLine"], &at["endColumn"]);
        fixed.replace_range(range, change["insertedContent"]["text"].as_str().unwrap());
    }
    fixed
}

#[test]
fn a_result_has_its_rule_its_place_and_its_fix() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    fs::create_dir(root.join("a b")).unwrap();
    fs::write(root.join("a b/[é]#.cu"), KERNEL).unwrap();
    for path in [".", "a b/../a b", root.to_str().unwrap()] {
        let (status, run) = sarif(&root, &[path], "");
        let found = result(&run, "asm-output-read");
        assert_eq!((status, &found["level"]), (0, &json!("warning")));
        assert_eq!(
            found["locations"][0]["physicalLocation"],
            json!({
                "artifactLocation": { "uri": "a%20b/%5B%C3%A9%5D%23.cu", "uriBaseId": "%SRCROOT%" },
                "region": { "startLine": 2, "startColumn": 29, "endLine": 2, "endColumn": 31 },
            })
        );
        assert_eq!(with_first_fix(KERNEL, found), KERNEL.replace("=r", "+r"));
    }

    let (_, run) = sarif(&examples(), &[root.to_str().unwrap()], "");
    let outside = &run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"];
    assert!(outside["uri"].as_str().unwrap().starts_with("file:///"), "{outside}");
    assert_eq!(outside["uriBaseId"], Value::Null);
}

#[test]
fn related_places_and_fixes_reach_beyond_the_line() {
    let (status, run) = sarif(&examples(), &["-"], MODULE);
    assert_eq!(status, 1);
    let duplicate = result(&run, "duplicate-name");
    assert_eq!(duplicate["relatedLocations"][0]["physicalLocation"]["region"]["startLine"], 5);
    assert_eq!(
        with_first_fix(MODULE, result(&run, "needs-target")),
        MODULE.replace("sm_70", "sm_80")
    );
    for found in run["results"].as_array().unwrap() {
        let rule = &run["tool"]["driver"]["rules"][found["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!(rule["id"], found["ruleId"]);
    }
}

#[test]
fn a_rule_is_described_and_a_message_has_no_placeholders() {
    let (_, run) = sarif(&examples(), &["-"], ".version 8.0\n.target sm_80\n.entry k() {\nret;\n");
    assert!(result(&run, "syntax")["message"]["text"].as_str().unwrap().contains("}}"), "{run:#}");
    let description =
        run["tool"]["driver"]["rules"][0]["fullDescription"]["text"].as_str().unwrap();
    assert!(description.starts_with("The text is not PTX."), "{description}");
}

#[test]
fn the_log_is_whole_with_no_findings_and_with_an_unreadable_file() {
    let (status, run) = sarif(&examples(), &["dot.cu"], "");
    assert_eq!((status, &run["results"]), (0, &json!([])));
    assert_eq!(run["invocations"][0]["executionSuccessful"], true);

    let (status, run) = sarif(&examples(), &["missing.cu", "dot.cu"], "");
    let invocation = &run["invocations"][0];
    assert_eq!((status, &invocation["executionSuccessful"]), (2, &json!(false)));
    assert!(invocation["toolExecutionNotifications"][0].to_string().contains("missing.cu"));
}

#[test]
fn only_check_writes_sarif() {
    let run = ptxls_in(&examples(), &["list", "--format", "sarif", "dot.cubin"], "");
    assert_eq!(run.status, 2);
    assert!(run.stderr.contains("invalid value 'sarif'"), "{}", run.stderr);
}

#[test]
fn check_takes_every_kind_of_file_that_the_hooks_pass() {
    let folder = tempfile::tempdir().unwrap();
    let hooks = include_str!("../../.pre-commit-hooks.yaml");
    let lists: Vec<&str> =
        hooks.lines().filter_map(|line| line.split_once(r"\.(")?.1.strip_suffix(")$")).collect();
    assert!(matches!(lists[..], [built, on_path] if built == on_path), "{lists:?}");
    for extension in lists[0].split('|') {
        let name = format!("empty.{extension}");
        fs::write(folder.path().join(&name), "").unwrap();
        let run = ptxls_in(folder.path(), &["check", &name], "");
        assert_ne!(run.status, 2, "{}", run.stderr);
    }
}
