//! Makes names that C++ accepts, and that stand for one thing each.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::print::statement::identifier;

/// Keywords, and the names of CUDA's that a translation uses.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl const \
    constexpr const_cast continue decltype default delete do double dynamic_cast else enum explicit export extern false \
    float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private \
    protected public register reinterpret_cast return short signed sizeof static static_assert static_cast struct switch \
    template this thread_local throw true try typedef typeid typename union unsigned using virtual void volatile wchar_t \
    while xor xor_eq main abs min max fma fabs sqrt fmin fmax floor ceil rint trunc threadIdx blockIdx blockDim gridDim warpSize";

/// A symbol as a name of C++.
pub(super) fn c_name(symbol: &str) -> String {
    let name = identifier(symbol).replace('$', "_");
    // A callee's parameters are `arg0`, `result1` and so on.
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_callees = stem.len() < name.len() && matches!(stem, "arg" | "result");
    if is_callees || RESERVED.split(' ').any(|word| word == name) { name + "_" } else { name }
}

#[derive(Clone, Default)]
pub(super) struct Names {
    taken: FxHashSet<String>,
    counts: FxHashMap<&'static str, u32>,
}

impl Names {
    /// The name as it is, or with a number if it is taken.
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut candidates = std::iter::once(wanted.to_owned())
            .chain((2..).map(|number| format!("{wanted}_{number}")));
        candidates.find(|name| self.taken.insert(name.clone())).unwrap_or_default()
    }

    /// The next of `f1`, `f2` and so on.
    pub fn next(&mut self, stem: &'static str) -> String {
        let count = self.counts.entry(stem).or_default();
        loop {
            *count += 1;
            let name = format!("{stem}{count}");
            if !self.taken.contains(&name) {
                return name;
            }
        }
    }
}
