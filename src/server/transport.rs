//! Carries messages between standard I/O and tower-lsp's service.
//!
//! tower-lsp's own loop stops at the first malformed message, outlives `exit`, and does not
//! promise to start handlers in order.

use std::io::{self, BufRead, Read, Write};
use std::time::{Duration, Instant};

use futures::{FutureExt, SinkExt, StreamExt};
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tower_lsp::jsonrpc::{Error, Id, Request, Response};
use tower_lsp::{ClientSocket, LspService};
use tower_service::Service;

use super::greeting::Greeting;
use super::session::Session;
use crate::host::process;

/// How long requests that are still running may delay the end.
const FAREWELL: Duration = Duration::from_secs(2);

enum Incoming {
    Request(Request),
    Response(Response),
    Malformed(Id, Error),
    /// The input has closed.
    End,
    /// The client's process has ended, though something else holds the input open.
    Orphaned,
}

/// Returns `false` for an `exit`, or an end of the client's process, that no `shutdown` preceded.
pub(super) async fn run(
    mut service: LspService<Session>,
    socket: ClientSocket,
    client_process: Option<i64>,
) -> bool {
    let (mut outgoing, mut replies) = socket.split();
    tokio::spawn(async move {
        while let Some(message) = outgoing.next().await {
            send(&message);
        }
    });
    let (sender, mut incoming) = mpsc::unbounded_channel();
    read_in_background(sender.clone());
    watch_process(client_process, &sender);
    let mut running = JoinSet::new();
    let mut is_shut_down = false;
    while let Some(message) = incoming.recv().await {
        while running.try_join_next().is_some() {}
        let request = match message {
            Incoming::Request(request) => request,
            Incoming::Response(response) => {
                let _ = replies.send(response).await;
                continue;
            }
            Incoming::End => break,
            Incoming::Orphaned => return is_shut_down,
            Incoming::Malformed(id, error) => {
                send(&Response::from_error(id, error));
                continue;
            }
        };
        let method = request.method().to_owned();
        if matches!(method.as_str(), "shutdown" | "exit") {
            finish(&mut running).await;
            if method == "exit" {
                return is_shut_down;
            }
            is_shut_down = true;
        }
        if method == "initialize" {
            watch_process(request.params().and_then(Greeting::process_id), &sender);
        }
        let mut handler = answer(&mut service, request).boxed();
        if method == "initialize" {
            handler.await;
        } else if futures::poll!(&mut handler).is_pending() {
            running.spawn(handler);
        }
    }
    finish(&mut running).await;
    true
}

fn answer(
    service: &mut LspService<Session>,
    request: Request,
) -> impl Future<Output = ()> + Send + use<> {
    let (id, name, started) = (request.id().cloned(), name_of(&request), Instant::now());
    let handler = std::panic::AssertUnwindSafe(service.call(request)).catch_unwind();
    async move {
        let response = match handler.await {
            // tower-lsp passes over an unknown `$/` method even if it is a request.
            Ok(response) => {
                let unknown = || Some(Response::from_error(id?, Error::method_not_found()));
                response.ok().flatten().or_else(unknown)
            }
            Err(_) => id.map(|id| Response::from_error(id, Error::internal_error())),
        };
        let time = started.elapsed();
        let Some(response) = response else {
            return tracing::debug!(method = %name, ?time, "handled a notification");
        };
        let error = response.error().map(|error| &*error.message);
        tracing::info!(method = %name, id = %response.id(), ?time, error, "answered a request");
        send(&response);
    }
}

/// The method, or the command that it executes.
fn name_of(request: &Request) -> String {
    let parameters = request.params().filter(|_| request.method() == "workspace/executeCommand");
    let command = parameters.and_then(|parameters| parameters["command"].as_str());
    command.unwrap_or(request.method()).to_owned()
}

