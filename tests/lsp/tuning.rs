//! Loops, register pressure and profiles, where the protocol or files take part.

use std::fs;

use serde_json::{Value, json};

use crate::client::{Client, position_of};
use crate::uri_of;

const URI: &str = "untitled:dot";
const LISTING: &str = include_str!("../../examples/dot.sass");
const PAGE: &str = include_str!("../profiles/dot.csv");

fn loop_lens(client: &mut Client) -> String {
    let lenses = client.request("textDocument/codeLens", json!({ "textDocument": { "uri": URI } }));
    let lens = lenses.as_array().unwrap().last().unwrap();
    assert_eq!(lens["range"]["start"], position_of(LISTING, "/*0170*/"));
    lens["command"]["title"].as_str().unwrap().to_owned()
}

#[test]
fn an_editor_without_a_plugin_is_taken_to_the_peak() {
    let capabilities = json!({ "window": { "showDocument": { "support": true } } });
    let mut client = Client::with(json!({ "capabilities": capabilities }));
    client.open(URI, LISTING);
    let peak = client.command("ptxls.goToRegisterPeak", json!([URI, position_of(LISTING, "EXIT")]));
    let shown = client.answer("window/showDocument", json!({ "success": true }));
    let line = |range: &Value| range["start"]["line"].as_u64().unwrap();
    assert_eq!(line(&shown["selection"]), line(&peak["location"]["range"]));
    let told = client.take(|message| message["method"] == "window/showMessage");
    assert!(told["params"]["message"].as_str().unwrap().contains("live registers"), "{told}");
    client.finish();
}

#[test]
fn a_linked_profile_is_followed_on_disk_until_it_is_unlinked() {
    let folder = tempfile::tempdir().unwrap();
    let (path, stale) = (folder.path().join("dot.csv"), folder.path().join("stale.csv"));
    let utf16 = "\u{feff}".encode_utf16().chain(PAGE.encode_utf16()).flat_map(u16::to_le_bytes);
    fs::write(&path, utf16.collect::<Vec<u8>>()).unwrap();
    fs::write(&stale, PAGE.replace("FADD", "FMUL")).unwrap();
    let capabilities = json!({ "workspace": { "codeLens": { "refreshSupport": true } } });
    let mut client = Client::with(json!({ "capabilities": capabilities }));
    client.open(URI, LISTING);
    let refreshed_lens = |client: &mut Client| {
        client.answer("workspace/codeLens/refresh", Value::Null);
        loop_lens(client)
    };

    let linked = client.command("ptxls.linkProfile", json!([URI, uri_of(&path)]));
    assert_eq!(linked, json!({ "message": "dot.csv is linked to 1 function.", "notes": [] }));
    assert!(refreshed_lens(&mut client).contains("720 samples"));
    let hottest = client.command("ptxls.hotSpots", json!([URI]))[0].take();
    assert_eq!(hottest["location"]["range"]["start"], position_of(LISTING, "FMUL R6"));

    let refusal = client.error(
        "workspace/executeCommand",
        json!({ "command": "ptxls.linkProfile", "arguments": [URI, uri_of(&stale)] }),
    );
    assert!(refusal.to_string().contains("another build of `dot`: at 0x1c0"), "{refusal}");
    assert!(loop_lens(&mut client).contains("720 samples"));

    let replace = |text: String| {
        fs::write(&stale, text).unwrap();
        fs::rename(&stale, &path).unwrap();
    };
    replace(PAGE.repeat(2));
    assert!(refreshed_lens(&mut client).contains("1440 samples"));
    replace(PAGE.replace("FADD", "FMUL"));
    assert!(!refreshed_lens(&mut client).contains("samples"));
    client.take(|message| message["method"] == "window/showMessage");
    replace(PAGE.repeat(3));
    assert!(refreshed_lens(&mut client).contains("2160 samples"));

    client.command("ptxls.linkProfile", json!([URI]));
    assert!(!refreshed_lens(&mut client).contains("samples"));
    client.finish();
}
