//! C++ and Python documents, in which the server answers only for inline PTX.

use std::fs;

use serde_json::{Value, json};

use crate::client::{Client, position_of};
use crate::uri_of;

const URI: &str = "untitled:host";

/// The comment makes columns differ between bytes, characters and UTF-16.
const KERNEL: &str = r#"__device__ int accumulate(int total, int step) {
  /* é😀 */ asm("add.s32 %0, %0, %1;" : "=r"(total) : "r"(step));
  return total;
}
"#;

fn guest() -> Client {
    let actions = json!({ "codeActionLiteralSupport": { "codeActionKind": { "valueSet": [] } } });
    Client::with(json!({
        "capabilities": { "textDocument": { "codeAction": actions } },
        "initializationOptions": { "guest": true },
    }))
}

fn open(client: &mut Client, language: &str, text: &str) -> Vec<Value> {
    client.open_as(URI, language, text);
    client.diagnostics(URI)
}

fn codes(diagnostics: &[Value]) -> Vec<&str> {
    diagnostics.iter().map(|it| it["code"].as_str().unwrap()).collect()
}

fn whole_document() -> Value {
    let range =
        json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 99, "character": 0 } });
    let options = json!({ "tabSize": 4, "insertSpaces": true });
    json!({ "textDocument": { "uri": URI }, "range": range, "options": options })
}

fn is_nothing(answer: &Value) -> bool {
    answer.is_null() || *answer == json!([]) || answer["items"] == json!([])
}

#[test]
fn a_guest_offers_only_what_applies_in_a_string() {
    let client = guest();
    let mut offered: Vec<&String> = client.capabilities.as_object().unwrap().keys().collect();
    offered.retain(|name| name.ends_with("Provider"));
    offered.sort();
    let names: Vec<&str> = offered.iter().map(|name| name.trim_end_matches("Provider")).collect();
    assert_eq!(
        names.join(" "),
        "codeAction completion definition documentHighlight executeCommand hover inlayHint \
         references semanticTokens signatureHelp"
    );
    assert_eq!(client.capabilities["semanticTokensProvider"]["full"], Value::Null);
    client.finish();
}

#[test]
fn a_fix_mends_a_constraint() {
    let mut client = guest();
    let diagnostics = open(&mut client, "cuda-cpp", KERNEL);
    assert_eq!(codes(&diagnostics), ["asm-output-read"]);
    let context = json!({ "diagnostics": [], "only": ["quickfix"] });
    let actions = client.request(
        "textDocument/codeAction",
        json!({ "textDocument": { "uri": URI }, "range": diagnostics[0]["range"], "context": context }),
    );
    let edit = &actions[0]["edit"]["changes"][URI][0];
    assert_eq!(edit["range"]["start"], position_of(KERNEL, "=r"));
    let (range, text) = (&edit["range"], edit["newText"].as_str().unwrap());
    client.edit(URI, range["start"].clone(), range["end"].clone(), text);
    assert_eq!(client.diagnostics(URI), Vec::<Value>::new());
    client.finish();
}

#[test]
fn an_operand_leads_to_its_expression_and_back() {
    let mut client = guest();
    open(&mut client, "cuda", KERNEL);
    let (mention, expression) = (position_of(KERNEL, "%1"), position_of(KERNEL, "step))"));
    assert!(client.hover(URI, mention.clone()).contains("step"));
    assert_eq!(client.at("definition", URI, mention.clone())[0]["range"]["start"], expression);
    assert_eq!(client.at("documentHighlight", URI, expression)[0]["range"]["start"], mention);
    let hints = client.request("textDocument/inlayHint", whole_document());
    let labels: Vec<&Value> = hints.as_array().unwrap().iter().map(|it| &it["label"]).collect();
    assert_eq!(labels, ["total", "total", "step"]);

    let tokens = client.request("textDocument/semanticTokens/range", whole_document());
    let opcode = position_of(KERNEL, "add");
    assert_eq!(
        tokens["data"].as_array().unwrap()[..3],
        [json!(1), opcode["character"].clone(), json!(3)]
    );
    let help = client.at("signatureHelp", URI, mention);
    assert!(help["signatures"][0]["label"].as_str().unwrap().starts_with("add"), "{help}");
    let list = client.at("completion", URI, position_of(KERNEL, "s32"));
    assert!(list["items"].as_array().unwrap().iter().any(|it| it["label"] == ".u64"), "{list}");
    client.finish();
}

#[test]
fn even_a_full_server_says_nothing_outside_the_strings() {
    let mut client = Client::start();
    open(&mut client, "cpp", KERNEL);
    let at_a_place = ["hover", "completion", "signatureHelp", "definition", "references"];
    for method in at_a_place.into_iter().chain(["documentHighlight", "prepareCallHierarchy"]) {
        for place in ["accumulate", "asm", "total;"] {
            let answer = client.at(method, URI, position_of(KERNEL, place));
            assert!(is_nothing(&answer), "{method} at {place}: {answer}");
        }
    }
    for method in ["formatting", "rangeFormatting", "documentSymbol", "foldingRange", "codeLens"] {
        let answer = client.request(&format!("textDocument/{method}"), whole_document());
        assert!(is_nothing(&answer), "{method}: {answer}");
    }
    client.finish();
}

#[test]
fn python_is_checked_once_it_has_ptx() {
    let mut client = guest();
    assert_eq!(open(&mut client, "python", "import triton\n"), Vec::<Value>::new());
    let call = "tl.inline_asm_elementwise('ng.f32 $0, $1;', '=f,f', [x], t, True, 1)\n";
    let start = json!({ "line": 0, "character": 0 });
    client.edit(URI, start.clone(), start, call);
    let diagnostics = client.diagnostics(URI);
    assert_eq!(codes(&diagnostics), ["unknown-opcode"]);
    assert_eq!(diagnostics[0]["range"]["start"], position_of(call, "ng."));
    client.finish();
}

#[test]
fn a_host_file_takes_its_projects_levels() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("ptxls.toml"), "[levels]\nasm-output-read = \"error\"\n").unwrap();
    let mut client = guest();
    let uri = uri_of(&folder.path().join("sum.cuh"));
    client.open_without_waiting(&uri, KERNEL);
    client.take(|message| message["params"]["diagnostics"][0]["severity"] == 1);
    client.finish();
}
