//! Each access to global or shared memory, with its formula and its cost.

use serde::Serialize;

use super::kernel::{Code, Kernel};
use super::section::Section;
use crate::analysis::costs::{BlockChoice, Cost, KernelCosts, Memory, Request, SharedAccesses};
use crate::analysis::formulas::Formulas;
use crate::analysis::lanes::Moment;
use crate::ide::costs::shared_arrays;
use crate::ide::tuning::Place;
use crate::model::launch::Shape;
use crate::print::{FormulaPrinter, cost};

#[derive(Default, Serialize)]
pub struct AccessSection {
    accesses: Vec<Access>,
    /// The block that the costs are counted for. It is `None` for control flow that is too tangled to analyse.
    accesses_block: Option<Shape>,
    is_accesses_block_assumed: bool,
    #[serde(skip)]
    block: Option<BlockChoice>,
    #[serde(skip)]
    pub used_arguments: Vec<String>,
}

#[derive(Serialize)]
struct Access {
    #[serde(flatten)]
    place: Place,
    opcode: String,
    mnemonic: String,
    space: Option<&'static str>,
    is_written: bool,
    bytes: u32,
    formula: String,
    step: Option<String>,
    #[serde(flatten)]
    first: Counted,
    worst: Option<Counted>,
    later: Option<Counted>,
    is_steady: bool,
    reason: Option<String>,
    remedies: Vec<String>,
    #[serde(skip)]
    brief: Option<String>,
    #[serde(skip)]
    verdict: Verdict,
}

/// One request. A generic access has both measures, and neither is known.
#[derive(Serialize)]
struct Counted {
    #[serde(skip_serializing_if = "Option::is_none")]
    sectors: Option<Option<u32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    wavefronts: Option<Option<u32>>,
    ideal: Option<u32>,
    range: Option<[u32; 2]>,
    warp: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    iteration: Option<u32>,
    /// A bit for each lane that is counted.
    lanes: u32,
    is_conditional: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Ideal,
    Conflict,
    Uncoalesced,
    Unknown,
}

impl Counted {
    /// A warp that does not make an access pays nothing for it.
    fn new(memory: Option<Memory>, request: Option<Request>) -> Counted {
        let count = memory.map(|_| request.map(|it| it.count).unwrap_or_default());
        let exact = count.and_then(|count| count.exact());
        Counted {
            sectors: (memory != Some(Memory::Shared)).then_some(exact),
            wavefronts: (memory != Some(Memory::Global)).then_some(exact),
            ideal: count.map(|count| count.ideal),
            range: count.map(|count| [count.least, count.most]),
            warp: request.map_or(0, |it| it.warp),
            iteration: request.and_then(|it| match it.moment {
                Moment::Later(_, ended) => Some(ended),
                _ => None,
            }),
            lanes: request.map_or(0, |it| it.lanes),
            is_conditional: request.is_some_and(|it| it.is_conditional),
        }
    }
}

impl Verdict {
    fn of(cost: &Cost) -> Verdict {
        match () {
            () if cost.has_conflict() => Verdict::Conflict,
            () if cost.is_wasteful() => Verdict::Uncoalesced,
            () if cost.outcome.doubt.is_some() => Verdict::Unknown,
            () => Verdict::Ideal,
        }
    }
}

impl AccessSection {
    pub fn of(kernel: &Kernel) -> AccessSection {
        let function = kernel.function();
        let structure = kernel.structure();
        let ssa = function.ssa(&structure.graph);
        let formulas = ssa.and_then(|ssa| Formulas::new(function, structure, &ssa));
        let Some(formulas) = formulas else { return AccessSection::default() };
        let (instructions, block) = (kernel.in_file().instructions, kernel.launch.block);
        let costs =
            KernelCosts::new(kernel.db, kernel.image, instructions, block, function, &formulas);
        AccessSection {
            accesses: accesses(kernel, &formulas, &costs),
            accesses_block: Some(costs.block.shape),
            is_accesses_block_assumed: costs.block.is_assumed(),
            block: Some(costs.block),
            used_arguments: costs.given.used,
        }
    }
}

