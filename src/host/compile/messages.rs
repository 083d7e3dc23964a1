//! Reads what nvcc, the host's preprocessor and ptxas print.

use std::path::PathBuf;

use crate::model::diagnostic::Severity;

#[derive(Debug, PartialEq)]
pub struct Message {
    pub subject: Subject,
    pub severity: Severity,
    pub tool: &'static str,
    pub text: String,
}

/// Lines count from 1.
#[derive(Debug, PartialEq)]
pub enum Subject {
    Line(PathBuf, u32),
    /// A line of the PTX that ptxas was given.
    PtxLine(u32),
    /// The whole file, or a function that the text names.
    Whole,
}

/// A quoted source line is left out. What says where a template was instantiated is added to its message.
pub fn read(output: &str) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    for line in output.lines() {
        let is_context = line.trim_start().starts_with("detected during")
            || line.contains("  instantiation of \"");
        match messages.last_mut() {
            Some(last) if is_context => last.text += &format!("\n{}", line.trim()),
            _ if line.starts_with(char::is_whitespace) => {}
            _ => messages.extend(of_tool(line).or_else(|| of_front_end(line))),
        }
    }
    messages
}

/// Takes `error: text`, `warning #177-D: text` or `info    : text` apart.
fn labelled(rest: &str) -> Option<(Severity, String)> {
    let (label, text) = rest.split_once(':')?;
    let severity = match label.split('#').next()?.trim() {
        "error" | "fatal" | "fatal error" | "catastrophic error" => Severity::Error,
        "warning" => Severity::Warning,
        "info" | "note" | "remark" | "advisory" => Severity::Info,
        _ => return None,
    };
    Some((severity, text.trim().to_owned()))
}

/// Such as `ptxas a.ptx, line 8; error   : text`, or `nvcc fatal   : text`.
fn of_tool(line: &str) -> Option<Message> {
    let (tool, rest) = ["ptxas", "nvcc"]
        .into_iter()
        .find_map(|tool| Some((tool, line.strip_prefix(tool)?.strip_prefix(' ')?)))?;
    let placed = rest.split_once(", line ").and_then(|(_, rest)| {
        let (number, rest) = rest.split_once("; ")?;
        Some((Subject::PtxLine(number.parse().ok()?), rest))
    });
    let (subject, rest) = placed.unwrap_or((Subject::Whole, rest));
    let (severity, text) = labelled(rest)?;
    (!text.contains("aborted due to errors")).then_some(Message { subject, severity, tool, text })
}

/// Such as `a.cu(8): error: text`, or `a.cu:8:2: error: text`. A path may have colons and brackets too.
fn of_front_end(line: &str) -> Option<Message> {
    line.match_indices(": ").find_map(|(end, _)| {
        let ((severity, text), place) = (labelled(&line[end + 2..])?, &line[..end]);
        let numbered = |text| -> Option<(&str, u32)> {
            let (rest, number) = str::rsplit_once(text, ':')?;
            Some((rest, number.parse().ok()?))
        };
        let found = match place.strip_suffix(')').and_then(|it| it.rsplit_once('(')) {
            Some((path, number)) => number.parse().ok().map(|number| (path, number)),
            None => numbered(place).map(|last| numbered(last.0).unwrap_or(last)),
        };
        let subject = found.map_or(Subject::Whole, |(path, line)| Subject::Line(path.into(), line));
        Some(Message { subject, severity, tool: "nvcc", text })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tool_has_its_own_layout() {
        let output = r#"/a (1)/e.cu(2): warning #177-D: variable "u" was declared but never referenced
  void k(int*p){ int u; error: p[0]=q; }
          detected during instantiation of "void f(T) [with T=int]" at line 2
Remark: The warnings can be suppressed with "-diag-suppress <warning-number>"
C:\e.cu:1:10: fatal error: no.h: No such file or directory
ptxas /tmp/a.ptx, line 89; error   : Feature 'cp.async' requires .target sm_80 or higher
ptxas fatal   : Ptx assembly aborted due to errors
nvcc fatal   : Unsupported gpu architecture 'sm_30'"#;
        let messages = read(output);
        let found: Vec<_> = messages.iter().map(|it| (&it.subject, it.severity)).collect();
        let expected = [
            (&Subject::Line("/a (1)/e.cu".into(), 2), Severity::Warning),
            (&Subject::Line(r"C:\e.cu".into(), 1), Severity::Error),
            (&Subject::PtxLine(89), Severity::Error),
            (&Subject::Whole, Severity::Error),
        ];
        assert_eq!(found, expected);
        assert!(messages[0].text.ends_with("at line 2"));
        assert_eq!(messages[1].text, "no.h: No such file or directory");
    }
}
