//! An interpreter for PTX and PTXPlus. It knows nothing of SASS.
//!
//! `link` lays out a kernel's variables and has `decode` turn each statement into an action; `block`, `warp` and
//! `thread` then run those. Whatever is unknown, out of bounds or endless is an error.

mod block;
mod decode;
mod float;
mod link;
mod matrix;
mod memory;
mod operand;
mod program;
mod scope;
#[cfg(test)]
mod tests;
mod thread;
mod transactions;
mod types;
mod warp;
mod watch;

use anyhow::{Context, Result, bail, ensure};
use ptxls_syntax::Tree;
use ptxls_syntax::ptx::{self, Statement};

use self::memory::{Memory, set_value};
use self::program::{Position, Slot};
use self::thread::Spaces;
pub use self::watch::Request;
use self::watch::Watcher;

/// Buffers start just below multiples of this, so that address arithmetic must carry into the high word.
const BUFFER_SPACING: u64 = 0x100 << 32;

pub struct Module {
    text: String,
    tree: Tree,
}

#[derive(Clone, Copy)]
pub struct Launch {
    pub blocks: u64,
    pub threads: u64,
    pub dynamic_shared_bytes: u64,
    /// Whether `mma` gives its product. Otherwise it gives a hash, which tells more inputs apart.
    pub multiplies_matrices: bool,
}

impl Launch {
    pub fn new(blocks: u64, threads: u64) -> Launch {
        Launch { blocks, threads, dynamic_shared_bytes: 0, multiplies_matrices: false }
    }
}

pub enum Argument<'a> {
    /// Passed as its global address, and updated by the run.
    Buffer(&'a mut [u8]),
    Value(u64),
}

impl Module {
    pub fn parse(text: &str) -> Result<Module> {
        let tree = ptx::parse(text);
        if let Some(error) = tree.errors().first() {
            let index = text[..error.range.start().into()].matches('\n').count();
            let line = text.lines().nth(index).unwrap_or_default().trim();
            bail!("line {}: {}: `{line}`", index + 1, error.message);
        }
        Ok(Module { text: text.to_owned(), tree })
    }

    fn is_ptxplus(&self) -> bool {
        self.text
            .lines()
            .find(|line| line.starts_with(".version"))
            .is_some_and(|line| line.contains('+'))
    }

    pub fn kernel_names(&self) -> Vec<&str> {
        let name = |statement| match statement {
            Statement::Function(function) if function.is_kernel() => Some(function.name?.text),
            _ => None,
        };
        ptx::statements(&self.tree).filter_map(name).collect()
    }

    /// The translator leaves a comment in place of what it cannot say; running past that would test nothing.
    fn refuse_untranslated(&self, function: &ptx::Function) -> Result<()> {
        let text = &self.text[function.node.range()];
        match text.find("// untranslated").or_else(|| text.find("// cannot work")) {
            Some(start) => bail!("{}", text[start + 3..].lines().next().unwrap_or_default()),
            None => Ok(()),
        }
    }

    pub fn run(&self, kernel: &str, launch: Launch, arguments: &mut [Argument]) -> Result<()> {
        self.launch(kernel, launch, launch.threads, arguments, None).map(drop)
    }

    /// Runs blocks that have rows of `width` threads, and returns each warp's accesses to global and shared memory.
    pub fn watch(
        &self,
        kernel: &str,
        launch: Launch,
        width: u64,
        arguments: &mut [Argument],
    ) -> Result<Vec<Request>> {
        let watcher = self.launch(kernel, launch, width, arguments, Some(Watcher::default()))?;
        Ok(watcher.unwrap_or_default().requests)
    }

    fn launch(
        &self,
        kernel: &str,
        launch: Launch,
        width: u64,
        arguments: &mut [Argument],
        watcher: Option<Watcher>,
    ) -> Result<Option<Watcher>> {
        let (program, mut spaces) = link::link(self, kernel, launch)?;
        spaces.watcher = watcher;
        let parameters = &program.functions[0].parameters;
        ensure!(
            parameters.len() == arguments.len(),
            "`{kernel}` has {} parameters",
            parameters.len()
        );
        for (index, (argument, slot)) in arguments.iter().zip(parameters).enumerate() {
            pass(argument, index, slot, &mut spaces)?;
        }
        for block in 0..launch.blocks {
            let shared_bytes = program.shared_bytes + launch.dynamic_shared_bytes;
            spaces.shared = Memory::single(vec![0; shared_bytes as usize]);
            let position = Position {
                thread: 0,
                threads: launch.threads,
                width,
                block,
                blocks: launch.blocks,
                dynamic_shared_bytes: launch.dynamic_shared_bytes,
            };
            block::run_block(&program, &mut spaces, position)
                .with_context(|| format!("block {block}"))?;
        }
        for (index, argument) in arguments.iter_mut().enumerate() {
            if let Argument::Buffer(bytes) = argument {
                bytes.copy_from_slice(
                    spaces.global.bytes(buffer_address(index), bytes.len() as u64)?,
                );
            }
        }
        Ok(spaces.watcher)
    }
}

/// Where the buffer that is passed as the argument at `index` lies.
pub fn buffer_address(index: usize) -> u64 {
    (index as u64 + 1) * BUFFER_SPACING - 0x100
}

fn pass(argument: &Argument, index: usize, slot: &Slot, spaces: &mut Spaces) -> Result<()> {
    let value = match argument {
        Argument::Value(value) => *value,
        Argument::Buffer(bytes) => {
            spaces.global.place(buffer_address(index), bytes.to_vec());
            buffer_address(index)
        }
    };
    let Slot::Bytes { offset, size } = slot else {
        bail!("a kernel's parameters must be `.param`")
    };
    set_value(spaces.parameters.bytes(*offset, *size)?, value);
    Ok(())
}
