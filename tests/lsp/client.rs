//! A scripted client. It fails the test if a message from the server is left unread.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Client {
    pub child: Child,
    pub input: Option<ChildStdin>,
    pub capabilities: Value,
    output: Receiver<Value>,
    unread: VecDeque<Value>,
    next_id: u64,
    version: u64,
}

impl Client {
    /// It takes answers in their richest form, as editors do, but offers nothing that the server would ask for.
    pub fn start() -> Client {
        let markdown = json!(["markdown", "plaintext"]);
        let signature = json!({ "documentationFormat": markdown, "parameterInformation": { "labelOffsetSupport": true } });
        Client::with(json!({ "capabilities": { "textDocument": {
            "hover": { "contentFormat": markdown },
            "completion": { "completionItem": { "documentationFormat": markdown } },
            "signatureHelp": { "signatureInformation": signature },
            "codeAction": { "codeActionLiteralSupport": { "codeActionKind": { "valueSet": ["quickfix"] } } },
            "publishDiagnostics": { "relatedInformation": true, "tagSupport": { "valueSet": [1] } },
        } } }))
    }

    pub fn with(initialize: Value) -> Client {
        Client::of(Client::server(), initialize)
    }

    pub fn server() -> Command {
        let mut server = Command::new(env!("CARGO_BIN_EXE_ptxls"));
        server.arg("--stdio").stdin(Stdio::piped()).stdout(Stdio::piped());
        server
    }

    pub fn of(mut server: Command, initialize: Value) -> Client {
        let mut child = server.spawn().unwrap();
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || {
            let mut header = String::new();
            while stdout.read_line(&mut header).unwrap() > 0 {
                let length: usize =
                    header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap();
                let mut body = vec![0; 2 + length];
                stdout.read_exact(&mut body).unwrap();
                let _ = sender.send(serde_json::from_slice(&body).unwrap());
                header.clear();
            }
        });
        let input = child.stdin.take();
        let mut client = Client {
            child,
            input,
            capabilities: Value::Null,
            output,
            unread: VecDeque::new(),
            next_id: 0,
            version: 0,
        };
        client.capabilities = client.request("initialize", initialize)["capabilities"].take();
        client.notify("initialized", json!({}));
        client
    }

    pub fn send_text(&mut self, body: &str) {
        write!(self.input.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len())
            .unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_text(
            &json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string(),
        );
    }

    pub fn ask(&mut self, method: &str, params: Value) -> u64 {
        self.next_id += 1;
        self.send_text(
            &json!({ "jsonrpc": "2.0", "id": self.next_id, "method": method, "params": params })
                .to_string(),
        );
        self.next_id
    }

    /// The first message that `is_wanted`, waiting for it if need be.
    pub fn take(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(position) = self.unread.iter().position(&is_wanted) {
                return self.unread.remove(position).unwrap();
            }
            let message = self
                .output
                .recv_timeout(PATIENCE)
                .unwrap_or_else(|error| panic!("{error}; unread: {:#?}", self.unread));
            self.unread.push_back(message);
        }
    }

    /// Answers the server's next request of this method, and returns its parameters.
    pub fn answer(&mut self, method: &str, result: Value) -> Value {
        let mut request = self.take(|message| message["method"] == method);
        self.send_text(
            &json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }).to_string(),
        );
        request["params"].take()
    }

    pub fn reply(&mut self, id: u64) -> Value {
        self.take(|message| message["id"] == id && message["method"].is_null())
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.ask(method, params);
        let mut reply = self.reply(id);
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].take()
    }

    pub fn error(&mut self, method: &str, params: Value) -> Value {
        let id = self.ask(method, params);
        self.reply(id)["error"].take()
    }

    pub fn command(&mut self, command: &str, arguments: Value) -> Value {
        self.request(
            "workspace/executeCommand",
            json!({ "command": command, "arguments": arguments }),
        )
    }

    pub fn at(&mut self, method: &str, uri: &str, position: Value) -> Value {
        let params = json!({ "textDocument": { "uri": uri }, "position": position, "context": { "includeDeclaration": true, "triggerKind": 1, "isRetrigger": false } });
        self.request(&format!("textDocument/{method}"), params)
    }

    pub fn hover(&mut self, uri: &str, position: Value) -> String {
        self.at("hover", uri, position)["contents"]["value"].as_str().unwrap_or_default().to_owned()
    }

    /// Returns the diagnostics.
    pub fn open(&mut self, uri: &str, text: &str) -> Vec<Value> {
        self.open_without_waiting(uri, text);
        self.diagnostics(uri)
    }

    pub fn open_without_waiting(&mut self, uri: &str, text: &str) {
        self.open_as(uri, "", text);
    }

    pub fn open_as(&mut self, uri: &str, language: &str, text: &str) {
        self.version += 1;
        self.notify("textDocument/didOpen", json!({ "textDocument": { "uri": uri, "languageId": language, "version": self.version, "text": text } }));
    }

    pub fn edit(&mut self, uri: &str, start: Value, end: Value, text: &str) {
        self.version += 1;
        let change = json!({ "range": { "start": start, "end": end }, "text": text });
        self.notify("textDocument/didChange", json!({ "textDocument": { "uri": uri, "version": self.version }, "contentChanges": [change] }));
    }

    /// Those of the last version. It reads the ones for earlier versions too.
    pub fn diagnostics(&mut self, uri: &str) -> Vec<Value> {
        loop {
            let message = self.take(|message| {
                message["method"] == "textDocument/publishDiagnostics"
                    && message["params"]["uri"] == uri
            });
            if message["params"]["version"] == self.version {
                return message["params"]["diagnostics"].as_array().unwrap().clone();
            }
        }
    }

    /// Checks that the server ends in good order. Diagnostics may be published any number of times.
    pub fn finish(mut self) {
        self.request("shutdown", Value::Null);
        self.notify("exit", Value::Null);
        assert_eq!(self.child.wait().unwrap().code(), Some(0));
        self.unread.extend(self.output.iter());
        self.unread.retain(|message| message["method"] != "textDocument/publishDiagnostics");
        assert!(self.unread.is_empty(), "unread: {:#?}", self.unread);
    }
}

/// The position of the first `needle`, in UTF-16.
pub fn position_of(text: &str, needle: &str) -> Value {
    let before = &text[..text.find(needle).unwrap()];
    json!({ "line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().encode_utf16().count() })
}
