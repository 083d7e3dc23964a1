//! The block and the dynamic shared memory that the other sections count with.

use serde::Serialize;

use super::kernel::Kernel;
use super::section::Section;
use crate::model::launch::{Block, DynamicUse, Origin, Shape};

#[derive(Serialize)]
pub struct LaunchSection {
    block: Option<Shape>,
    block_origin: Option<Origin>,
    /// The kernel's launch bound, where nothing gives the shape.
    most_threads: Option<u32>,
    dynamic_shared: Option<u32>,
    dynamic_shared_origin: Option<Origin>,
    dynamic_shared_use: DynamicUse,
    #[serde(skip)]
    refused_block: Option<(Shape, Origin)>,
}

impl LaunchSection {
    pub fn of(kernel: &Kernel) -> LaunchSection {
        let launch = kernel.launch;
        let (block, block_origin, most_threads) = match launch.block {
            Block::Known(shape, origin) => (Some(shape), Some(origin), None),
            Block::AtMost(bound) => (None, None, Some(bound.threads())),
            Block::Unknown => (None, None, None),
        };
        let (dynamic_shared, dynamic_shared_origin) = launch.dynamic_shared.unzip();
        LaunchSection {
            block,
            block_origin,
            most_threads,
            dynamic_shared,
            dynamic_shared_origin,
            dynamic_shared_use: launch.dynamic_use,
            refused_block: launch.refused_block,
        }
    }

    pub fn refusal(&self) -> Option<String> {
        let (shape, origin) = self.refused_block?;
        Some(format!(
            "the kernel does not allow the block of {shape} from {}; its block is {}",
            origin.describe(),
            self.describe_block()
        ))
    }

    fn describe_block(&self) -> String {
        match (self.block.zip(self.block_origin), self.most_threads) {
            (Some((shape, origin)), _) => format!("{shape}, from {}", origin.describe()),
            (None, Some(most)) => format!("at most {most} threads, by its launch bounds"),
            (None, None) => "unknown; give --block".to_owned(),
        }
    }

    fn describe_dynamic_shared(&self) -> String {
        match (self.dynamic_shared.zip(self.dynamic_shared_origin), self.dynamic_shared_use) {
            (Some((bytes, origin)), _) => format!("{bytes} bytes, from {}", origin.describe()),
            (None, DynamicUse::Unused) => "none".to_owned(),
            (None, DynamicUse::Used) => "used, of unknown size; give --dynamic-shared".to_owned(),
            (None, DynamicUse::Unknown) => "unknown; give --dynamic-shared if any".to_owned(),
        }
    }
}

impl Section for LaunchSection {
    fn cells(&self) -> Vec<(&'static str, Option<String>)> {
        let bound = self.most_threads.map(|most| format!("<={most}"));
        let without_size = match self.dynamic_shared_use {
            DynamicUse::Used => Some("yes".to_owned()),
            DynamicUse::Unknown => Some("?".to_owned()),
            DynamicUse::Unused => None,
        };
        vec![
            ("dynamic", self.dynamic_shared.map(|bytes| bytes.to_string()).or(without_size)),
            ("block", self.block.map(|shape| shape.to_string()).or(bound)),
        ]
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        vec![("dynamic shared", self.describe_dynamic_shared()), ("block", self.describe_block())]
    }
}
