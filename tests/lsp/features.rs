//! What needs the protocol or files to be seen. The features' own tests are beside them, in `src/ide`.

use std::fs;

use serde_json::{Value, json};

use crate::client::{Client, position_of};
use crate::{LISTING, MODULE, uri_of};

const URI: &str = "untitled:one";

#[test]
fn the_translation_comes_with_a_line_map() {
    let mut client = Client::start();
    client.open(URI, LISTING);
    let view = client.command("ptxls.showPtxPlus", json!([URI, position_of(LISTING, "LOP3")]));
    let lines: Vec<&str> = view["text"].as_str().unwrap().lines().collect();
    let row = view["lineMap"].as_array().unwrap().iter().find(|row| row["sassLine"] == 6).unwrap();
    assert_eq!(lines[row["line"].as_u64().unwrap() as usize], "\tand.b32 $r4, $r0, 1;");
    assert_eq!(view["line"], row["line"]);
    assert_eq!(client.open("ptxplus:one", view["text"].as_str().unwrap()), Vec::<Value>::new());
    client.finish();
}

#[test]
fn an_editor_without_a_plugin_is_shown_a_file() {
    let mut client = Client::with(
        json!({ "capabilities": { "window": { "showDocument": { "support": true } } } }),
    );
    client.open(URI, LISTING);
    let lens = client.request("textDocument/codeLens", json!({ "textDocument": { "uri": URI } }))
        [0]["command"]
        .take();
    let range =
        json!({ "start": { "line": 1, "character": 0 }, "end": { "line": 1, "character": 0 } });
    let actions = client.request(
        "textDocument/codeAction",
        json!({ "textDocument": { "uri": URI }, "range": range, "context": { "diagnostics": [] } }),
    );
    // This client takes no literals, so the action is the command itself.
    assert_eq!(actions[0]["command"], lens["command"]);
    let view = client.request("workspace/executeCommand", lens);
    let shown = client.take(|message| message["method"] == "window/showDocument");
    let path = shown["params"]["uri"]
        .as_str()
        .unwrap()
        .parse::<tower_lsp::lsp_types::Url>()
        .unwrap()
        .to_file_path()
        .unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), view["text"]);
    client.finish();
    assert!(!path.exists());
}

#[test]
fn a_source_path_from_another_machine_is_found_in_the_workspace() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("src")).unwrap();
    fs::write(folder.path().join("src/scale.cu"), "").unwrap();
    let mut client = Client::with(json!({ "capabilities": {}, "rootUri": uri_of(folder.path()) }));
    let listing =
        LISTING.replace("        /*0040*/", "//## File \"/build/src/scale.cu\", line 7\n/*0040*/");
    client.open(URI, &listing);
    let source = client.at("typeDefinition", URI, position_of(&listing, "LOP3"))[0].take();
    assert_eq!(
        (&source["uri"], &source["range"]["start"]["line"]),
        (&json!(uri_of(&folder.path().join("src/scale.cu"))), &json!(6))
    );
    client.take(|message| message["method"] == "window/showMessage");
    let back =
        client.command("ptxls.relatedLines", json!([source["uri"], source["range"]["start"]]));
    assert_eq!(back[0]["location"]["range"]["start"], position_of(&listing, "LOP3"));
    client.finish();
}

#[test]
fn workspace_symbols_come_from_open_files_and_from_disk() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.sass"), LISTING).unwrap();
    fs::write(folder.path().join("b.ptx"), MODULE.replace("k()", "scan_saved()")).unwrap();
    let mut client = Client::with(json!({ "capabilities": {}, "rootUri": uri_of(folder.path()) }));
    let names = |client: &mut Client| {
        let symbols = client.request("workspace/symbol", json!({ "query": "sca" }));
        let mut names: Vec<_> = symbols
            .as_array()
            .unwrap()
            .iter()
            .map(|symbol| symbol["name"].as_str().unwrap().to_owned())
            .collect();
        names.sort();
        names
    };
    assert_eq!(names(&mut client), ["scale(float*, int)", "scan_saved"]);
    client.open(&uri_of(&folder.path().join("b.ptx")), &MODULE.replace("k()", "scan_edited()"));
    assert_eq!(names(&mut client), ["scale(float*, int)", "scan_edited"]);
    client.finish();
}
