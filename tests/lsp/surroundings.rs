//! The files around a document: its companions and its `ptxls.toml`. No test tells the server of a
//! change on disk, and none polls: each waits for the message that the change must lead to.

use std::fs;
use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};

use crate::client::{Client, position_of};
use crate::{LISTING, MODULE, example, uri_of};

const NOTHING_FOUND: &str = "No PTX or ELF was found";

/// The PTX of [`LISTING`], with this name for the parameter that `ISETP` reads.
fn module(parameter: &str) -> String {
    MODULE.replace("k()", &format!("_Z5scalePfi(.param .u64 data, .param .u32 {parameter})"))
}

fn start() -> Client {
    let workspace = json!({ "inlayHint": { "refreshSupport": true } });
    Client::with(json!({ "capabilities": { "workspace": workspace } }))
}

fn hover(client: &mut Client, uri: &str) -> String {
    client.hover(uri, position_of(LISTING, "ISETP"))
}

/// Waits until the server says that something has changed, and then hovers.
fn hover_after_refresh(client: &mut Client, uri: &str) -> String {
    client.take(|message| message["method"] == "workspace/inlayHint/refresh");
    hover(client, uri)
}

fn take_log(client: &mut Client) -> String {
    let message = client.take(|message| message["method"] == "window/logMessage");
    message["params"]["message"].as_str().unwrap().to_owned()
}

/// The server never sees half of the file.
fn write_at_once(path: &Path, text: &str) {
    fs::write(path.with_extension("tmp"), text).unwrap();
    fs::rename(path.with_extension("tmp"), path).unwrap();
}

#[test]
fn a_companion_is_noticed_when_it_comes_changes_and_goes() {
    let folder = tempfile::Builder::new().prefix("é è ").tempdir().unwrap();
    let (uri, ptx) = (uri_of(&folder.path().join("a.sass")), folder.path().join("a.ptx"));
    let mut client = start();
    client.open(&uri, LISTING);
    for name in ["length", "row_count"] {
        write_at_once(&ptx, &module(name));
        assert!(hover_after_refresh(&mut client, &uri).contains(name));
    }
    fs::remove_file(&ptx).unwrap();
    assert!(hover_after_refresh(&mut client, &uri).contains(NOTHING_FOUND));
    client.finish();
}

#[test]
fn a_plug_in_is_told_to_refresh_its_views() {
    let folder = tempfile::tempdir().unwrap();
    let uri = uri_of(&folder.path().join("a.sass"));
    let capabilities = json!({ "experimental": { "ptxlsViews": true } });
    let mut client = Client::with(json!({ "capabilities": capabilities }));
    client.open(&uri, LISTING);
    assert!(hover(&mut client, &uri).contains(NOTHING_FOUND));
    write_at_once(&folder.path().join("a.ptx"), &module("length"));
    let message = client.take(|message| message["method"] == "ptxls/refreshViews");
    assert_eq!(message["params"], json!({ "uri": uri }));
    client.finish();
}

#[test]
fn a_file_that_is_created_empty_is_found_once_it_is_filled() {
    for name in ["a.ptx", "a.compute_80.ptx"] {
        let folder = tempfile::tempdir().unwrap();
        let uri = uri_of(&folder.path().join("a.sass"));
        let mut file = fs::File::create(folder.path().join(name)).unwrap();
        let mut client = start();
        client.open(&uri, LISTING);
        if name == "a.ptx" {
            assert!(take_log(&mut client).ends_with("it holds no PTX"));
        }
        assert!(hover(&mut client, &uri).contains(NOTHING_FOUND));
        file.write_all(module("row_count").as_bytes()).unwrap();
        assert!(hover_after_refresh(&mut client, &uri).contains("row_count"));
        client.finish();
    }
}

#[test]
fn a_build_folder_that_is_made_anew_is_still_watched() {
    let root = tempfile::tempdir().unwrap();
    let build = root.path().join("build");
    let (uri, ptx) = (uri_of(&build.join("a.sass")), build.join("a.ptx"));
    fs::create_dir(&build).unwrap();
    fs::write(&ptx, module("length")).unwrap();
    let mut client = start();
    client.open(&uri, LISTING);
    fs::rename(&build, root.path().join("old")).unwrap();
    assert!(hover_after_refresh(&mut client, &uri).contains(NOTHING_FOUND));
    fs::create_dir(&build).unwrap();
    for name in ["row_count", "size"] {
        write_at_once(&ptx, &module(name));
        assert!(hover_after_refresh(&mut client, &uri).contains(name));
    }
    client.finish();
}

