//! The count of a warp's registers, which `setmaxnreg` raises and lowers.

use super::fault::{Fault, Finding};
use super::stage::{Act, Stage};

impl Stage<'_> {
    pub fn set_register_count(&mut self, act: Act, is_raise: bool) {
        let count = self.operand(act, 0);
        let new = count.is_exact(act.lanes).then(|| (count.first(act.lanes), Some(act.step)));
        let old = std::mem::replace(&mut self.warps[act.warp].registers, new);
        if let Some(((from, other), (to, _))) = old.zip(new)
            && if is_raise { to < from } else { to > from }
        {
            self.report(Finding::new(act.step, other, Fault::RegisterCount { from, to }));
        }
    }
}
