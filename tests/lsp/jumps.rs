//! Jumps to and from source files, and out of a translation.

use std::fs;

use serde_json::{Value, json};

use crate::client::{Client, position_of};
use crate::{LISTING, MODULE, uri_of};

const URI: &str = "untitled:listing.sass";

/// The listing, with a source file for line 7 of each of these instructions.
fn listing_from(sources: &[(&str, &str)]) -> String {
    sources.iter().fold(LISTING.to_owned(), |text, (address, path)| {
        let start = format!("        /*{address}*/");
        text.replace(&start, &format!("//## File \"{path}\", line 7\n{start}"))
    })
}

#[test]
fn source_files_match_by_path_and_a_guess_or_a_missing_file_is_told() {
    let folder = tempfile::tempdir().unwrap();
    let [warp, block, moved] = ["warp/sum.cuh", "block/sum.cuh", "new/main.cu"].map(|name| {
        let path = folder.path().join(name);
        fs::create_dir(path.parent().unwrap()).unwrap();
        fs::write(&path, "").unwrap();
        path
    });
    let listing = listing_from(&[
        ("0000", warp.to_str().unwrap()),
        ("0010", block.to_str().unwrap()),
        ("0020", "/build/new/main.cu"),
        ("0040", "/build/tests/main.cu"),
        ("0050", "/build/gone.cu"),
    ]);
    let mut client = Client::with(json!({ "capabilities": {}, "rootUri": uri_of(folder.path()) }));
    client.open(URI, &listing);
    for (path, needle, is_guess) in
        [(warp, "MOV", false), (block, "S2R", false), (moved, "ISETP", true)]
    {
        let (line, at) = (json!({ "line": 6, "character": 0 }), position_of(&listing, needle));
        let code = client.command("ptxls.relatedLines", json!([uri_of(&path), line, "sass"]));
        assert_eq!(code.as_array().unwrap().len(), 1, "{code}");
        assert_eq!(code[0]["location"]["range"]["start"], at);
        let source = client.command("ptxls.relatedLines", json!([URI, at, "source"]));
        assert_eq!(source[0]["location"]["uri"], uri_of(&path));
        assert_eq!([&code, &source].map(|lines| lines[0]["note"].is_string()), [is_guess; 2]);
    }
    let arguments = json!([URI, position_of(&listing, "EXIT"), "source"]);
    let request = json!({ "command": "ptxls.relatedLines", "arguments": arguments });
    assert_eq!(
        client.error("workspace/executeCommand", request)["message"],
        "this comes from /build/gone.cu:7, but that file is not here or in the workspace"
    );
    client.finish();
}

#[test]
fn a_path_that_climbs_out_of_the_build_folder_is_no_guess() {
    let folder = tempfile::tempdir().unwrap();
    let (build, source) = (folder.path().join("build"), folder.path().join("scale.cu"));
    fs::create_dir(&build).unwrap();
    fs::write(&source, "").unwrap();
    let listing = listing_from(&[("0040", "../scale.cu")]);
    let mut client = Client::with(json!({ "capabilities": {}, "rootUri": uri_of(&build) }));
    client.open(URI, &listing);
    let (line, at) = (json!({ "line": 6, "character": 0 }), position_of(&listing, "LOP3"));
    let code = client.command("ptxls.relatedLines", json!([uri_of(&source), line, "sass"]));
    assert_eq!(code[0]["location"]["range"]["start"], at);
    let back = client.command("ptxls.relatedLines", json!([URI, at, "source"]));
    assert_eq!(back[0]["location"]["range"]["start"], line);
    assert_eq!([&code[0]["note"], &back[0]["note"]], [&Value::Null; 2]);
    client.finish();
}

#[test]
fn a_translation_leads_to_its_listing_and_on_to_the_source() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("scale.cu");
    fs::write(&source, "").unwrap();
    let listing = listing_from(&[("0040", source.to_str().unwrap())]);
    let mut client = Client::start();
    client.open(URI, &listing);
    let translation = client.command("ptxls.showPtxPlus", json!([URI]));
    let (view, text) = ("untitled:view.ptxplus", translation["text"].as_str().unwrap());
    client.open(view, text);
    let lines = client.command("ptxls.relatedLines", json!([view, position_of(text, "and.b32")]));
    let place = |line: &Value| {
        (line["location"]["uri"].clone(), line["location"]["range"]["start"]["line"].clone())
    };
    assert_eq!(
        lines.as_array().unwrap().iter().map(place).collect::<Vec<_>>(),
        [
            (json!(URI), position_of(&listing, "LOP3")["line"].take()),
            (json!(uri_of(&source)), json!(6))
        ]
    );
    client.finish();
}

#[test]
fn a_register_is_declared_by_its_reg_and_defined_by_its_write() {
    let (uri, text) = ("untitled:k.ptx", MODULE.replace("ret;", "add.u32 %r1, %r0, 2;"));
    let mut client = Client::start();
    client.open(uri, &text);
    let lines = ["declaration", "definition"].map(|method| {
        client.at(method, uri, position_of(&text, "%r0, 2"))[0]["range"]["start"]["line"].take()
    });
    assert_eq!(lines, [json!(5), json!(6)]);
    client.finish();
}
