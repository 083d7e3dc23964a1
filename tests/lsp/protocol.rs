//! Order, encodings, errors and endings.

use serde_json::{Value, json};

use crate::client::{Client, position_of};
use crate::{LISTING, MODULE};

const URI: &str = "untitled:one";

#[test]
fn positions_count_utf16_unless_the_client_counts_bytes() {
    let broken = MODULE.replace("mov.u32 %r0", "/* 5 µs 🚀 */ mov.u32 %q0");
    for (encodings, chosen, column) in
        [(json!(["utf-16"]), "utf-16", 26), (json!(["utf-8", "utf-16"]), "utf-8", 29)]
    {
        let mut client = Client::with(
            json!({ "capabilities": { "general": { "positionEncodings": encodings } } }),
        );
        assert_eq!(client.capabilities["positionEncoding"], chosen);
        let range = client.open(URI, &broken)[0]["range"].clone();
        assert_eq!(range["start"], json!({ "line": 6, "character": column }));
        client.edit(URI, range["start"].clone(), range["end"].clone(), "%r0");
        let left = client.diagnostics(URI);
        assert_eq!(left.iter().map(|own| &own["code"]).collect::<Vec<_>>(), ["non-ascii"]);
        client.finish();
    }
}

#[test]
fn a_burst_keeps_its_order() {
    let mut client = Client::start();
    client.open(URI, LISTING);
    let at = position_of(LISTING, "1, RZ, 0xc0");
    let end = json!({ "line": at["line"], "character": at["character"].as_u64().unwrap() + 1 });
    let hover = json!({ "textDocument": { "uri": URI }, "position": at });
    let mut asked = Vec::new();
    for mask in (1..10).cycle().take(60) {
        client.edit(URI, at.clone(), end.clone(), &mask.to_string());
        asked.push((
            mask,
            client.ask("textDocument/hover", hover.clone()),
            client.ask("textDocument/hover", hover.clone()),
        ));
        client.notify("$/cancelRequest", json!({ "id": asked[asked.len() - 1].2 }));
    }
    for (mask, kept, cancelled) in asked {
        let is_right = |reply: &Value| {
            reply["result"].to_string().contains(&format!("and.b32 $r4, $r0, {mask};"))
        };
        assert!(is_right(&client.reply(kept)));
        let reply = client.reply(cancelled);
        assert!(is_right(&reply) || reply["error"]["code"] == -32800, "{reply}");
    }
    client.finish();
}

#[test]
fn bad_messages_get_errors_and_the_server_goes_on() {
    let mut client = Client::start();
    client.open(URI, LISTING);
    client.send_text("{ not json");
    assert_eq!(client.take(|message| message["error"].is_object())["error"]["code"], -32700);
    assert_eq!(client.error("textDocument/hover", json!({ "position": "here" }))["code"], -32602);
    assert_eq!(client.error("ptxls/unknown", json!({}))["code"], -32601);
    for arguments in [json!([]), json!([7]), json!([URI, "here"]), json!(["untitled:closed"])] {
        let error = client.error(
            "workspace/executeCommand",
            json!({ "command": "ptxls.showPtxPlus", "arguments": arguments }),
        );
        assert_eq!(error["code"], -32602, "{arguments}");
    }
    assert_eq!(
        client.hover(URI, json!({ "line": 4_000_000_000u32, "character": 4_000_000_000u32 })),
        ""
    );
    assert!(client.hover(URI, position_of(LISTING, "S2R")).contains("%tid.x"));
    client.finish();
}

#[test]
fn the_process_ends_on_exit_or_closed_input() {
    let mut client = Client::start();
    client.notify("exit", Value::Null);
    assert_eq!(client.child.wait().unwrap().code(), Some(1), "there was no shutdown");
    let mut client = Client::start();
    client.input = None;
    assert_eq!(client.child.wait().unwrap().code(), Some(0));
}

#[test]
fn diagnostics_are_capped_and_say_so() {
    let mut client = Client::start();
    let diagnostics = client.open(URI, &MODULE.replace("ret;", &"add.s32 %r0;\n".repeat(1200)));
    assert_eq!(diagnostics.len(), 1001);
    assert!(diagnostics[1000]["message"].as_str().unwrap().contains("lists the other 200"));
    client.finish();
}

#[test]
fn a_wrong_setting_is_named_and_the_others_hold() {
    let mut client = Client::with(
        json!({ "capabilities": {}, "initializationOptions": { "arch": "ampere", "gpgpuSim": true } }),
    );
    let complaint = client.take(|message| message["method"] == "window/showMessage");
    assert!(
        complaint["params"]["message"]
            .as_str()
            .unwrap()
            .contains("`ampere` is not an architecture")
    );
    assert!(
        client
            .open(URI, &MODULE.replace("ret;", "trap;"))
            .iter()
            .any(|found| found["code"] == "gpgpu-sim")
    );
    client.finish();
}
