//! An operand that names memory, and how hints and hovers put it.

use ptxls_syntax::TextRange;

use crate::analysis::pointers::Pointer;
use crate::ide::markdown::{code, prose};
use crate::ide::{InlayHint, ItemInFile};
use crate::model::memory::{Region, RegionKind};

/// An operand, and the memory that it names.
pub(super) struct Named {
    pub range: TextRange,
    pub region: Region,
    /// For an indexed operand, the constant part.
    pub address: u64,
    pub is_indexed: bool,
    /// What a constant holds there, and its size in bytes.
    pub value: Option<(u64, u64)>,
    /// The neighbour that an indexed operand may mean instead, which makes `region` a guess.
    pub rival: Option<Region>,
}

pub fn describe_value((bits, size): (u64, u64)) -> String {
    let unused = 64 - 8 * size.clamp(1, 8);
    let float = match size {
        4 => format!(", as a float {:?}", f32::from_bits(bits as u32)),
        8 => format!(", as a double {:?}", f64::from_bits(bits)),
        _ => String::new(),
    };
    format!("holds {bits:#x}: as an integer {}{float}", (bits << unused) as i64 >> unused)
}

impl Named {
    fn name(&self) -> String {
        self.region.name_of(self.address) + if self.is_indexed { "+…" } else { "" }
    }

    pub fn hint(&self, item: ItemInFile) -> InlayHint {
        let label = match (self.value, &self.region.kind) {
            // A variable may be set from the host, so only a literal's value stands for it.
            (Some((bits, size)), RegionKind::Literal) => likeliest_reading(bits, size),
            _ if self.rival.is_some() => self.name() + "?",
            _ => self.name(),
        };
        InlayHint { offset: item.absolute(self.range).end(), label }
    }

    /// The result is Markdown.
    pub fn explain(&self, item: ItemInFile) -> String {
        self.explain_as(&code(&item.text()[self.range]))
    }

    /// `subject` is Markdown for the operand.
    pub fn explain_as(&self, subject: &str) -> String {
        let symbol = &self.region.symbol;
        let when = if self.region.kind == RegionKind::Literal { "it" } else { "at first it" };
        let clauses = [
            Some(prose(&self.region.to_string())),
            (!symbol.is_empty() && *symbol != self.region.label)
                .then(|| format!("symbol {}", code(symbol))),
            self.is_indexed
                .then(|| "an index is added, so this goes by the constant part".to_owned()),
            self.rival.as_ref().map(|rival| {
                format!(
                    "that is a guess, and it may be {}",
                    code(&(rival.name_of(self.address) + "+…"))
                )
            }),
            self.value.map(|value| format!("{when} {}", describe_value(value))),
        ];
        let name = if self.region.kind == RegionKind::Literal {
            String::new()
        } else {
            format!("{}: ", code(&self.name()))
        };
        format!(
            "{subject} is {name}{}",
            clauses.into_iter().flatten().collect::<Vec<_>>().join("; ")
        )
    }
}

/// Shows the bits as a float too, if that is of an everyday size.
fn likeliest_reading(bits: u64, size: u64) -> String {
    let is_everyday = |magnitude: f64| (1e-9..1e9).contains(&magnitude.abs());
    match size {
        4 if is_everyday(f32::from_bits(bits as u32).into()) => {
            format!("{bits:#x} = {:?}f", f32::from_bits(bits as u32))
        }
        8 if is_everyday(f64::from_bits(bits)) => format!("{:?}", f64::from_bits(bits)),
        _ => format!("{bits:#x}"),
    }
}

/// Completes "`%rd1` …". `base` is Markdown for what the offset counts from.
pub(super) fn describe_pointer(pointer: Pointer, base: Option<String>) -> String {
    let offset = match pointer.offset.exact() {
        Some(0) => String::new(),
        Some(offset) => {
            format!(" {} {:#x}", if offset < 0 { "minus" } else { "plus" }, offset.unsigned_abs())
        }
        None => " plus a varying offset".to_owned(),
    };
    let what = match (pointer.is_certain(), base) {
        (true, Some(base)) => format!("{}: {base}{offset}", pointer.kind()),
        (false, Some(base)) => format!("{base}{offset}"),
        (true, None) => pointer.kind(),
        (false, None) => "made from a parameter".to_owned(),
    };
    format!("is {what}{}", if pointer.is_cut { ", cut to 32 bits" } else { "" })
}
