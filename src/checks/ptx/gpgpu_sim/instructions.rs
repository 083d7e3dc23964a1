//! Guards, mnemonics and calls.

use smallvec::SmallVec;

use super::reader::{Read, Reader, unparsed};
use super::tokens::{Kind, Token};
use super::{declarations, operands};
use crate::isa::ptx::gpgpu_sim::{self, List};
use crate::model::ptx::Meaning;

/// Reads an instruction, and gives the label that it branches to.
pub(super) fn read<'t>(reader: &mut Reader<'t>) -> Read<Option<&'t str>> {
    guard(reader)?;
    let opcode = reader.next;
    if !matches!(opcode.kind, Kind::Opcode | Kind::Name) {
        return Err(reader.unexpected("no statement starts so"));
    }
    reader.take();
    let mut modifiers = SmallVec::<[Token; 8]>::new();
    while reader.next.kind == Kind::Dotted {
        modifiers.push(reader.take());
        if modifiers.last().is_some_and(|it| it.text == ".const") {
            declarations::bank(reader)?;
        }
    }
    // An opcode of the user's belongs to a simulator that the user has changed.
    let mnemonic = reader.text_from(opcode);
    if reader.config.is_extra_opcode(mnemonic) {
        reader.skip_until(|it| it.text == ";");
        reader.take();
        return Ok(None);
    }
    if opcode.kind != Kind::Opcode {
        return Err(unparsed(opcode, ""));
    }
    let count = reader.findings.len();
    check_modifiers(reader, opcode, &modifiers);
    let words: SmallVec<[&str; 8]> = modifiers.iter().map(|it| it.word()).collect();
    if let Some(form) =
        gpgpu_sim::aborting_form(opcode.text, &words).filter(|_| reader.findings.len() == count)
    {
        reader.report_abort(opcode, form);
    }
    let target = matches!(opcode.text, "bra" | "callp").then_some(reader.next.text);
    if let Some(target) = target {
        reader.labels_ahead.remove(target);
    }
    match opcode.text {
        "call" => call(reader)?,
        _ if reader.is_at(";") => {}
        _ => ordinary_operands(reader, opcode)?,
    }
    reader.expect(";", operands::RULE).map(|()| target)
}

/// The grammar lets any instruction look like a call, with parentheses around all but its first operand.
fn ordinary_operands(reader: &mut Reader, opcode: Token) -> Read {
    operands::read(reader, opcode)?;
    if !reader.eat(",") {
        return Ok(());
    }
    let is_enclosed = reader.eat("(");
    operands::list(reader, opcode)?;
    if is_enclosed { reader.expect(")", operands::RULE) } else { Ok(()) }
}

fn guard(reader: &mut Reader) -> Read {
    if reader.eat("@") {
        let is_inverted = reader.eat("!");
        reader.expect_kind(Kind::Name, "a guard names a register")?;
        if reader.next.kind == Kind::Dotted {
            let condition = reader.take();
            if is_inverted || !List::Conditions.has(condition.word()) {
                reader.report_unparsed(condition, "no guard has this condition");
            }
        }
    }
    Ok(())
}

