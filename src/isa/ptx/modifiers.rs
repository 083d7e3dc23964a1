//! What each modifier means.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::rows::{columns, rows};
use super::{Opcode, Type, TypeClass};

const TABLE: &str = include_str!("tables/modifiers.txt");

/// Whether any instruction has this modifier, which is given without its dot.
pub fn is_modifier(word: &str) -> bool {
    static WORDS: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| rows(TABLE).flat_map(|row| columns::<2>(row)[0].split('|')).collect());
    WORDS.contains(word) || Type::from_name(word).is_some() || explain_pattern(word).is_some()
}

pub fn is_ptxplus_modifier(word: &str) -> bool {
    matches!(word, "half" | "exit" | "neg" | "ff64" | "bb64" | "bb128")
}

pub fn is_rounding(word: &str) -> bool {
    matches!(
        word,
        "rn" | "rz"
            | "rm"
            | "rp"
            | "rni"
            | "rzi"
            | "rmi"
            | "rpi"
            | "rna"
            | "rs"
            | "approx"
            | "full"
    )
}

/// One sentence on a modifier of this opcode. The opcode's page in the manual has the rest.
pub fn explain_modifier(opcode: &Opcode, word: &str) -> Option<String> {
    let applies = |[words, opcodes, _]: &[&str; 3]| {
        words.split('|').any(|own| own == word)
            && (opcodes.is_empty() || opcodes.split(' ').any(|own| own == opcode.family))
    };
    if let Some([.., explanation]) = rows(TABLE).map(columns).find(applies) {
        return Some(explanation.to_owned());
    }
    Type::from_name(word).and_then(explain_type).or_else(|| explain_pattern(word))
}

fn explain_type(ty: Type) -> Option<String> {
    let bits = ty.bits();
    Some(match ty.class() {
        TypeClass::Bits => format!("{bits} bits without a type."),
        TypeClass::Unsigned => format!("An unsigned integer of {bits} bits."),
        TypeClass::Signed => format!("A signed integer of {bits} bits."),
        _ => {
            let (element, count) = ty.name().rsplit_once('x')?;
            format!("{count} `.{element}` values, packed in {bits} bits.")
        }
    })
}

/// Modifiers that are mostly a number.
fn explain_pattern(word: &str) -> Option<String> {
    let number = |text: &str| text.parse::<u16>().ok();
    if let Some(count) =
        word.strip_prefix('x').and_then(number).filter(|count| count.is_power_of_two())
    {
        return Some(format!("Moves {count} of the basic shape."));
    }
    let (m, rest) = word.strip_prefix('m')?.split_once('n')?;
    let m = number(m)?;
    Some(match rest.split_once('k') {
        Some((n, k)) => {
            let (n, k) = (number(n)?, number(k)?);
            format!("A is {m} by {k}, B is {k} by {n}, and the accumulator is {m} by {n}.")
        }
        None => format!("Each matrix is {m} by {}.", number(rest)?),
    })
}
