//! Listing and disassembling a library, with a stand-in for cuobjdump.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::client::{Client, position_of};
use crate::uri_of;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/binaries").join(name)
}

fn client(fault: &str, folder: &Path, capabilities: Value) -> Client {
    let mut server = Client::server();
    server.env("FAULT", fault).env("CALLS", folder.join("calls")).env("PIPE", folder.join("pipe"));
    let options = json!({ "cudaPath": fixture("stand-ins") });
    Client::of(server, json!({ "capabilities": capabilities, "initializationOptions": options }))
}

#[test]
fn one_kernel_is_picked_and_has_the_names_of_its_cubin() {
    let (folder, binary) = (tempfile::tempdir().unwrap(), uri_of(&fixture("kernels.fatbin")));
    let mut client = client("warning", folder.path(), json!({}));
    let targets =
        json!([{ "name": "sm_80", "hasSass": true }, { "name": "sm_90a", "hasSass": true }]);
    assert_eq!(client.command("ptxls.listTargets", json!([binary])), targets);
    let kernels = client.command("ptxls.listKernels", json!([binary, { "target": "sm_80" }]));
    let names: Vec<_> = kernels.as_array().unwrap().iter().map(|it| &it["name"]).collect();
    assert_eq!(names, ["scale", "scale", "zero"]);
    assert!(!folder.path().join("calls").exists());

    let choice =
        json!({ "target": "sm_80", "function": kernels[2]["symbol"], "view": "view:zero" });
    let listing = client.command("ptxls.disassemble", json!([binary, choice]));
    let calls = fs::read_to_string(folder.path().join("calls")).unwrap();
    assert_eq!(calls, "sm_80 -sass --function=_Z4zeroPii\n");
    let warning = client.take(|message| message["method"] == "window/showMessage");
    assert!(warning["params"]["message"].as_str().unwrap().contains("an odd section"));
    let text = listing["text"].as_str().unwrap();
    client.open("view:zero", text);
    let [operand, opcode] =
        ["c[0x3]", "MOV R3"].map(|it| client.hover("view:zero", position_of(text, it)));
    assert!(operand.contains("factors") && opcode.contains("kernels.cu:14"), "{operand}\n{opcode}");
    client.finish();
}

#[test]
fn a_disassembly_has_the_settings_beside_its_binary() {
    let folder = tempfile::tempdir().unwrap();
    let binary = folder.path().join("kernels.fatbin");
    fs::copy(fixture("kernels.fatbin"), &binary).unwrap();
    fs::write(folder.path().join("ptxls.toml"), "[kernels.zero]\nblock = 1024").unwrap();
    let triton = json!({ "name": "_Z4zeroPii", "num_warps": 4, "shared": 100_000 });
    fs::write(folder.path().join("kernels.json"), triton.to_string()).unwrap();
    let mut client = client("", folder.path(), json!({}));
    let choice = json!({ "target": "sm_80", "function": "zero", "view": "view:zero" });
    let listing = client.command("ptxls.disassemble", json!([uri_of(&binary), choice]));
    let text = listing["text"].as_str().unwrap();
    client.open("view:zero", text);
    let hover = client.hover("view:zero", position_of(text, "_Z4zeroPii"));
    assert!(hover.contains("1 block per SM (50%), limited by shared memory"), "{hover}");
    client.finish();
}

#[test]
fn cancelling_or_exiting_ends_the_tool() {
    for ending in ["request", "progress", "exit"] {
        let folder = tempfile::tempdir().unwrap();
        let pipe = folder.path().join("pipe");
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let mut client =
            client("hang", folder.path(), json!({ "window": { "workDoneProgress": true } }));
        let arguments =
            json!([uri_of(&fixture("kernels.fatbin")), { "target": "sm_80", "function": "zero" }]);
        let command = json!({ "command": "ptxls.disassemble", "arguments": arguments });
        let id = client.ask("workspace/executeCommand", command);
        let mut pipe = BufReader::new(fs::File::open(pipe).unwrap());
        pipe.read_line(&mut String::new()).unwrap();
        let token = client.answer("window/workDoneProgress/create", Value::Null);
        let begin = client.take(|message| message["method"] == "$/progress");
        assert_eq!(begin["params"]["value"]["cancellable"], true);
        match ending {
            "request" => client.notify("$/cancelRequest", json!({ "id": id })),
            "progress" => client.notify("window/workDoneProgress/cancel", token),
            _ => client.notify("exit", Value::Null),
        }
        // The pipe ends when the last process that holds it does.
        pipe.read_to_end(&mut Vec::new()).unwrap();
        if ending != "exit" {
            assert_eq!(client.reply(id)["error"]["code"], -32800);
            client.input = None;
        }
        client.child.wait().unwrap();
    }
}
