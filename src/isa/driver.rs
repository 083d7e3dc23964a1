//! The functions that the driver supplies to kernels.

/// The widths of a function's arguments and of its result, in bits.
pub struct Prototype {
    pub name: &'static str,
    pub arguments: &'static [u32],
    pub result: Option<u32>,
    /// How C++ calls it with the integers `arg0` and so on.
    pub call: &'static str,
}

const PROTOTYPES: [Prototype; 4] = [
    Prototype {
        name: "vprintf",
        arguments: &[64, 64],
        result: Some(32),
        call: "driver::vprintf((const char *)arg0, (void *)arg1)",
    },
    Prototype { name: "malloc", arguments: &[64], result: Some(64), call: "malloc(arg0)" },
    Prototype { name: "free", arguments: &[64], result: None, call: "free((void *)arg0)" },
    Prototype {
        name: "__assertfail",
        arguments: &[64, 64, 32, 64, 64],
        result: None,
        call: "__assert_fail((const char *)arg0, (const char *)arg1, arg2, (const char *)arg3)",
    },
];

pub fn prototype(name: &str) -> Option<&'static Prototype> {
    PROTOTYPES.iter().find(|prototype| prototype.name == name)
}