#[test]
fn a_reloaded_listing_gets_the_files_that_fit_it_now() {
    let folder = tempfile::tempdir().unwrap();
    let uri = uri_of(&folder.path().join("a.sass"));
    fs::write(folder.path().join("b.ptx"), module("row_count")).unwrap();
    let mut client = start();
    let old = LISTING.replace("scale", "shift");
    client.open(&uri, &old);
    assert!(hover(&mut client, &uri).contains(NOTHING_FOUND));
    client.edit(&uri, position_of(&old, "shift"), position_of(&old, "Pfi"), "scale");
    assert!(hover_after_refresh(&mut client, &uri).contains("row_count"));
    client.finish();
}

#[test]
fn the_first_request_already_has_the_companions() {
    let folder = tempfile::tempdir().unwrap();
    let uri = uri_of(&folder.path().join("a.sass"));
    fs::write(folder.path().join("a.ptx"), module("row_count")).unwrap();
    let mut client = Client::start();
    client.open_without_waiting(&uri, LISTING);
    assert!(hover(&mut client, &uri).contains("row_count"));
    client.finish();
}

#[test]
fn the_editors_copy_of_a_companion_counts_while_it_is_open() {
    let folder = tempfile::tempdir().unwrap();
    let (uri, ptx) = (uri_of(&folder.path().join("a.sass")), folder.path().join("a.ptx"));
    fs::write(&ptx, module("saved")).unwrap();
    let mut client = Client::start();
    client.open(&uri, LISTING);
    client.open_without_waiting(&uri_of(&ptx), &module("edited"));
    assert!(hover(&mut client, &uri).contains("edited"));
    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": uri_of(&ptx) } }));
    assert!(hover(&mut client, &uri).contains("saved"));
    client.finish();
}

#[test]
fn an_sm_80_cubin_is_refused_for_an_sm_90_listing_with_the_reason() {
    let folder = tempfile::tempdir().unwrap();
    let listing = fs::read_to_string(example("dot.sass")).unwrap().replace("sm_80", "sm_90");
    let uri = uri_of(&folder.path().join("dot.sass"));
    fs::copy(example("dot.cubin"), folder.path().join("dot.cubin")).unwrap();
    let mut client = Client::start();
    assert_eq!(client.open(&uri, &listing), client.open("untitled:alone", &listing));
    let [beside, alone] =
        [&uri, "untitled:alone"].map(|uri| client.command("ptxls.showPtxPlus", json!([uri])));
    assert_eq!(beside["text"], alone["text"]);
    let reason = "dot.cubin is not used as the listing's ELF: \
        it is for sm_80, and the listing is for sm_90";
    assert!(take_log(&mut client).ends_with(reason));
    assert!(beside["notes"][0].as_str().unwrap().ends_with(reason));
    client.finish();
}

#[test]
fn a_configuration_file_above_applies_when_it_comes_and_stays_if_it_breaks() {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir(root.path().join("src")).unwrap();
    let (uri, config) = (uri_of(&root.path().join("src/a.ptx")), root.path().join("ptxls.toml"));
    let text = MODULE.replace("ret;", "frob.u32 %r0;");
    let mut client = Client::start();
    assert_eq!(client.open(&uri, &text)[0]["code"], "unknown-opcode");
    write_at_once(&config, "extra-opcodes = ['frob']");
    assert_eq!(client.diagnostics(&uri), Vec::<Value>::new());
    write_at_once(&config, "extra-opcodes = ");
    let complaint = client.take(|message| message["method"] == "window/showMessage");
    assert!(complaint["params"]["message"].as_str().unwrap().contains("ptxls.toml: line 1"));
    client.edit(&uri, position_of(&text, "frob"), position_of(&text, "frob"), " ");
    assert_eq!(client.diagnostics(&uri), Vec::<Value>::new());
    client.finish();
}
