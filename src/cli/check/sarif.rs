//! `--format sarif`: one SARIF 2.1.0 log, which code-scanning services read.

use std::io::{self, Write};
use std::path::{self, Component, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use ptxls_syntax::TextRange;
use pulldown_cmark::{Event, Parser, TagEnd};
use serde_json::{Value, json};

use super::finding::{Finding, Printer};
use crate::ide;
use crate::model::diagnostic::{Code, Fix, Severity};

/// The pages of the manual that have a section for each code.
const MANUAL: [&str; 2] =
    [include_str!("../../../docs/diagnostics.md"), include_str!("../../../docs/inline-ptx.md")];

/// The name for the working folder, from which relative URIs start.
const ROOT: &str = "%SRCROOT%";

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Results are written as they come, and the rules that they used after them.
pub(super) struct Sarif<W> {
    output: W,
    root: PathBuf,
    rules: Vec<Code>,
    failures: Vec<Value>,
}

impl<W: Write> Sarif<W> {
    pub fn start(mut output: W) -> io::Result<Sarif<W>> {
        let root = std::env::current_dir()?;
        let schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
        write!(output, r#"{{"$schema":"{schema}","version":"2.1.0","runs":[{{"results":["#)?;
        Ok(Sarif { output, root, rules: Vec::new(), failures: Vec::new() })
    }

    fn artifact(&self, path: &Path) -> io::Result<Value> {
        if path == Path::new("-") {
            return Ok(json!({ "uri": "stdin", "description": { "text": "Standard input" } }));
        }
        // A URI's `..` undoes a name, and a path's leaves the folder that a link leads to.
        let goes_up = path.components().any(|part| part == Component::ParentDir);
        let path = if goes_up { path.canonicalize()? } else { path::absolute(path)? };
        Ok(match path.strip_prefix(&self.root) {
            Ok(relative) => json!({ "uri": encoded(relative), "uriBaseId": ROOT }),
            Err(_) => json!({ "uri": format!("file:///{}", encoded(&path)) }),
        })
    }
}

impl<W: Write> Printer for Sarif<W> {
    fn finding(&mut self, finding: &Finding) -> io::Result<()> {
        let separator = if self.rules.is_empty() { "" } else { "," };
        let diagnostic = finding.diagnostic;
        let index =
            self.rules.iter().position(|&code| code == diagnostic.code).unwrap_or_else(|| {
                self.rules.push(diagnostic.code);
                self.rules.len() - 1
            });
        let artifact = self.artifact(finding.path)?;
        let place = |range| json!({ "artifactLocation": artifact, "region": region(finding, finding.placed.absolute(range)) });
        let related = diagnostic.related.iter().enumerate().map(|(id, (range, label))| {
            json!({ "id": id, "physicalLocation": place(*range), "message": message(label) })
        });
        let fixes = diagnostic.fixes.iter().filter_map(|it| fix(finding, it, &artifact));
        let text = match finding.chain() {
            Some(chain) => format!("{}\ncompiled from {}", finding.message(), chain.text()),
            None => finding.message(),
        };
        let result = json!({
            "ruleId": diagnostic.code.name(),
            "ruleIndex": index,
            "level": level(diagnostic.severity),
            "message": message(&text),
            "locations": [{ "physicalLocation": place(diagnostic.range) }],
            "relatedLocations": related.collect::<Value>(),
            "fixes": fixes.collect::<Value>(),
        });
        write!(self.output, "{separator}\n{result}")
    }

    fn failure(&mut self, error: &anyhow::Error) {
        self.failures.push(json!({ "level": "error", "message": message(&format!("{error:#}")) }));
    }

    fn finish(&mut self) -> io::Result<()> {
        let rules: Value = self.rules.iter().copied().map(rule).collect();
        let version = env!("CARGO_PKG_VERSION");
        let root = format!("file:///{}", encoded(&self.root));
        let root = if root.ends_with('/') { root } else { root + "/" };
        let invocation = json!({
            "executionSuccessful": self.failures.is_empty(),
            "toolExecutionNotifications": self.failures,
        });
        write!(self.output, "]")?;
        for (name, value) in [
            ("tool", json!({ "driver": { "name": "ptxls", "version": version, "rules": rules } })),
            ("columnKind", json!("unicodeCodePoints")),
            ("originalUriBaseIds", json!({ ROOT: { "uri": root } })),
            ("invocations", json!([invocation])),
        ] {
            write!(self.output, ",\n\"{name}\":{value}")?;
        }
        writeln!(self.output, "}}]}}")?;
        self.output.flush()
    }
}

/// The path as a URI's, without a leading slash.
fn encoded(path: &Path) -> String {
    let names = path
        .components()
        .filter(|&part| part != Component::RootDir)
        .map(|part| percent_encode(part.as_os_str().as_encoded_bytes(), RESERVED).to_string());
    names.collect::<Vec<_>>().join("/")
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info | Severity::Hint => "note",
    }
}

/// In a message, `{0}` would be a placeholder and `[text](target)` a link.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (") })
}

fn region(finding: &Finding, range: TextRange) -> Value {
    let (start, end) =
        (finding.line_and_column(range.start()), finding.line_and_column(range.end()));
    json!({ "startLine": start.0, "startColumn": start.1, "endLine": end.0, "endColumn": end.1 })
}

fn fix(finding: &Finding, fix: &Fix, artifact: &Value) -> Option<Value> {
    let edits = ide::diagnostics::edits_of(finding.snapshot, finding.file, finding.placed, fix)?;
    let replacements = edits.iter().map(|edit| {
        json!({ "deletedRegion": region(finding, edit.range), "insertedContent": { "text": edit.text } })
    });
    let change =
        json!({ "artifactLocation": artifact, "replacements": replacements.collect::<Value>() });
    (!edits.is_empty())
        .then(|| json!({ "description": message(&fix.title), "artifactChanges": [change] }))
}

/// Its description is what its section of the manual says before the first example.
fn rule(code: Code) -> Value {
    let title = code.name().replace('-', " ");
    let section = MANUAL.iter().flat_map(|page| page.split("\n### ")).find_map(|section| {
        let (heading, rest) = section.split_once('\n')?;
        (heading.trim() == code.name()).then(|| rest.split("\n## ").next().unwrap_or(rest).trim())
    });
    let section = section.unwrap_or(&title);
    let words = plain(section.split("```").next().unwrap_or_default());
    let description = message(if words.is_empty() { &title } else { &words });
    json!({
        "id": code.name(),
        "shortDescription": message(&title),
        "fullDescription": description,
        "help": description,
        "defaultConfiguration": { "level": level(code.default_severity()) },
    })
}

fn plain(markdown: &str) -> String {
    let pieces = Parser::new(markdown).filter_map(|event| match event {
        Event::Text(text) => Some(text.into_string()),
        Event::Code(text) => Some(format!("`{text}`")),
        Event::SoftBreak | Event::End(TagEnd::Paragraph | TagEnd::Item) => Some(" ".to_owned()),
        _ => None,
    });
    pieces.collect::<String>().trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_of_embedded_ptx_says_more_than_its_name() {
        for rule in Code::all().filter(|code| code.is_for_asm()).map(rule) {
            assert_ne!(rule["fullDescription"], rule["shortDescription"]);
        }
    }
}
