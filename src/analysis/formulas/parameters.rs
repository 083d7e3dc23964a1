//! The names by which formulas show a kernel's parameters, and by which a user gives them values.

use rustc_hash::FxHashMap;

use super::formula::{Kind, NodeId, Store};
use crate::ir::{Function, SymbolId, SymbolKind};
use crate::isa::Word;
use crate::model::launch_settings::Arguments;

/// The words of the parameters that have been given values.
#[derive(Default)]
pub struct GivenValues {
    pub words: FxHashMap<NodeId, u32>,
    /// The names among the arguments that the function reads.
    pub used: Vec<String>,
}

/// A compiler's `scale_param_2` is `param2`, and the word 8 bytes into a structure is `param2[+8]`.
/// A parameter of 8 bytes has two words of one name. `kernel` is the function's symbol.
pub fn parameter_name(
    function: &Function,
    kernel: &str,
    id: SymbolId,
    offset: u32,
    bytes: u8,
) -> (String, Word) {
    let symbol = &function[id];
    let own = symbol.name.trim_start_matches("__cudaparm_");
    let is_decorated = own.len() < symbol.name.len();
    let own = own
        .strip_prefix(kernel)
        .and_then(|it| it.strip_prefix('_'))
        .filter(|_| is_decorated)
        .unwrap_or(own);
    let name = match own.rsplit_once("param_") {
        _ if function.parameter_block == Some(id) => "params".to_owned(),
        Some((_, position)) if position.parse::<u32>().is_ok() => format!("param{position}"),
        _ => own.to_owned(),
    };
    let size = if let SymbolKind::Parameter(parameter) = symbol.kind { parameter.size } else { 0 };
    match (offset, size) {
        (0, 8) if bytes == 4 => (name, Word::Low),
        (4, 8) if bytes == 4 => (name, Word::High),
        (0, _) if size == u64::from(bytes) => (name, Word::Low),
        _ => (format!("{name}[+{offset}]"), Word::Low),
    }
}

impl GivenValues {
    pub fn new(
        store: &Store,
        function: &Function,
        kernel: &str,
        arguments: &Arguments,
    ) -> GivenValues {
        let mut given = GivenValues::default();
        for (id, node) in store.nodes().take_while(|_| !arguments.is_empty()) {
            let Kind::Parameter { symbol, offset, bytes } = node.kind else { continue };
            let (name, word) = parameter_name(function, kernel, symbol, offset, bytes);
            if let Some(&value) = arguments.get(&name) {
                let bits = if word == Word::High { value >> 32 } else { value } as u32;
                given.words.insert(id, bits & node.summary.open);
                given.used.push(name);
            }
        }
        given
    }
}
