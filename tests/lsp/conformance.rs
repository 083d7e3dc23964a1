//! What the specification asks of a server, for clients that differ from the usual editors.

use std::fs;

use serde_json::{Value, json};

use crate::client::{Client, position_of};
use crate::{LISTING, MODULE, example, uri_of};

const URI: &str = "untitled:one";

fn document() -> Value {
    json!({ "uri": URI })
}

#[test]
fn markdown_and_label_offsets_go_only_to_a_client_that_takes_them() {
    let plain =
        json!({ "textDocument": { "hover": { "contentFormat": ["plaintext", "markdown"] } } });
    let plain = Client::with(json!({ "capabilities": plain }));
    for (mut client, is_rich) in [(Client::start(), true), (plain, false)] {
        client.open(URI, MODULE);
        let hover = client.at("hover", URI, position_of(MODULE, "mov"))["contents"].take();
        assert_eq!(hover["kind"], if is_rich { "markdown" } else { "plaintext" });
        assert_eq!(hover["value"].as_str().unwrap().contains('`'), is_rich, "{hover}");
        let help =
            client.at("signatureHelp", URI, position_of(MODULE, "1;"))["signatures"][0].take();
        let label = &help["parameters"][0]["label"];
        assert_eq!(label.is_array(), is_rich);
        assert!(label.as_str().is_none_or(|it| help["label"].as_str().unwrap().contains(it)));
        let completions = client.at("completion", URI, position_of(MODULE, "ret"));
        for answer in [&help, &completions] {
            assert_eq!(answer.to_string().contains(r#""kind":"markdown""#), is_rich);
        }
        assert!(
            completions["items"]
                .as_array()
                .unwrap()
                .iter()
                .all(|it| it["kind"].as_u64() <= Some(18))
        );
        assert_eq!(client.capabilities["renameProvider"], true);
        client.finish();
    }
}

#[test]
fn without_literals_a_fix_is_a_command() {
    let mut client =
        Client::with(json!({ "capabilities": { "workspace": { "applyEdit": true } } }));
    let range = client.open(URI, &MODULE.replace("%r0, 1", "%r2, 1"))[0]["range"].take();
    let params =
        json!({ "textDocument": document(), "range": range, "context": { "diagnostics": [] } });
    let fix = client.request("textDocument/codeAction", params)[0].take();
    assert_eq!(fix["command"], "ptxls.applyFix");
    let id = client.ask("workspace/executeCommand", fix);
    let asked = client.answer("workspace/applyEdit", json!({ "applied": true }));
    assert!(asked["edit"]["changes"][URI][0]["newText"].as_str().unwrap().contains('3'), "{asked}");
    assert_eq!(client.reply(id)["result"]["applied"], true);
    client.finish();
}

#[test]
fn formatting_follows_the_options() {
    let mut client = Client::start();
    client.open(URI, ".entry k()\n{\nret;\n}");
    let mut texts = |options: Value| {
        let params = json!({ "textDocument": document(), "options": options });
        let edits = client.request("textDocument/formatting", params);
        Value::from_iter(edits.as_array().unwrap().iter().map(|edit| edit["newText"].clone()))
    };
    assert_eq!(texts(json!({ "tabSize": 2, "insertSpaces": true })), json!(["\n  ", "\n"]));
    let tabs = json!({ "tabSize": 8, "insertSpaces": false, "insertFinalNewline": false });
    assert_eq!(texts(tabs), json!(["\n\t"]));
    client.finish();
}

#[test]
fn unknown_values_and_requests_do_no_harm() {
    let capabilities = json!({
        "textDocument": { "hover": { "contentFormat": ["asciidoc", "markdown"] } },
        "workspace": { "workspaceEdit": { "resourceOperations": ["copy"], "failureHandling": "retry" } },
    });
    let mut client =
        Client::with(json!({ "capabilities": capabilities, "rootUri": "", "trace": "compact" }));
    client.open(URI, LISTING);
    assert_eq!(client.error("$/unknown", json!({}))["code"], -32601);
    client.notify("$/unknown", json!({}));
    assert_eq!(
        client.at("hover", URI, position_of(LISTING, "S2R"))["contents"]["kind"],
        "markdown"
    );
    client.finish();
}

#[cfg(unix)]
#[test]
fn the_server_ends_with_the_clients_process() {
    use std::process::{Command, Stdio};

    for is_on_command_line in [true, false] {
        let mut editor = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let (mut server, mut params) = (Client::server(), json!({ "capabilities": {} }));
        match is_on_command_line {
            true => _ = server.arg(format!("--clientProcessId={}", editor.id())),
            false => params["processId"] = editor.id().into(),
        }
        let mut client = Client::of(server, params);
        client.open(URI, LISTING);
        editor.wait().unwrap();
        assert_eq!(client.child.wait().unwrap().code(), Some(1));
    }
}

#[test]
fn settings_outlast_another_tools_and_are_pulled_on_null() {
    let capabilities = json!({ "workspace": { "configuration": true } });
    let options = json!({ "gpgpuSim": true });
    let mut client =
        Client::with(json!({ "capabilities": capabilities, "initializationOptions": options }));
    let change = |client: &mut Client, settings: Value| {
        client.notify("workspace/didChangeConfiguration", json!({ "settings": settings }));
    };
    let is_marked = |found: Vec<Value>| found.iter().any(|it| it["code"] == "gpgpu-sim");
    change(&mut client, json!({ "python": { "analysis": true } }));
    change(&mut client, Value::Null);
    let asked = client.answer("workspace/configuration", json!([null]));
    assert_eq!(asked["items"], json!([{ "section": "ptxls" }]));
    assert!(is_marked(client.open(URI, &MODULE.replace("ret;", "trap;"))));
    change(&mut client, Value::Null);
    client.answer("workspace/configuration", json!([{ "gpgpuSim": false }]));
    assert!(!is_marked(client.diagnostics(URI)));
    client.finish();
}

#[test]
fn a_return_put_before_a_line_feed_adds_no_line() {
    let mut client = Client::start();
    let found = client.open(URI, &MODULE.replace("ret;", "frob;"));
    for line in 0..7 {
        let end = json!({ "line": line, "character": 999 });
        client.edit(URI, end.clone(), end, "\r");
    }
    assert_eq!(client.diagnostics(URI), found);
    client.finish();
}

#[test]
fn editing_a_companion_refreshes_the_listings_hints_and_views() {
    let capabilities = json!({ "workspace": { "inlayHint": { "refreshSupport": true } }, "experimental": { "ptxlsViews": true } });
    let mut client = Client::with(json!({ "capabilities": capabilities }));
    let [(ptx, module), (sass, listing)] = ["dot.ptx", "dot.sass"]
        .map(|name| (uri_of(&example(name)), fs::read_to_string(example(name)).unwrap()));
    client.open(&ptx, &module);
    client.open(&sass, &listing);
    let at = position_of(&module, "dot_param_1");
    client.edit(&ptx, at.clone(), at, "renamed_");
    client.answer("workspace/inlayHint/refresh", Value::Null);
    assert_eq!(client.take(|it| it["method"] == "ptxls/refreshViews")["params"]["uri"], sass);
    assert!(client.hover(&sass, position_of(&listing, "c[0x0][0x168]")).contains("renamed_"));
    client.finish();
}

#[test]
fn quoted_text_makes_no_link_in_a_message() {
    let settings = json!({ "arch": "[a](b)" });
    let mut client = Client::with(json!({ "capabilities": {}, "initializationOptions": settings }));
    let shown = client.take(|message| message["method"] == "window/showMessage");
    assert!(shown["params"]["message"].as_str().unwrap().contains("[a] (b)"), "{shown}");
    client.finish();
}
