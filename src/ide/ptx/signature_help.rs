//! The forms of the instruction that is being typed, or the parameters of the function that it calls.

use ptxls_syntax::SyntaxKind as K;

use super::describe;
use super::typing::{OperandPlace, Typing};
use crate::ide::markdown::{code, prose};
use crate::ide::{Cursor, Signature, SignatureHelp};
use crate::isa::ptx::{self as isa, Mnemonic};
use crate::model::ptx::{Meaning, ModuleScope};

const MOST_SIGNATURES: usize = 10;

pub fn signature_help(cursor: Cursor) -> Option<SignatureHelp> {
    let (typing, module) = (Typing::at(cursor)?, cursor.item.module());
    let place = typing.scope.and(typing.operand())?;
    if let Some(help) = arguments(&place, module) {
        return Some(help);
    }
    let is_current = |own: &isa::Signature| {
        module.is_ptxplus
            || !(own.form.requirement.is_ptxplus
                || own.form.requirement.is_removed(module.platform))
    };
    let exact =
        Mnemonic::get(&place.mnemonic, false).filter(|own| own.signatures.iter().any(is_current));
    let mnemonic = exact.clone().or_else(|| Mnemonic::get(&place.mnemonic, true))?;
    let mut forms: Vec<_> = mnemonic.signatures.iter().filter(|own| is_current(own)).collect();
    forms.sort_by_key(|own| {
        (
            own.operands.len() <= place.position,
            !module.is_ptxplus && !own.is_available(module.platform),
        )
    });
    let mut signatures: Vec<Signature> = Vec::new();
    for form in forms {
        let head = if exact.is_some() || module.is_ptxplus {
            place.mnemonic.clone()
        } else {
            format!("{}{}", mnemonic.opcode.name, form.form)
        };
        let signature = of_form(head, &mnemonic, form, module);
        if signatures.len() < MOST_SIGNATURES
            && signatures.iter().all(|other| other.label != signature.label)
        {
            signatures.push(signature);
        }
    }
    (!signatures.is_empty()).then_some(SignatureHelp { signatures, active_operand: place.position })
}

fn of_form(
    head: String,
    mnemonic: &Mnemonic,
    form: &isa::Signature,
    module: &ModuleScope,
) -> Signature {
    let mut documentation = prose(mnemonic.opcode.explanation);
    if !module.is_ptxplus && !form.is_available(module.platform) {
        documentation += &format!(" {}", describe::requirement(&form.requirement()));
    }
    let operands = form.operands.iter().map(|spec| (spec.to_string(), describe::operand(spec)));
    signature(head + " ", operands, "", documentation)
}

fn arguments(place: &OperandPlace, module: &ModuleScope) -> Option<SignatureHelp> {
    let callee = place.callee().filter(|_| place.mnemonic.split('.').next() == Some("call"))?;
    let (&[(K::LeftParen, position)], Meaning::Function(function)) =
        (&place.brackets[..], &module.symbol(callee.text)?.meaning)
    else {
        return None;
    };
    let demangled = crate::model::demangle::signature(callee.text);
    let parameters =
        function.parameters.iter().map(|parameter| (parameter.describe(), String::new()));
    let signature = signature(
        format!("{}(", callee.text),
        parameters,
        ")",
        if demangled == callee.text { String::new() } else { code(&demangled) },
    );
    Some(SignatureHelp { signatures: vec![signature], active_operand: position })
}

fn signature(
    mut label: String,
    parts: impl Iterator<Item = (String, String)>,
    end: &str,
    documentation: String,
) -> Signature {
    let mut operands = Vec::new();
    for (text, explanation) in parts {
        label += if operands.is_empty() { "" } else { ", " };
        operands.push((label.len()..label.len() + text.len(), explanation));
        label += &text;
    }
    Signature { label: format!("{}{end}", label.trim_end()), documentation, operands }
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::super::tests::kernel;

    /// The first three signatures, with the active operand marked and explained.
    fn check(body: &str, expected: Expect) {
        let fixture = kernel(body);
        let Some(help) = super::signature_help(fixture.cursor()) else {
            return expected.assert_eq("nothing");
        };
        let lines =
            help.signatures.iter().take(3).map(|own| match own.operands.get(help.active_operand) {
                Some((range, text)) => format!(
                    "{}«{}»{}  {text}\n",
                    &own.label[..range.start],
                    &own.label[range.clone()],
                    &own.label[range.end..]
                ),
                None => format!("{}\n", own.label),
            });
        expected.assert_eq(&lines.collect::<String>());
    }

    #[test]
    fn commas_in_brackets_do_not_count() {
        check(
            "@%p1 ld.global.v2.u32 {%r1, %r2}, <CURSOR>\nret;",
            expect![[r#"
            ld.global.v2.u32 {d × 2}, «[address]»  a global address, whose memory is read
        "#]],
        );
    }

    #[test]
    fn forms_with_enough_operands_come_first() {
        check(
            "bar.sync 0, <CURSOR>",
            expect![[r#"
            bar.sync barrier, «threads»  read; a 32-bit integer value, a multiple of 32
            bar.sync barrier
        "#]],
        );
    }

    #[test]
    fn incomplete_modifiers_show_the_nearest_forms() {
        check(
            "sqrt.f32 <CURSOR>",
            expect![[r#"
                sqrt(.approx|.rn|.rz|.rm|.rp){.ftz}.f32 «d», a  written; an `.f32` or `.b32` register
                sqrt(.rn|.rz|.rm|.rp).f64 «d», a  written; an `.f32` or `.b32` register
            "#]],
        );
    }

    #[test]
    fn a_call_shows_its_callee() {
        check(
            "call (%r1), _Z5twicei,\n(<CURSOR>",
            expect![[r#"
            _Z5twicei(«.param .b32»)  
        "#]],
        );
    }

    #[test]
    fn a_finished_statement_has_none() {
        check("mov.b32 %r1, 0; <CURSOR>", expect!["nothing"]);
    }
}
