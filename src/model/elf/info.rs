//! Decodes the records of `.nv.info`, as a cubin holds them and nvdisasm prints them.

use smol_str::SmolStr;

use super::builder::ElfBuilder;
use super::contents::Parameter;
use crate::model::launch_settings::Shape;

/// The format of a record whose second half-word is the length of what follows.
const SIZED: u8 = 4;

const MAX_THREADS: u8 = 0x05;
const PARAM_CBANK: u8 = 0x0a;
const REQNTID: u8 = 0x10;
const FRAME_SIZE: u8 = 0x11;
const MIN_STACK_SIZE: u8 = 0x12;
const KPARAM_INFO: u8 = 0x17;
const REGCOUNT: u8 = 0x2f;
const INDIRECT_BRANCH_TARGETS: u8 = 0x34;
const CTA_PER_CLUSTER: u8 = 0x3d;
const KPARAM_INFO_V2: u8 = 0x45;
const NUM_BARRIERS: u8 = 0x4c;
const ANNOTATIONS: u8 = 0x55;
const SPILL_ANNOTATION: u64 = 1;

pub(super) fn known_stack_size(size: u64) -> Option<u64> {
    (size != u64::from(u32::MAX)).then_some(size)
}

impl ElfBuilder {
    /// `symbol_at` names the symbol whose index is the word at an offset.
    pub(super) fn read_info(
        &mut self,
        owner: &str,
        bytes: &[u8],
        symbol_at: impl Fn(usize, u64) -> Option<SmolStr>,
    ) {
        let mut offset = 0;
        while let Some(&[format, attribute, low, high]) = bytes.get(offset..offset + 4) {
            let length =
                if format == SIZED { usize::from(u16::from_le_bytes([low, high])) } else { 0 };
            let Some(value) = bytes.get(offset + 4..offset + 4 + length) else { return };
            let words: Vec<u64> =
                value.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word).into()).collect();
            let named = words.first().and_then(|&index| symbol_at(offset + 4, index));
            self.read_record(owner, attribute, &words, named.as_deref());
            if attribute == NUM_BARRIERS && format != SIZED {
                self.function(owner).barriers = Some(low.into());
            }
            offset += 4 + length;
        }
    }

    fn read_record(&mut self, owner: &str, attribute: u8, words: &[u64], named: Option<&str>) {
        match (attribute, words, named) {
            (REGCOUNT, &[_, count], Some(name)) => self.function(name).registers = Some(count),
            (FRAME_SIZE, &[_, size], Some(name)) => self.function(name).frame_size = Some(size),
            (MIN_STACK_SIZE, &[_, size], Some(name)) => {
                self.function(name).stack_size = known_stack_size(size)
            }
            (REQNTID, _, _) => self.function(owner).required_block = Shape::new(words).ok(),
            (MAX_THREADS, _, _) => self.function(owner).largest_block = Shape::new(words).ok(),
            (CTA_PER_CLUSTER, _, _) => {
                self.function(owner).required_cluster = Shape::new(words).ok()
            }
            (PARAM_CBANK, &[_, packed], _) => {
                self.function(owner).parameter_area = Some((packed & 0xffff, packed >> 16))
            }
            (KPARAM_INFO | KPARAM_INFO_V2, &[_, place, flags], _) => {
                let size = if attribute == KPARAM_INFO { flags >> 18 } else { flags & 0xffff };
                self.function(owner).parameters.push(Parameter {
                    ordinal: place & 0xffff,
                    offset: place >> 16,
                    size,
                });
            }
            (ANNOTATIONS, _, _) => {
                let spills =
                    words.as_chunks().0.iter().map_while(|&[kind, address]| {
                        (kind == SPILL_ANNOTATION).then_some(address)
                    });
                self.function(owner).spills.extend(spills);
            }
            (INDIRECT_BRANCH_TARGETS, mut rest, _) => {
                while let &[address, _, count, ref tail @ ..] = rest
                    && let Some((targets, tail)) = tail.split_at_checked(count as usize)
                {
                    self.function(owner).indirect_branches.push((address, targets.to_vec()));
                    rest = tail;
                }
            }
            _ => {}
        }
    }
}