fn accesses(kernel: &Kernel, formulas: &Formulas, costs: &KernelCosts) -> Vec<Access> {
    let (function, code) = (kernel.function(), kernel.in_file());
    let place = |instruction| code.place(instruction).to_string();
    let printer = FormulaPrinter { function, formulas, symbol: kernel.symbol(), place: &place };
    let arrays = shared_arrays(code);
    let shared = (costs.costs.iter().any(Cost::has_conflict))
        .then(|| SharedAccesses::new(costs.setting(function, formulas), &costs.costs, &arrays));
    let access = |cost: &Cost| {
        let (site, counted) = (cost.site, |it| Counted::new(cost.site.memory, Some(it)));
        let remedies =
            shared.as_ref().filter(|_| cost.has_conflict()).map(|it| it.remedies(site.instruction));
        Access {
            place: code.place(site.instruction),
            opcode: match &kernel.code {
                Code::Sass(listing) => {
                    listing.instructions[site.instruction].syntax.opcode().to_owned()
                }
                Code::Ptx(body) => body.instructions[site.instruction].opcode().to_owned(),
            },
            mnemonic: code.mnemonic(site.instruction),
            space: site.memory.map(|it| if it == Memory::Global { "global" } else { "shared" }),
            is_written: site.is_written,
            bytes: site.bytes,
            formula: cost::address(printer, cost, &arrays),
            step: printer.step(site.address.low),
            first: Counted::new(site.memory, cost.outcome.first),
            worst: cost.outcome.worst.map(counted),
            later: cost.outcome.later.map(counted),
            is_steady: cost.outcome.is_steady,
            reason: cost.outcome.doubt.as_ref().map(|doubt| cost::reason(printer, doubt)),
            remedies: remedies.into_iter().flatten().map(cost::remedy).collect(),
            brief: cost::brief(cost),
            verdict: Verdict::of(cost),
        }
    };
    costs.costs.iter().map(access).collect()
}

impl Section for AccessSection {
    fn cells(&self) -> Vec<(&'static str, Option<String>)> {
        let mark = if self.is_accesses_block_assumed { "~" } else { "" };
        let count = |verdict| {
            let count = self.accesses.iter().filter(|access| access.verdict == verdict).count();
            (count > 0).then(|| format!("{mark}{count}"))
        };
        vec![
            (
                "accesses",
                Some(self.block.map_or("?".to_owned(), |_| self.accesses.len().to_string())),
            ),
            ("conflicts", count(Verdict::Conflict)),
            ("uncoalesced", count(Verdict::Uncoalesced)),
            ("unknown", count(Verdict::Unknown)),
        ]
    }

    /// A note that equals the one before it is left out, since unrolled code repeats itself.
    fn details(&self) -> Vec<(&'static str, String)> {
        let Some(block) = self.block else {
            return vec![(
                "accesses",
                "unknown: the control flow is too tangled to analyse".to_owned(),
            )];
        };
        let row = |access: &Access| {
            let without_cost = if access.reason.is_some() { "unknown" } else { "never runs" };
            [
                access.place.to_string(),
                access.mnemonic.clone(),
                access.brief.clone().unwrap_or(without_cost.to_owned()),
            ]
        };
        let rows: Vec<[String; 3]> = self.accesses.iter().map(row).collect();
        let [first, second, third] =
            [0, 1, 2].map(|it| rows.iter().map(|row| row[it].len()).max().unwrap_or(0));
        let (mut text, mut said) =
            (format!("the worst warp's, {}\n", cost::block(block)), Vec::new());
        for ([place, mnemonic, brief], access) in rows.iter().zip(&self.accesses) {
            text += &format!(
                "{place:>first$}  {mnemonic:second$}  {brief:third$}  {}\n",
                access.formula
            );
            let notes: Vec<&String> = access.reason.iter().chain(&access.remedies).collect();
            if !notes.is_empty() && notes != said {
                text.extend(notes.iter().map(|note| format!("{:first$}    {note}\n", "")));
                said = notes;
            }
        }
        Vec::from_iter((!rows.is_empty()).then_some(("accesses", text)))
    }
}
