//! Keeps to what GPGPU-Sim parses and runs correctly, by saying other instructions with those.

use super::writer::Writer;
use crate::isa::ptx::Type;
use crate::isa::ptx::gpgpu_sim::{List, aborting_form, has_special_register};

/// Its memory is sequentially consistent and its warps run in lockstep, so these have nothing to do.
const NEEDLESS: [&str; 5] = ["bar.warp", "prefetch", "nanosleep", "griddepcontrol", "fence.proxy"];

/// The modifiers that order an access. `.volatile` takes their place.
const ORDERINGS: [&str; 5] = ["relaxed", "acquire", "release", "acq_rel", "mmio"];

/// The other modifiers of an access that make no difference to it.
const ADVICE: [&str; 5] = ["weak", "cta", "gpu", "sys", "lu"];

/// Modifiers that its lexer knows by rules of their own.
const ALSO_KNOWN: [&str; 4] = ["lo", "hi", "popc", "volatile"];

/// Each mask of lanes, as the shift of a number by the lane's own, and what to do with that.
const LANE_MASKS: [(&str, &str, bool); 5] = [
    ("eq", "1", false),
    ("ge", "-1", false),
    ("gt", "-2", false),
    ("lt", "-1", true),
    ("le", "-2", true),
];

impl Writer<'_> {
    pub fn emit_for_simulator(&mut self, mnemonic: &str, operands: &[String]) {
        let words: Vec<&str> = mnemonic.split('.').collect();
        let operands: Vec<&str> = operands.iter().map(String::as_str).collect();
        match (&words[..], &operands[..]) {
            _ if NEEDLESS.iter().any(|start| mnemonic.starts_with(start)) => {}
            (["fence", .., scope], []) => self.put(
                &format!("membar.{}", if matches!(*scope, "cta" | "sys") { scope } else { "gl" }),
                &[],
            ),
            // It does not extend the sign of a narrow load, has no minus zero for `neg`, and saturates only in `cvt`.
            (["ld", .., ty @ ("s8" | "s16")], &[result, _]) if !result.starts_with('{') => {
                self.access(
                    &[&words[..words.len() - 1], &[&ty.replace('s', "u")]].concat(),
                    &operands,
                );
                self.put(&format!("cvt.s32.{ty}"), &[result, result]);
            }
            (["neg", ty @ ("f32" | "f64")], &[result, value]) => self.put(
                &format!("mul.rn.{ty}"),
                &[result, value, if *ty == "f32" { "0fBF800000" } else { "0dBFF0000000000000" }],
            ),
            (["add" | "sub" | "mul" | "fma", .., "sat", "f32"], &[result, ..]) => {
                self.put(&mnemonic.replace(".sat", ""), &operands);
                self.put("cvt.sat.f32.f32", &[result, result]);
            }
            (["ld" | "st" | "atom" | "red", ..], _) => self.access(&words, &operands),
            (["mov", _], &[result, special])
                if let Some(mask) = LANE_MASKS
                    .iter()
                    .find(|it| special.strip_prefix("%lanemask_") == Some(it.0)) =>
            {
                let lane = self.step("mov.u32", &["%laneid"]);
                let shifted = self.step("shl.b32", &[mask.1, &lane]);
                self.put(if mask.2 { "not.b32" } else { "mov.b32" }, &[result, &shifted]);
            }
            (["shf", way, limit, _], &[result, low, high, count]) => {
                let count = if *limit == "wrap" {
                    self.step("and.b32", &[count, "31"])
                } else {
                    self.step("min.u32", &[count, "32"])
                };
                let both = self.joined(low, high);
                let left = (*way == "l").then(|| self.step("sub.u32", &["32", &count]));
                let shifted = self.step("shr.u64", &[&both, &left.unwrap_or(count)]);
                self.put("cvt.u32.u64", &[result, &shifted]);
            }
            (["bfind", .., ty], &[result, value]) => {
                self.highest_bit(result, value, ty, words.len() == 3)
            }
            (["prmt", "b32"], &[result, low, high, selector]) => {
                self.permutation(result, [low, high], selector)
            }
            (["redux", "sync", operation, ty @ ("u32" | "s32" | "b32")], &[result, value, _]) => {
                self.reduction(result, value, operation, *ty == "s32")
            }
            (["shfl", ..], [result, ..]) if result.contains('|') => {
                self.refuse("`shfl` with a predicate result")
            }
            _ => self.put(mnemonic, &operands),
        }
    }

    fn refuse(&mut self, feature: &str) {
        self.refusals.insert(format!("GPGPU-Sim lacks {feature}"));
    }

    /// Writes an instruction as it is.
    fn put(&mut self, mnemonic: &str, operands: &[&str]) {
        let (opcode, modifiers) = mnemonic
            .split_once('.')
            .map_or((mnemonic, Vec::new()), |(opcode, rest)| (opcode, rest.split('.').collect()));
        let is_known = |word: &&str| {
            ALSO_KNOWN.contains(word)
                || [List::Types, List::Vectors, List::Spaces, List::Options]
                    .iter()
                    .any(|list| list.has(word))
        };
        if !List::Opcodes.has(opcode)
            || !modifiers.iter().all(is_known)
            || aborting_form(opcode, &modifiers).is_some()
        {
            self.refuse(&format!("`{mnemonic}`"));
        }
        for special in
            operands.iter().filter(|it| it.starts_with('%')).filter_map(|it| it.split('.').next())
        {
            if !has_special_register(special) || aborting_form(special, &[]).is_some() {
                self.refuse(&format!("`{special}`"));
            }
        }
        self.emit_as_it_is(mnemonic, &operands.iter().map(|&it| it.to_owned()).collect::<Vec<_>>());
    }

    /// Writes an instruction with a new register for its result, and gives that.
    fn step(&mut self, mnemonic: &str, sources: &[&str]) -> String {
        let ty = match mnemonic.split('.').next() {
            Some("setp") => Type::PRED,
            Some("popc" | "clz") => Type::U32,
            _ => mnemonic.split('.').find_map(Type::from_name).unwrap_or(Type::U32),
        };
        let result = self.registers.scratch(ty.bits(), ty);
        self.put(mnemonic, &[&[result.as_str()], sources].concat());
        result
    }

    fn joined(&mut self, low: &str, high: &str) -> String {
        let [low, high] = [low, high].map(|half| self.step("mov.b32", &[half]));
        self.step("mov.b64", &[&format!("{{{low}, {high}}}")])
    }

    fn access(&mut self, words: &[&str], operands: &[&str]) {
        let is_advice = |word: &&str| {
            ADVICE.contains(word)
                || ORDERINGS.contains(word)
                || word.starts_with("L1::")
                || word.starts_with("L2::") && *word != "L2::cache_hint"
        };
        let is_ordered =
            matches!(words[0], "ld" | "st") && words.iter().any(|word| ORDERINGS.contains(word));
        let rest: Vec<&str> = words[1..].iter().copied().filter(|word| !is_advice(word)).collect();
        match (words[0], rest.join(".")) {
            ("red", rest) => drop(self.step(&format!("atom.{rest}"), operands)),
            (opcode, rest) => self.put(
                &format!("{opcode}{}.{rest}", if is_ordered { ".volatile" } else { "" }),
                operands,
            ),
        }
    }

    /// Its own `bfind` never ends for zero.
    fn highest_bit(&mut self, result: &str, value: &str, ty: &str, is_from_top: bool) {
        let (bits, last) = (&ty[1..], if ty.ends_with("64") { "63" } else { "31" });
        let sign = ty.starts_with('s').then(|| self.step(&format!("shr.{ty}"), &[value, last]));
        let value = sign
            .map_or(value.to_owned(), |sign| self.step(&format!("xor.b{bits}"), &[value, &sign]));
        let zeros = self.step(&format!("clz.b{bits}"), &[&value]);
        if !is_from_top {
            return self.put("sub.u32", &[result, last, &zeros]);
        }
        let is_empty = self.step("setp.eq.u32", &[&zeros, bits]);
        self.put("selp.b32", &[result, "-1", &zeros, &is_empty]);
    }

    /// Its own `prmt` spreads the first source's sign over the second, and has no sign of a byte.
    fn permutation(&mut self, result: &str, [low, high]: [&str; 2], selector: &str) {
        let (both, mut all) = (self.joined(low, high), "0".to_owned());
        for position in 0..4 {
            let pick = self.step("shr.u32", &[selector, &(4 * position).to_string()]);
            let (index, sign_bit) =
                (self.step("and.b32", &[&pick, "7"]), self.step("and.b32", &[&pick, "8"]));
            let count = self.step("shl.b32", &[&index, "3"]);
            let shifted = self.step("shr.u64", &[&both, &count]);
            let word = self.step("cvt.u32.u64", &[&shifted]);
            let (top, wants_sign) =
                (self.step("shl.b32", &[&word, "24"]), self.step("setp.ne.u32", &[&sign_bit, "0"]));
            let sign = self.step("shr.s32", &[&top, "31"]);
            let chosen = self.step("selp.b32", &[&sign, &word, &wants_sign]);
            let byte = self.step("and.b32", &[&chosen, "255"]);
            let placed = self.step("shl.b32", &[&byte, &(8 * position).to_string()]);
            all = self.step("or.b32", &[&placed, &all]);
        }
        self.put("mov.b32", &[result, &all]);
    }

    /// A reduction over the active lanes, by a vote on each bit.
    fn reduction(&mut self, result: &str, value: &str, operation: &str, is_signed: bool) {
        // Flipping these bits before and after makes a minimum a maximum, an `and` an `or`, and signed numbers unsigned.
        let is_ordered = matches!(operation, "min" | "max");
        let flipped = (if matches!(operation, "min" | "and") { u32::MAX } else { 0 })
            ^ (u32::from(is_signed && is_ordered) << 31);
        let flipped = format!("{flipped:#x}");
        let (value, mut all) =
            (self.step("xor.b32", &[value, &flipped]), self.step("mov.b32", &["0"]));
        for position in (0..32).rev() {
            let bit = format!("{:#x}", 1u32 << position);
            let (with_bit, own) =
                (self.step("or.b32", &[&all, &bit]), self.step("and.b32", &[&value, &bit]));
            let vote = if is_ordered {
                self.step("setp.ge.u32", &[&value, &with_bit])
            } else {
                self.step("setp.ne.u32", &[&own, "0"])
            };
            let ayes = self.step("vote.sync.ballot.b32", &[&vote, "-1"]);
            let count = self.step("popc.b32", &[&ayes]);
            let weight = match operation {
                "add" => count,
                "xor" => self.step("and.b32", &[&count, "1"]),
                _ => self.step("min.u32", &[&count, "1"]),
            };
            all = self.step("mad.lo.u32", &[&weight, &bit, &all]);
        }
        self.put("xor.b32", &[result, &all, &flipped]);
    }
}
