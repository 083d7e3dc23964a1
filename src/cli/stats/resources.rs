//! The size of a kernel's code, and the registers and static shared memory that it takes.

use serde::Serialize;

use super::kernel::{Code, Kernel};
use super::section::Section;

#[derive(Serialize)]
pub struct Resources {
    instructions: usize,
    /// Those that are allocated to each thread. Only an ELF says, and PTX has none.
    registers: Option<u64>,
    /// In bytes, without what the system reserves.
    static_shared: Option<u64>,
    /// It is looked for only where the allocation is unknown.
    #[serde(skip)]
    highest_register: Option<u64>,
}

impl Resources {
    pub fn of(kernel: &Kernel) -> Resources {
        let listing = kernel.listing();
        let registers = listing.and_then(|listing| listing.registers);
        let highest = || kernel.function().highest_general_register().map(u64::from);
        Resources {
            instructions: match &kernel.code {
                Code::Sass(listing) => listing.instructions.len(),
                Code::Ptx(body) => body.instructions.len(),
            },
            registers,
            static_shared: listing.and_then(|listing| listing.static_shared_bytes()),
            highest_register: (listing.is_some() && registers.is_none()).then(highest).flatten(),
        }
    }

    fn describe_registers(&self) -> Option<String> {
        let allocated = self.registers.map(|count| count.to_string());
        allocated.or_else(|| Some(format!("up to R{}", self.highest_register?)))
    }
}

impl Section for Resources {
    fn cells(&self) -> Vec<(&'static str, Option<String>)> {
        vec![
            ("instructions", Some(self.instructions.to_string())),
            ("registers", self.describe_registers()),
            ("shared", self.static_shared.map(|bytes| bytes.to_string())),
        ]
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        let entries = [
            Some(("instructions", self.instructions.to_string())),
            self.describe_registers().map(|text| ("registers", text)),
            self.static_shared.map(|bytes| ("static shared", format!("{bytes} bytes"))),
        ];
        entries.into_iter().flatten().collect()
    }
}
