//! Compiling on request. The tests that need NVIDIA's compilers are named `oracle_`.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::{Value, json};

use crate::client::Client;
use crate::{example, uri_of};

fn write_program(path: &Path, script: &str) {
    fs::write(path, format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

fn client_with(options: Value) -> Client {
    let capabilities = json!({ "experimental": { "ptxlsViews": true } });
    Client::with(json!({ "capabilities": capabilities, "initializationOptions": options }))
}

/// The result, and the source's diagnostics as `LINE SOURCE: MESSAGE`, if it has or had any.
fn show(client: &mut Client, source: &Path, options: Value, has_findings: bool) -> (Value, String) {
    let shown = client.command("ptxls.showSass", json!([uri_of(source), options]));
    let published = has_findings.then(|| client.take(|it| it["params"]["uri"] == uri_of(source)));
    let describe = |it: &Value| {
        let line = it["range"]["start"]["line"].as_u64().unwrap() + 1;
        format!("{line} {}: {}\n", it["source"].as_str().unwrap(), it["message"].as_str().unwrap())
    };
    let findings = published.iter().flat_map(|it| it["params"]["diagnostics"].as_array().unwrap());
    (shown, findings.map(describe).collect())
}

/// The listing's lines that are linked to a source line, which counts from 1.
fn linked(shown: &Value, line: usize) -> String {
    let lines: Vec<&str> = shown["text"].as_str().unwrap().lines().collect();
    let links =
        shown["links"].as_array().unwrap().iter().filter(|it| it["source"]["first"] == line - 1);
    let number = |value: &Value| value.as_u64().unwrap() as usize;
    links
        .map(|it| lines[number(&it["view"]["first"])..=number(&it["view"]["last"])].join("\n"))
        .collect()
}

fn line_of(text: &str, needle: &str) -> usize {
    text.lines().position(|line| line.contains(needle)).unwrap() + 1
}

#[test]
fn a_project_gives_flags_but_never_the_program() {
    let folder = tempfile::tempdir().unwrap();
    let (root, source) = (folder.path(), folder.path().join("a.cu"));
    write_program(
        &root.join("nvcc"),
        r#"echo "$@" > arguments; echo "../a.cu(2): error: no such thing" >&2; exit 1"#,
    );
    fs::write(&source, "\n  thing;\n").unwrap();
    fs::create_dir(root.join("build")).unwrap();
    fs::write(root.join("build/paths.rsp"), "-I\"../my headers\"").unwrap();
    let command = "./own-nvcc -ccbin ./own -DN=4 --options-file paths.rsp -arch=sm_86 -c ../a.cu";
    let entries =
        json!([{ "directory": root.join("build"), "file": "../a.cu", "command": command }]);
    fs::write(root.join("build/compile_commands.json"), format!("\u{feff}{entries}")).unwrap();
    let mut client = client_with(json!({ "cudaPath": root, "compileFlags": ["-DM"] }));
    client.open_as(&uri_of(&source), "cuda", "\n  thing;\n");
    client.diagnostics(&uri_of(&source));
    assert!(!root.join("build/arguments").exists());

    let (shown, findings) = show(&mut client, &source, json!({ "flags": "-DL='a b'" }), true);
    let arguments = fs::read_to_string(root.join("build/arguments")).unwrap();
    assert!(
        arguments.starts_with("-arch=sm_86 -DN=4 -I../my headers -DM -DL=a b -o "),
        "{arguments}"
    );
    assert_eq!(
        (&shown["error"], &*findings),
        (&json!("nvcc failed: no such thing"), "2 nvcc: no such thing\n")
    );
    client.finish();
}

#[test]
fn no_flags_come_from_above_the_project() {
    let folder = tempfile::tempdir().unwrap();
    let (outer, project) = (folder.path(), folder.path().join("project"));
    let source = project.join("src/a.cu");
    fs::create_dir_all(project.join("src")).unwrap();
    fs::write(&source, "").unwrap();
    write_program(&outer.join("nvcc"), "exit 1");
    let record = |folder: &Path, command: &str| {
        let entries = json!([{ "directory": ".", "file": source, "command": command }]);
        fs::write(folder.join("compile_commands.json"), entries.to_string()).unwrap();
    };
    let command_with = |workspace: Option<&Path>| {
        let mut client = Client::with(json!({
            "capabilities": { "experimental": { "ptxlsViews": true } },
            "initializationOptions": { "cudaPath": outer },
            "rootUri": workspace.map(uri_of),
        }));
        let (shown, _) = show(&mut client, &source, Value::Null, false);
        client.finish();
        shown["text"].as_str().unwrap().lines().next().unwrap().to_owned()
    };
    record(outer, "nvcc -DOUTER");
    assert_eq!(command_with(Some(outer)), "// nvcc -arch=sm_80 -DOUTER a.cu");
    assert_eq!(command_with(Some(&project)), "// nvcc -arch=sm_80 a.cu");
    assert_eq!(command_with(None), "// nvcc -arch=sm_80 a.cu");
    fs::create_dir(project.join(".git")).unwrap();
    assert_eq!(command_with(None), "// nvcc -arch=sm_80 a.cu");
    record(&project, "nvcc -DOWN");
    assert_eq!(command_with(None), "// nvcc -arch=sm_80 -DOWN a.cu");
    assert_eq!(command_with(Some(&project.join("src"))), "// nvcc -arch=sm_80 -DOWN a.cu");
    fs::remove_file(project.join("compile_commands.json")).unwrap();
    assert_eq!(command_with(Some(outer)), "// nvcc -arch=sm_80 -DOUTER a.cu");
}

#[test]
fn a_missing_compiler_is_named() {
    let mut server = Client::server();
    server.env_clear().env("HOME", "/nowhere");
    let mut client = Client::of(server, json!({ "capabilities": {} }));
    let (shown, _) = show(&mut client, &example("dot.cu"), Value::Null, false);
    assert!(shown["error"].as_str().unwrap().starts_with("nvcc was not found: install"), "{shown}");
    client.finish();
}

#[test]
fn a_compile_ends_the_one_before_it() {
    let folder = tempfile::tempdir().unwrap();
    let (source, pipe) = (folder.path().join("a.cu"), folder.path().join("pipe"));
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    write_program(
        &folder.path().join("nvcc"),
        "[ $2 = -DSLOW ] || exit 1; exec > pipe; echo started; exec sleep 600",
    );
    let mut client = client_with(json!({ "cudaPath": folder.path() }));
    let slow = json!({ "command": "ptxls.showSass", "arguments": [uri_of(&source), { "flags": "-DSLOW" }] });
    let id = client.ask("workspace/executeCommand", slow);
    let mut pipe = BufReader::new(fs::File::open(pipe).unwrap());
    pipe.read_line(&mut String::new()).unwrap();
    show(&mut client, &source, Value::Null, false);
    // The pipe ends when the last process that holds it does.
    pipe.read_to_end(&mut Vec::new()).unwrap();
    assert_eq!(client.reply(id)["error"]["code"], -32800);
    client.finish();
}

#[test]
#[ignore = "needs nvcc"]
fn oracle_each_build_is_linked_and_compared_with_the_last() {
    let folder = tempfile::tempdir().unwrap();
    let (source, text) =
        (folder.path().join("gemm.cu"), fs::read_to_string(example("gemm.cu")).unwrap());
    fs::write(&source, &text).unwrap();
    let mut client = client_with(json!({}));
    let (first, findings) =
        show(&mut client, &source, json!({ "flags": "-DPLAIN_ROWS -DBLOCKS_PER_SM=4" }), true);
    for line in ["mma.sync", "multiply(sums"] {
        assert!(linked(&first, line_of(&text, line)).contains("HMMA"), "{line}");
    }
    let conflict = format!("{} ptxls: bank conflicts", line_of(&text, "load_matrices(a["));
    let spill = format!(
        "{} ptxas: Registers are spilled to local memory in function 'gemm'",
        line_of(&text, "__global__")
    );
    assert!(findings.contains(&conflict) && findings.contains(&spill), "{findings}");

    let (second, findings) = show(&mut client, &source, Value::Null, true);
    let changes = client.command("ptxls.showChanges", json!([uri_of(&source)]));
    for text in [&second["summary"], &changes["text"]].map(|it| it.as_str().unwrap()) {
        assert!(text.contains("registers 128 → ") && text.contains(" → 0, reloads"), "{text}");
    }
    assert_eq!(findings, "");

    fs::write(&source, text.replace("commit_group", "commit_groups")).unwrap();
    let (stale, findings) = show(&mut client, &source, Value::Null, true);
    let [before, after] =
        [&second, &stale].map(|it| it["text"].as_str().unwrap().lines().collect::<Vec<_>>());
    assert!(after[1].starts_with("// STALE, since nvcc failed") && before[2..] == after[2..]);
    assert!(
        findings.contains(&format!("{} ptxas: ", line_of(&text, "commit_copies();"))),
        "{findings}"
    );
    client.finish();
}

#[test]
#[ignore = "needs nvcc"]
fn oracle_findings_on_the_generated_ptx_reach_the_source() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("a.cu");
    let text = r#"__global__ void k(const int *in, int *out) {
  __shared__ int cells[32];
  unsigned cell = __cvta_generic_to_shared(cells + threadIdx.x);
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" :: "r"(cell), "l"(in) : "memory");
  *out = cells[threadIdx.x];
}"#;
    fs::write(&source, text).unwrap();
    let mut client = client_with(json!({}));
    let (_, findings) = show(&mut client, &source, Value::Null, true);
    let expected = "5 ptxls: `cells` is read while the `cp.async` at a.cu:4 is in flight";
    assert!(findings.starts_with(expected), "{findings}");
    client.finish();
}

#[test]
#[ignore = "needs ptxas"]
fn oracle_ptx_is_linked_by_its_own_lines() {
    let mut client = client_with(json!({}));
    let (shown, _) = show(&mut client, &example("dot.ptx"), json!({ "target": "sm_90" }), false);
    let text = fs::read_to_string(example("dot.ptx")).unwrap();
    assert!(linked(&shown, line_of(&text, "atom.global")).contains("REDG"), "{shown}");
    client.finish();
}