async fn finish(running: &mut JoinSet<()>) {
    let all = async { while running.join_next().await.is_some() {} };
    let _ = tokio::time::timeout(FAREWELL, all).await;
}

fn send(message: &impl serde::Serialize) {
    let Ok(body) = serde_json::to_vec(message) else { return };
    let mut output = io::stdout().lock();
    let written = write!(output, "Content-Length: {}\r\n\r\n", body.len())
        .and_then(|()| output.write_all(&body))
        .and_then(|()| output.flush());
    if written.is_err() {
        std::process::exit(0);
    }
}

/// Keeps reading while the runtime is busy, so that a client that writes before it reads cannot deadlock.
fn read_in_background(sender: mpsc::UnboundedSender<Incoming>) {
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        while let Some(body) = read_body(&mut input)
            && sender.send(decode(body)).is_ok()
        {}
        let _ = sender.send(Incoming::End);
    });
}

/// A process that cannot be seen from the start is outside our container or machine, and is not watched.
fn watch_process(id: Option<i64>, sender: &mpsc::UnboundedSender<Incoming>) {
    let Some(id) = id.filter(|&id| process::is_running(id)) else { return };
    let sender = sender.clone();
    tokio::spawn(async move {
        while process::is_running(id) {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        let _ = sender.send(Incoming::Orphaned);
    });
}

/// `None` at the end of the input. Lines before a `Content-Length` are skipped.
fn read_body(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut length: Option<u64> = None;
    loop {
        let mut line = Vec::new();
        input.take(4096).read_until(b'\n', &mut line).ok().filter(|&count| count > 0)?;
        let line = String::from_utf8_lossy(line.trim_ascii()).to_ascii_lowercase();
        if let Some((_, value)) = line.rsplit_once("content-length:") {
            length = value.trim().parse().ok();
        } else if let Some(length) = length.filter(|_| line.is_empty()) {
            let mut body = Vec::with_capacity(length.min(1 << 28) as usize);
            input.take(length).read_to_end(&mut body).ok()?;
            return (body.len() as u64 == length).then_some(body);
        }
    }
}

fn decode(body: Vec<u8>) -> Incoming {
    let mended = || serde_json::from_str(&without_lone_surrogates(&String::from_utf8_lossy(&body)));
    let Ok(mut message): Result<Value, _> = serde_json::from_slice(&body).or_else(|_| mended())
    else {
        return Incoming::Malformed(Id::Null, Error::parse_error());
    };
    let id = message
        .get("id")
        .and_then(|id| serde_json::from_value(id.clone()).ok())
        .unwrap_or(Id::Null);
    let decoded = match message.get("method").cloned() {
        Some(method) => {
            if method == "initialize" {
                Greeting::wrap(&mut message["params"]);
            } else if method == "shutdown" {
                // Clients send `null` or `{}`, and tower-lsp refuses both.
                message.as_object_mut().map(|fields| fields.remove("params"));
            }
            serde_json::from_value(message).map(Incoming::Request)
        }
        None => serde_json::from_value(message).map(Incoming::Response),
    };
    decoded.unwrap_or(Incoming::Malformed(id, Error::invalid_request()))
}

/// An editor's buffer may hold half a UTF-16 pair. Dropping that edit would leave the file out of step.
fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::new(), json);
    while let Some(backslash) = rest.find('\\') {
        mended.push_str(&rest[..backslash]);
        rest = &rest[backslash..];
        let (length, is_lone) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, false),
            (Some(0xd800..0xe000), _) => (6, true),
            _ => (1 + usize::from(rest.starts_with("\\\\")), false),
        };
        mended.push_str(if is_lone { "\\ufffd" } else { &rest[..length] });
        rest = &rest[length..];
    }
    mended + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        assert_eq!(
            without_lone_surrogates(r#""\ud83d\ude00 \ud83d \\ud83d\n""#),
            r#""\ud83d\ude00 \ufffd \\ud83d\n""#
        );
    }
}
