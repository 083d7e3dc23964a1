//! The results of the released commands. Plug-ins rely on every field, so these shapes may only gain fields.

use std::collections::BTreeSet;
use std::fs;

use expect_test::expect;
use serde_json::{Value, json};

use crate::client::{Client, position_of};
use crate::{example, uri_of};

/// The fields and their types. A list shows each different shape among its elements.
fn shape(value: &Value) -> String {
    match value {
        Value::Null => "null".to_owned(),
        Value::Bool(_) => "bool".to_owned(),
        Value::Number(_) => "number".to_owned(),
        Value::String(_) => "string".to_owned(),
        Value::Array(list) => {
            let shapes: BTreeSet<String> = list.iter().map(shape).collect();
            format!("[{}]", Vec::from_iter(shapes).join(" | "))
        }
        Value::Object(fields) => {
            let fields = fields.iter().map(|(name, value)| format!("{name}: {}", shape(value)));
            format!("{{{}}}", Vec::from_iter(fields).join(", "))
                .replace("{character: number, line: number}", "Position")
                .replace("{end: Position, start: Position}", "Range")
                .replace("{range: Range, uri: string}", "Location")
        }
    }
}

#[test]
fn each_command_keeps_the_shape_of_its_result() {
    let (uri, text) =
        (uri_of(&example("dot.sass")), fs::read_to_string(example("dot.sass")).unwrap());
    let at = position_of(&text, "LDG");
    let mut client = Client::start();
    client.open(&uri, &text);
    client.open("untitled:alone", &text);
    let shapes = [
        ("ptxls.showPtxPlus", json!([uri, at])),
        ("ptxls.showPtxPlus", json!(["untitled:alone"])),
        ("ptxls.lookupAddress", json!([uri, "dot+0x90"])),
        ("ptxls.lookupAddress", json!([uri, "const:0x40"])),
        ("ptxls.lookupAddress", json!(["untitled:alone", "c[0x0][0x28]", at])),
        ("ptxls.controlFlowGraph", json!([uri, at])),
        ("ptxls.relatedLines", json!([uri, at])),
    ]
    .map(|(command, arguments)| {
        format!("{command}: {}\n", shape(&client.command(command, arguments)))
    });
    expect![[r#"
        ptxls.showPtxPlus: {line: number, lineMap: [{endLine: number, line: number, sassEndLine: number, sassLine: number}], notes: [], text: string}
        ptxls.showPtxPlus: {line: number, lineMap: [{endLine: number, line: number, sassEndLine: number, sassLine: number}], notes: [string], text: string}
        ptxls.lookupAddress: {matches: [{description: string, function: string, inferred: bool, location: Location, name: string, source: string, symbol: string, target: string}], nearest: []}
        ptxls.lookupAddress: {matches: [], nearest: [{description: string, inferred: bool, location: Location, name: string, symbol: string, target: string}]}
        ptxls.lookupAddress: {matches: [{description: string, inferred: bool, name: string, symbol: string, target: string}], nearest: []}
        ptxls.controlFlowGraph: {blocks: [{id: number, lines: [string], loop: number, range: Range, title: string} | {id: number, lines: [string], range: Range, title: string}], dot: string, edges: [{from: number, isBack: bool, isTaken: bool, to: number}], function: string, loops: [{depth: number, figures: [string], header: number, parent: null, title: string}], name: string}
        ptxls.relatedLines: [{kind: string, location: Location}]
    "#]].assert_eq(&shapes.concat());

    let lens = client.request("textDocument/codeLens", json!({ "textDocument": { "uri": uri } }));
    assert_eq!(shape(&lens[0]["command"]["arguments"]), "[Position | string]");
    client.finish();
}

#[cfg(unix)]
#[test]
fn a_disassembly_is_only_its_text_and_the_log_has_the_request_and_the_tool() {
    let folder = tempfile::tempdir().unwrap();
    // `echo` stands in for both tools, so the listing is the arguments.
    for tool in ["cuobjdump", "nvdisasm"] {
        std::os::unix::fs::symlink("/bin/echo", folder.path().join(tool)).unwrap();
    }
    let (cubin, log) = (example("dot.cubin"), folder.path().join("log"));
    let mut server = Client::server();
    server.env("PTXLS_LOG", "info").stderr(fs::File::create(&log).unwrap());
    let settings = json!({ "cudaPath": folder.path() });
    let mut client =
        Client::of(server, json!({ "capabilities": {}, "initializationOptions": settings }));
    assert_eq!(
        client.command("ptxls.disassemble", json!([uri_of(&cubin)])),
        json!({ "text": format!("-elf {0}\n-sass {0}\n", cubin.display()) })
    );
    client.finish();
    let log = fs::read_to_string(log).unwrap();
    for event in ["ran a tool tool=", "answered a request method=ptxls.disassemble id=2 time="] {
        assert!(log.contains(event), "{log}");
    }
}