fn check_modifiers(reader: &mut Reader, opcode: Token, mut modifiers: &[Token]) {
    let mut name = opcode.text;
    if let Some(first) = modifiers.first()
        && let long = &reader.text[opcode.range.cover(first.range)]
        && List::LongOpcodes.has(long)
    {
        (name, modifiers) = (long, &modifiers[1..]);
    }
    if opcode.text == "wmma" {
        match matrix_modifiers(modifiers) {
            Ok(rest) => modifiers = rest,
            Err(place) => {
                let rule = "`wmma` has `.sync.aligned`, its layouts, a shape of 16-bit elements and its space, in that order";
                return reader.report_unparsed(place.unwrap_or(opcode), rule);
            }
        }
    }
    // A matrix load or store has a space even where it names none.
    let (mut types, mut spaces) = (0, u32::from(name.starts_with("wmma.")));
    for (index, &modifier) in modifiers.iter().enumerate() {
        let word = modifier.word();
        let rule = if List::Types.has(word) {
            types += 1;
            (types == 2 && !List::WithSeveralTypes.has(name))
                .then_some("this opcode takes one type")
        } else if List::Spaces.has(word) {
            spaces += 1;
            (spaces == 2)
                .then_some("an instruction has one space, and that of `wmma` follows its shape")
        } else if List::Vectors.has(word) {
            let is_before_type =
                modifiers.get(index + 1).is_some_and(|it| List::Types.has(it.word()));
            (!is_before_type).then_some("one of its types must follow")
        } else {
            let follows_global = index > 0 && modifiers[index - 1].text == ".global";
            (!(List::Options.has(word) || word == "volatile" && follows_global)).then_some("")
        };
        if let Some(rule) = rule {
            reader.report_unparsed(modifier, rule);
        }
    }
}

/// Skips the modifiers that `wmma` must start with. The error is the first that is out of place.
fn matrix_modifiers<'m, 't>(
    modifiers: &'m [Token<'t>],
) -> Result<&'m [Token<'t>], Option<Token<'t>>> {
    let mut rest = modifiers;
    let mut step = |is_needed: bool, fits: &dyn Fn(&str) -> bool| match rest.split_first() {
        Some((first, others)) if fits(first.word()) => {
            rest = others;
            Ok(())
        }
        _ if is_needed => Err(rest.first().copied()),
        _ => Ok(()),
    };
    step(true, &|word| matches!(word, "a" | "b" | "c" | "d" | "mma"))?;
    step(true, &|word| word == "sync")?;
    step(true, &|word| word == "aligned")?;
    step(true, &|word| matches!(word, "row" | "col"))?;
    step(false, &|word| matches!(word, "row" | "col"))?;
    step(true, &|word| List::MatrixShapes.has(word))?;
    step(false, &|word| matches!(word, "global" | "shared"))?;
    Ok(rest)
}

fn call(reader: &mut Reader) -> Read {
    const RULE: &str = "a call with a result has one result and at least one argument";
    let (opcode, has_result) = (reader.next, reader.eat("("));
    if has_result {
        operands::read(reader, opcode)?;
        reader.expect(")", RULE)?;
        reader.expect(",", RULE)?;
    }
    let callee = reader.expect_kind(Kind::Name, "a call names a function")?;
    if !reader
        .module
        .symbol(callee.text)
        .is_some_and(|it| matches!(it.meaning, Meaning::Function(_)))
    {
        return Err(unparsed(callee, "a call names a function that the module declares"));
    }
    if has_result || !reader.is_at(";") {
        reader.expect(",", RULE)?;
        reader.expect("(", RULE)?;
        if reader.is_at(")") && has_result {
            return Err(reader.unexpected(RULE));
        }
        if !reader.is_at(")") {
            operands::list(reader, opcode)?;
        }
        reader.expect(")", operands::RULE)?;
    }
    Ok(())
}

/// The simulator reads one shape of prototype with the call that follows it, and drops both.
pub(super) fn call_by_prototype(reader: &mut Reader) -> Read {
    let keyword = reader.take();
    let refusal = || unparsed(keyword, "it has no indirect calls");
    let mut words = Vec::new();
    for _ in 0..2 {
        while !reader.is_at(";") && reader.next.kind != Kind::End {
            let token = reader.take();
            words.push(if token.kind == Kind::Name { "_" } else { token.text });
        }
        if words.contains(&"call") || reader.second().text != "call" {
            break;
        }
        words.push(reader.take().text);
    }
    let shape = words.concat().replace(".param.b64_", "").replace(".param.b32_", "");
    if !matches!(&*shape, "()_();call(_),_,(_),_" | "()_();call_,(_),_") {
        return Err(refusal());
    }
    reader.take();
    reader.report(
        keyword,
        "GPGPU-Sim parses this indirect call, but leaves it out when it runs".into(),
    );
    Ok(())
}
