//! The words that GPGPU-Sim 4.2.0 reads, and the forms that it then cannot run.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::rows::{columns, rows};

/// A list in `tables/gpgpu_sim.txt`. Modifiers are listed without their dot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum List {
    Opcodes,
    /// Opcodes with a modifier that the simulator knows only in that place.
    LongOpcodes,
    WithSeveralTypes,
    /// An opcode is a reserved word, except in the rest of a statement that has one of these.
    Shields,
    Types,
    Vectors,
    Spaces,
    /// Every other modifier.
    Options,
    MatrixShapes,
    /// What a guard may ask of a register of flags.
    Conditions,
    TargetOptions,
    Registers,
    /// The simulation stops at an opcode that has at least these modifiers, and at these special registers.
    Aborts,
}

const NAMES: [(&str, List); 13] = [
    ("opcodes", List::Opcodes),
    ("long opcodes", List::LongOpcodes),
    ("with several types", List::WithSeveralTypes),
    ("shields", List::Shields),
    ("types", List::Types),
    ("vectors", List::Vectors),
    ("spaces", List::Spaces),
    ("options", List::Options),
    ("matrix shapes", List::MatrixShapes),
    ("conditions", List::Conditions),
    ("target options", List::TargetOptions),
    ("registers", List::Registers),
    ("aborts", List::Aborts),
];

fn entries() -> impl Iterator<Item = (List, &'static str)> {
    rows(include_str!("tables/gpgpu_sim.txt")).map(columns).flat_map(|[name, words]| {
        let (_, list) = NAMES.iter().find(|row| row.0 == name).expect("each row names a list");
        words.split(' ').map(|word| (*list, word))
    })
}

impl List {
    pub fn has(self, word: &str) -> bool {
        static ENTRIES: LazyLock<FxHashSet<(List, &str)>> = LazyLock::new(|| entries().collect());
        ENTRIES.contains(&(self, word))
    }
}

pub fn has_special_register(name: &str) -> bool {
    let number = name.strip_prefix("%envreg");
    number.is_some_and(|it| it.parse::<u8>().is_ok()) || List::Registers.has(name)
}

/// The part of a mnemonic that makes the simulation stop, such as `add.rm` in `add.rm.ftz.f32`.
pub fn aborting_form(opcode: &str, modifiers: &[&str]) -> Option<&'static str> {
    static BY_OPCODE: LazyLock<FxHashMap<&str, Vec<&str>>> = LazyLock::new(|| {
        let mut forms = FxHashMap::<_, Vec<_>>::default();
        for (_, form) in entries().filter(|entry| entry.0 == List::Aborts) {
            forms.entry(form.split_once('.').map_or(form, |it| it.0)).or_default().push(form);
        }
        forms
    });
    let mut forms = BY_OPCODE.get(opcode)?.iter().copied();
    forms.find(|form| form.split('.').skip(1).all(|word| modifiers.contains(&word)))
}
