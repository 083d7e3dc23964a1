//! The files of the workspace that are not open.

use std::fs;

use serde_json::{Value, json};

use crate::client::Client;
use crate::{MODULE, uri_of};

fn kernels(client: &mut Client) -> usize {
    client.request("workspace/symbol", json!({ "query": "k" })).as_array().unwrap().len()
}

#[test]
fn folders_may_come_and_go() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.ptx"), MODULE).unwrap();
    let mut client = Client::start();
    assert_eq!(client.capabilities["workspace"]["workspaceFolders"]["changeNotifications"], true);
    let (one, none) = (json!([{ "uri": uri_of(folder.path()), "name": "" }]), json!([]));
    for (added, removed, count) in [(&one, &none, 1), (&none, &one, 0)] {
        let event = json!({ "added": added, "removed": removed });
        client.notify("workspace/didChangeWorkspaceFolders", json!({ "event": event }));
        assert_eq!(kernels(&mut client), count);
    }
    client.finish();
}

#[cfg(unix)]
#[test]
fn a_pipe_is_passed_over_and_a_huge_file_is_told_of() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("z.ptx"), MODULE).unwrap();
    let made = std::process::Command::new("mkfifo").arg(folder.path().join("x.ptx")).status();
    assert!(made.unwrap().success());
    std::os::unix::fs::symlink("x.ptx", folder.path().join("y.ptx")).unwrap();
    fs::File::create(folder.path().join("huge.ptx")).unwrap().set_len(300 << 20).unwrap();
    let mut client = Client::with(json!({ "capabilities": {}, "rootPath": folder.path() }));
    assert_eq!([kernels(&mut client), kernels(&mut client)], [1, 1]);
    let told = client.take(|message| message["method"] == "window/showMessage");
    assert!(told["params"]["message"].as_str().unwrap().contains("left out 1 file"));
    client.finish();
}

#[cfg(unix)]
#[test]
fn missing_source_files_and_symbols_share_one_walk() {
    let (folder, log) = (tempfile::tempdir().unwrap(), tempfile::NamedTempFile::new().unwrap());
    fs::File::open(&folder).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let mut server = Client::server();
    server.env("PTXLS_LOG", "info").stderr(log.reopen().unwrap());
    let mut client =
        Client::of(server, json!({ "capabilities": {}, "rootUri": uri_of(folder.path()) }));
    let files: String =
        (1..50).map(|number| format!(".file {number} \"/gone/{number}.cu\"\n")).collect();
    client.open("untitled:a", &format!("{MODULE}{files}"));
    let params = json!({ "textDocument": { "uri": "untitled:a" } });
    assert_eq!(client.request("textDocument/documentLink", params), Value::Array(Vec::new()));
    assert_eq!(kernels(&mut client), 1);
    client.finish();
    assert_eq!(fs::read_to_string(log).unwrap().matches("walked a folder").count(), 1);
}
