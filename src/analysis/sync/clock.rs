//! What a warp, or a barrier, knows to have happened.
//!
//! An **agent** is something whose events come in order: a warp, one of its queues of work, or an
//! mbarrier's phases. A **moment** is one of those events, and a clock holds each agent's latest.

use crate::isa::ptx::Queue;

pub(super) const GROUP_WARPS: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Agent(usize);

/// Times count from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Moment {
    pub agent: Agent,
    pub time: u32,
}

#[derive(Clone, Default)]
pub(super) struct Clock {
    seen: Vec<u32>,
    /// What had been seen at a proxy fence that has been seen.
    fenced: Vec<u32>,
}

impl Agent {
    pub fn warp(warp: usize) -> Agent {
        Agent(warp * (Queue::COUNT + 1))
    }

    /// The four warps of a `wgmma` share one, since it ends for all of them together.
    pub fn queue(warp: usize, queue: Queue) -> Agent {
        let owner = if queue == Queue::Product { warp - warp % GROUP_WARPS } else { warp };
        Agent(Agent::warp(owner).0 + 1 + queue as usize)
    }

    pub fn mbarrier(warp_count: usize, number: usize) -> Agent {
        Agent(Agent::warp(warp_count).0 + number)
    }

    pub fn at(self, time: u32) -> Moment {
        Moment { agent: self, time }
    }
}

impl Clock {
    pub fn time_of(&self, agent: Agent) -> u32 {
        self.seen.get(agent.0).copied().unwrap_or(0)
    }

    pub fn has_seen(&self, moment: Moment) -> bool {
        self.time_of(moment.agent) >= moment.time
    }

    pub fn has_fenced(&self, moment: Moment) -> bool {
        self.fenced.get(moment.agent.0).is_some_and(|&time| time >= moment.time)
    }

    pub fn see(&mut self, Moment { agent, time }: Moment) {
        if self.seen.len() <= agent.0 {
            self.seen.resize(agent.0 + 1, 0);
        }
        self.seen[agent.0] = self.seen[agent.0].max(time);
    }

    pub fn fence(&mut self) {
        self.fenced.clone_from(&self.seen);
    }

    pub fn join(&mut self, other: &Clock) {
        for (own, other) in [(&mut self.seen, &other.seen), (&mut self.fenced, &other.fenced)] {
            own.resize(own.len().max(other.len()), 0);
            own.iter_mut().zip(other).for_each(|(own, &other)| *own = other.max(*own));
        }
    }
}
