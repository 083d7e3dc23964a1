//! Takes an item apart into blocks and statements, and reads the directives.

use super::reader::{Finding, Read, Reader, unparsed};
use super::tokens::{Kind, Token};
use super::{declarations, instructions};
use crate::isa::ptx::gpgpu_sim::List;

/// The simulator stops at its first fault. This goes on at the next statement, to find them all.
pub(super) fn read(mut reader: Reader) -> Vec<Finding> {
    let mut depth = 0usize;
    let (mut last_labels, mut targets) = (Vec::<Token>::new(), rustc_hash::FxHashSet::default());
    while reader.next.kind != Kind::End {
        let first = reader.next;
        let outcome = match first.text {
            "{" => {
                depth += 1;
                reader.take();
                if reader.is_at("}") {
                    Err(reader.unexpected("a block cannot be empty"))
                } else {
                    Ok(())
                }
            }
            "}" => {
                depth = depth.saturating_sub(1);
                reader.take();
                if depth == 0 {
                    for label in last_labels.drain(..).filter(|it| targets.contains(it.text)) {
                        reader.report(
                            label,
                            "GPGPU-Sim needs an instruction after a label that a branch names"
                                .into(),
                        );
                    }
                }
                Ok(())
            }
            _ if first.kind == Kind::Dotted => directive(&mut reader),
            _ if reader.second().text == ":" => label(&mut reader).map(|it| last_labels.extend(it)),
            _ => {
                last_labels.clear();
                instructions::read(&mut reader).map(|target| targets.extend(target))
            }
        };
        if let Err(finding) = outcome {
            reader.findings.push(finding);
            skip_rest(&mut reader, first);
        }
    }
    reader.findings
}

/// Moves to the start of the statement after the one that began with `first`.
fn skip_rest(reader: &mut Reader, first: Token) {
    if reader.next.range == first.range {
        reader.take();
    }
    match first.text {
        "{" | ";" => {}
        _ if reader.is_at(":") => _ = reader.take(),
        ".version" | ".target" | ".address_size" | ".file" | ".loc" | "@" | "#"
            if first.text != "@" || reader.is_at("@") =>
        {
            reader.skip_until(|it| it.starts_line)
        }
        ".section" => {
            reader.skip_until(|it| it.text == "}");
            reader.take();
        }
        _ => {
            reader.skip_until(|it| it.text == ";");
            reader.take();
        }
    }
}

/// Gives the label, unless it names a prototype.
fn label<'t>(reader: &mut Reader<'t>) -> Read<Option<Token<'t>>> {
    let name = reader.expect_kind(Kind::Name, "a label is a name")?;
    reader.take();
    reader.labels_ahead.remove(name.text);
    if reader.is_at(".callprototype") {
        return instructions::call_by_prototype(reader).map(|()| None);
    }
    Ok(Some(name))
}

fn directive(reader: &mut Reader) -> Read {
    let read = match reader.next.text {
        ".version" => version,
        ".target" => target,
        ".address_size" => address_size,
        ".file" => file,
        ".loc" => location,
        ".pragma" => pragma,
        _ => return declarations::read(reader),
    };
    reader.take();
    read(reader)
}

fn version(reader: &mut Reader) -> Read {
    reader.expect_kind(Kind::Float, "a version has two numbers")?;
    reader.eat("+");
    Ok(())
}

fn target(reader: &mut Reader) -> Read {
    reader.expect_kind(Kind::Name, "a target is a name")?;
    while reader.eat(",") {
        let option = reader.take();
        if !List::TargetOptions.has(option.text) {
            return Err(unparsed(
                option,
                "a target's options are the texture modes and `map_f64_to_f32`",
            ));
        }
    }
    Ok(())
}

fn address_size(reader: &mut Reader) -> Read {
    reader.expect_kind(Kind::Integer, "a size is an integer").map(drop)
}

fn file(reader: &mut Reader) -> Read {
    const RULE: &str = "`.file` has a number, a name, and either two more numbers or none";
    reader.expect_kind(Kind::Integer, RULE)?;
    reader.expect_kind(Kind::String, RULE)?;
    if reader.eat(",") {
        reader.expect_kind(Kind::Integer, RULE)?;
        reader.expect(",", RULE)?;
        reader.expect_kind(Kind::Integer, RULE)?;
    }
    Ok(())
}

fn location(reader: &mut Reader) -> Read {
    const RULE: &str = "`.loc` has three numbers and nothing else";
    for _ in 0..3 {
        reader.expect_kind(Kind::Integer, RULE)?;
    }
    if reader.eat(",") { Err(reader.unexpected(RULE)) } else { Ok(()) }
}

fn pragma(reader: &mut Reader) -> Read {
    const RULE: &str = "`.pragma` has one string";
    reader.expect_kind(Kind::String, RULE)?;
    reader.expect(";", RULE)
}
