//! Keeps track of the ways that guesses have chosen.

use super::stage::{Act, Stage};
use super::values::{BLOCK_INDEX, Sources, Taint};
use super::warp::{Chooser, Condition, Doubt};

/// Every step looks at each open doubt and condition.
const MOST_DOUBTS: usize = 256;

impl Stage<'_> {
    /// What picks an act's lanes from those that came to its guard, if a guess has a part in that.
    pub fn chooser_by(&mut self, act: Act, guard: Taint) -> Option<Chooser> {
        let chosen = guard.inexact() & guard.varies;
        if chosen == 0 {
            return None;
        }
        if (guard.data | guard.lost) & guard.varies != 0 {
            return Some(Chooser::Data);
        }
        if act.lanes & chosen != 0 && act.lanes & chosen != chosen {
            self.splitting_guards.insert(act.step);
        }
        let is_end = guard.sources & BLOCK_INDEX != 0 && !self.splitting_guards.contains(&act.step);
        Some(if is_end { Chooser::GridEnd } else { Chooser::Parameter })
    }

    pub fn open_condition(&mut self, act: Act, sources: Sources) {
        let (until, warp) = (self.script.meeting_after(act.step), &mut self.warps[act.warp]);
        match warp.conditions.iter_mut().find(|it| it.until == until) {
            Some(condition) => condition.sources |= sources,
            None => warp.conditions.push(Condition { until, sources }),
        }
        warp.is_stopped |= warp.conditions.len() > MOST_DOUBTS;
    }

    /// Notes what a choice of way rests on. The result is false if the rehearsal cannot make it.
    pub fn decide(&mut self, act: Act, lanes: u32, taint: Taint, chooser: Option<Chooser>) -> bool {
        if taint.inexact() == 0 {
            if taint.varies != 0 && !self.script.is_sized() {
                let seen = self.roles.entry(act.step).or_default();
                *seen = [seen[0] || act.lanes != 0, seen[1] || act.lanes != lanes];
            }
            return true;
        }
        let (script, operation) = (self.script, self.script.operation(act.step));
        let is_branch = operation.operator.transfer().is_some();
        let until = if is_branch { script.meeting_after(act.step) } else { Some(act.step + 1) };
        if taint.lost != 0 {
            let targets =
                script.function.labels(operation).map(|it| script.function.first_operation(it));
            let ends = targets.chain([act.step, until.unwrap_or(usize::MAX)]);
            let duties =
                ends.map(|it| script.cues.get(it).map_or(u32::MAX, |cue| cue.duties_before));
            if duties.into_iter().any(|it| it != script.cues[act.step].duties_before)
                && until.is_some()
            {
                return false;
            }
            self.has_strayed |= until.is_none();
        }
        let warp = &mut self.warps[act.warp];
        warp.has_guessed.set(true);
        if let Some(chooser) = chooser {
            let seen = self.outcomes.entry(act.step).or_default();
            *seen = [seen[0] || act.lanes != 0, seen[1] || act.lanes != lanes];
            self.has_parted |= *seen == [true; 2];
            warp.is_split_by_guess |= act.lanes != 0 && act.lanes != lanes;
            let chooser = if taint.data | taint.lost != 0 { Chooser::Data } else { chooser };
            match warp.doubts.iter_mut().find(|it| it.until == until && it.chooser == chooser) {
                Some(doubt) => doubt.lanes |= lanes,
                None => warp.doubts.push(Doubt { until, lanes, chooser }),
            }
        }
        warp.doubts.len() <= MOST_DOUBTS
    }
}
