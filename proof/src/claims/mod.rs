//! Compares what `ptxls stats` says of an access with the requests that a run made.

mod formula;

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde::Deserialize;

use self::formula::{Names, evaluate};
use crate::interpret::{Request, buffer_address};

/// A formula with loop counters must fit for some values of them below this.
const MOST_ITERATIONS: u32 = 16;

#[derive(Deserialize)]
pub struct Kernel {
    pub function: String,
    pub accesses: Vec<Access>,
}

#[derive(Deserialize)]
pub struct Access {
    pub address: Option<u64>,
    pub line: usize,
    pub space: Option<String>,
    pub formula: String,
    #[serde(flatten)]
    first: Counted,
    worst: Option<Counted>,
    is_steady: bool,
}

#[derive(Deserialize)]
struct Counted {
    range: Option<[usize; 2]>,
    warp: u64,
    lanes: u32,
    is_conditional: bool,
}

/// The launch of a run. The kernel's parameters are `in`, `out` and `n`.
pub struct Run<'a> {
    pub block: [u64; 2],
    pub input: &'a [u8],
    pub n: u32,
    /// Where the kernel's one shared array lies.
    pub tile: u32,
}

/// How many accesses had a claim of each kind that a run could test.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tested {
    pub accesses: usize,
    pub formulas: usize,
    pub exact_costs: usize,
    pub ranges: usize,
}

struct Lane<'a> {
    run: &'a Run<'a>,
    block: u64,
    thread: u64,
    counters: [u32; 2],
}

impl Names for Lane<'_> {
    fn value(&self, name: &str) -> Option<u32> {
        let [width, height] = self.run.block;
        Some(match name {
            "tid.x" => self.thread % width,
            "tid.y" => self.thread / width,
            "laneid" => self.thread % 32,
            "ntid.x" => width,
            "ntid.y" => height,
            "ctaid.x" => self.block,
            "param0" => buffer_address(0),
            "param1" => buffer_address(1),
            "param2" => self.run.n.into(),
            "tile" => self.run.tile.into(),
            "iter" => self.counters[0].into(),
            "iter2" => self.counters[1].into(),
            _ => return None,
        } as u32)
    }

    fn load(&self, address: u32) -> Option<u32> {
        let offset = address.wrapping_sub(buffer_address(0) as u32) as usize;
        Some(u32::from_le_bytes(*self.run.input.get(offset..)?.first_chunk()?))
    }
}

impl Access {
    /// `requests` are all of this access's, in the order of the run.
    pub fn check(&self, run: &Run, requests: &[&Request], tested: &mut Tested) -> Result<()> {
        tested.accesses += 1;
        let mut has_formula = false;
        for request in requests {
            has_formula |= self.check_formula(run, request)?;
        }
        tested.formulas += usize::from(has_formula);
        let mut has_cost = false;
        for counted in std::iter::once(&self.first).chain(&self.worst) {
            has_cost |= self.check_cost(counted, requests)?;
        }
        let is_exact = self.first.range.is_some_and(|[least, most]| least == most);
        *if is_exact { &mut tested.exact_costs } else { &mut tested.ranges } +=
            usize::from(has_cost);
        Ok(())
    }

    /// Returns whether the formula has only names that can be evaluated.
    fn check_formula(&self, run: &Run, request: &Request) -> Result<bool> {
        let limit = |name| if self.formula.contains(name) { MOST_ITERATIONS } else { 1 };
        let mut can_be_evaluated = true;
        let mut fits = |counters| {
            request.lanes.iter().all(|&(lane, address)| {
                let lane =
                    Lane { run, block: request.block, thread: request.warp * 32 + lane, counters };
                let value = evaluate(&self.formula, &lane);
                can_be_evaluated &= value.is_some();
                value == Some(address as u32)
            })
        };
        let does_fit =
            (0..limit("iter")).any(|outer| (0..limit("iter2")).any(|inner| fits([outer, inner])));
        ensure!(does_fit || !can_be_evaluated, "the formula does not give {request:x?}");
        Ok(does_fit)
    }

    /// Returns whether some request had just the lanes that were counted.
    fn check_cost(&self, counted: &Counted, requests: &[&Request]) -> Result<bool> {
        let Some([least, most]) = counted.range else { return Ok(false) };
        let mut own = requests.iter().filter(|request| request.warp == counted.warp);
        let lanes_of =
            |request: &Request| request.lanes.iter().fold(0, |all, lane| all | 1 << lane.0);
        let first = own.clone().find(|request| request.block == 0);
        if !counted.is_conditional {
            let lanes = first.map_or(0, |request| lanes_of(request));
            ensure!(
                lanes == counted.lanes,
                "warp {} has the lanes {lanes:#x}, not {:#x}",
                counted.warp,
                counted.lanes
            );
        }
        // In a loop, the first time that a conditional access runs need not be the first iteration.
        let is_first = !counted.is_conditional
            || !["iter", "@", "…"].iter().any(|it| self.formula.contains(it));
        let is_steady =
            self.is_steady && self.worst.as_ref().is_some_and(|it| it.warp == counted.warp);
        let meant: Vec<&Request> = match is_steady {
            true => own.by_ref().copied().collect(),
            false => first.filter(|_| is_first).copied().into_iter().collect(),
        };
        let mut is_tested = false;
        for request in meant.into_iter().filter(|request| lanes_of(request) == counted.lanes) {
            let cost = cost_of(request);
            ensure!(
                (least..=most).contains(&cost),
                "it costs {cost}, not {least} to {most}: {request:x?}"
            );
            is_tested = true;
        }
        Ok(is_tested)
    }
}

/// Counts from every byte that the lanes touch.
fn cost_of(request: &Request) -> usize {
    let units = |size: u64, lanes: std::ops::Range<u64>| -> BTreeSet<u64> {
        let own = request.lanes.iter().filter(|lane| lanes.contains(&lane.0));
        own.flat_map(|&(_, address)| address..address + request.bytes)
            .map(|byte| byte / size)
            .collect()
    };
    if !request.is_shared {
        return units(32, 0..32).len();
    }
    let together = (128 / request.bytes).min(32);
    let wavefronts = (0..32).step_by(together as usize).map(|first| {
        let words = units(4, first..first + together);
        (0..32)
            .map(|bank| words.iter().filter(|&word| word % 32 == bank).count())
            .max()
            .unwrap_or(0)
    });
    wavefronts.sum()
}
