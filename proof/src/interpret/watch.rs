//! Records the addresses that each warp accesses.

use super::program::{Position, WARP_SIZE};
use super::types::Space;

/// The lanes of one warp that ran one statement together, in one kind of memory.
#[derive(Clone, Debug)]
pub struct Request {
    /// Where the statement starts in the module's text.
    pub offset: usize,
    pub is_shared: bool,
    pub block: u64,
    pub warp: u64,
    pub bytes: u64,
    /// Each lane's number and address.
    pub lanes: Vec<(u64, u64)>,
}

#[derive(Default)]
pub(super) struct Watcher {
    pub requests: Vec<Request>,
    running: Vec<Request>,
}

impl Watcher {
    pub(super) fn note(&mut self, position: Position, space: Space, address: u64, bytes: u64) {
        let is_shared = match space {
            Space::Shared => true,
            Space::Global | Space::Generic => false,
            _ => return,
        };
        let lane = (position.lane(), address);
        match self.running.iter_mut().find(|request| request.is_shared == is_shared) {
            Some(request) => request.lanes.push(lane),
            None => {
                let (block, warp) = (position.block, position.thread / WARP_SIZE as u64);
                self.running.push(Request {
                    offset: 0,
                    is_shared,
                    block,
                    warp,
                    bytes,
                    lanes: vec![lane],
                });
            }
        }
    }

    pub(super) fn end_instruction(&mut self, offset: usize) {
        self.requests.extend(self.running.drain(..).map(|request| Request { offset, ..request }));
    }
}
