//! A small LSP client, over the real server's standard input and output.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tower_lsp::lsp_types::{Position, Url};
use wait4::Wait4;

pub struct Client {
    server: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    last_id: u64,
    /// When the last message began to be written, so that its encoding is not timed.
    pub sent_at: Instant,
    /// The version of each document's latest diagnostics, with the number of errors.
    published: HashMap<String, (u64, usize)>,
}

pub struct Document {
    uri: String,
    version: u64,
}

impl Client {
    pub fn start() -> Result<Client> {
        let mut server =
            crate::programs::ptxls().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (input, output) = server.stdin.take().zip(server.stdout.take()).context("no pipes")?;
        let mut client = Client {
            server,
            input,
            output: BufReader::new(output),
            last_id: 0,
            sent_at: Instant::now(),
            published: HashMap::new(),
        };
        let hover = json!({ "hover": { "contentFormat": ["markdown"] } });
        client.request("initialize", json!({ "capabilities": { "textDocument": hover } }))?;
        client.notify("initialized", json!({}))?;
        Ok(client)
    }

    /// Returns the most bytes that the server ever had resident.
    pub fn stop(self) -> Result<u64> {
        drop(self.input);
        Ok(self.server.wait4()?.rusage.maxrss)
    }

    pub fn resident_bytes(&self) -> Result<u64> {
        let pid = self.server.id().to_string();
        let output = Command::new("ps").args(["-o", "rss=", "-p", &pid]).output()?;
        Ok(String::from_utf8(output.stdout)?.trim().parse::<u64>()? * 1024)
    }

    pub fn open(&mut self, path: &Path, text: &str) -> Result<Document> {
        let uri = Url::from_file_path(path).ok().context("a relative path")?.to_string();
        let language = match path.extension() {
            Some(extension) if extension == "hpp" => "cpp",
            _ if text.contains(".version") => "ptx",
            _ => "nvsass",
        };
        let document = json!({ "uri": uri, "languageId": language, "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }))?;
        Ok(Document { uri, version: 1 })
    }

    pub fn close(&mut self, document: Document) -> Result<()> {
        self.published.remove(&document.uri);
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": document.uri } }))
    }

    /// Replaces `length` characters.
    pub fn edit(
        &mut self,
        document: &mut Document,
        start: Position,
        length: u32,
        text: &str,
    ) -> Result<()> {
        document.version += 1;
        let end = Position::new(start.line, start.character + length);
        let params = json!({
            "textDocument": { "uri": document.uri, "version": document.version },
            "contentChanges": [{ "range": { "start": start, "end": end }, "text": text }],
        });
        self.notify("textDocument/didChange", params)
    }

    /// `feature` is `hover`, `definition` or the like.
    pub fn ask(&mut self, feature: &str, document: &Document, position: Position) -> Result<Value> {
        self.ask_about(feature, document, json!({ "position": position }))
    }

    /// `params` lacks only the document.
    pub fn ask_about(
        &mut self,
        feature: &str,
        document: &Document,
        mut params: Value,
    ) -> Result<Value> {
        params["textDocument"] = json!({ "uri": document.uri });
        self.request(&format!("textDocument/{feature}"), params)
    }

    /// Waits for the diagnostics of the document as it is now, and counts their errors.
    pub fn errors(&mut self, document: &Document) -> Result<usize> {
        loop {
            match self.published.get(&document.uri) {
                Some(&(version, errors)) if version == document.version => return Ok(errors),
                _ => self.receive()?,
            };
        }
    }

    fn notify(&mut self, method: &str, params: Value) -> Result<()> {
        self.send(json!({ "jsonrpc": "2.0", "method": method, "params": params }))
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.last_id += 1;
        let id = self.last_id;
        self.send(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }))?;
        loop {
            let mut message = self.receive()?;
            if message["id"] == id && message["method"].is_null() {
                ensure!(message["error"].is_null(), "{method} failed: {}", message["error"]);
                return Ok(message["result"].take());
            }
        }
    }

    fn send(&mut self, message: Value) -> Result<()> {
        let body = message.to_string();
        let framed = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.sent_at = Instant::now();
        Ok(self.input.write_all(framed.as_bytes())?)
    }

    fn receive(&mut self) -> Result<Value> {
        let mut body = Vec::new();
        loop {
            let mut header = String::new();
            ensure!(self.output.read_line(&mut header)? > 0, "the server ended");
            if let Some(length) = header.strip_prefix("Content-Length:") {
                body.resize(length.trim().parse()?, 0);
            } else if header.trim().is_empty() {
                break;
            }
        }
        self.output.read_exact(&mut body)?;
        let message: Value = serde_json::from_slice(&body)?;
        let params = &message["params"];
        if let (Some(uri), Some(version), Some(diagnostics)) =
            (params["uri"].as_str(), params["version"].as_u64(), params["diagnostics"].as_array())
        {
            let errors = diagnostics.iter().filter(|found| found["severity"] == 1).count();
            self.published.insert(uri.to_owned(), (version, errors));
        }
        Ok(message)
    }
}
