//! What a comparison says beyond its verdict and its rows.

use serde::{Serialize, Serializer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Note {
    OneSchedule,
    Hidden,
    WholeBank,
    MovedData,
    Callees,
    Tangled,
    FixedNames,
    Reordered,
    Hazard,
    OtherShared,
    OtherLaunch,
    Unread,
    NotCosted,
}

impl Note {
    pub fn sentence(self) -> &'static str {
        match self {
            Note::OneSchedule => "only one listing has scheduling bits, so they are not compared",
            Note::Hidden => {
                "the text is the same, but an encoding or the constant data that is read differs"
            }
            Note::WholeBank => {
                "it indexes a constant bank that differs, though perhaps only in what other kernels read"
            }
            Note::MovedData => {
                "it reads the same data from another place in a constant bank, as when other kernels' data shifts it"
            }
            Note::Callees => "it calls code outside its listing, which this verdict does not cover",
            Note::Tangled => {
                "its control flow is too tangled to follow, so no renaming can be proved"
            }
            Note::FixedNames => {
                "code that ptxls cannot see or understand may use any register, so none counts as renamed"
            }
            Note::Reordered => {
                "instructions moved past a barrier, a branch, a value's use, or an access that they may overlap"
            }
            Note::Hazard => {
                "only registers differ, but one build uses a register that work in flight still owns"
            }
            Note::OtherShared => {
                "the code computes the same, but its shared variables take another size"
            }
            Note::OtherLaunch => {
                "its launch bounds, or the block or cluster that it requires, differ"
            }
            Note::Unread => "it was not fully read, so it cannot count as the same",
            Note::NotCosted => {
                "its accesses' costs are not counted among so many changes; `--function` counts them"
            }
        }
    }
}

impl Serialize for Note {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.sentence())
    }
}
