//! The kind of work that a PTX instruction does.

use super::{Mnemonic, Type, TypeClass};
use crate::isa::{InstructionKind as Kind, Space};

/// Each name stands for itself and for every opcode that adds words to it. The first row that fits counts.
const BY_OPCODE: &[(Kind, &str)] = &[
    (
        Kind::Sync,
        "bar barrier membar fence griddepcontrol mbarrier cp.async.mbarrier cp.async.commit_group \
        cp.async.wait_all cp.async.wait_group cp.async.bulk.commit_group cp.async.bulk.wait_group \
        wgmma.fence wgmma.commit_group wgmma.wait_group tcgen05.wait::ld tcgen05.wait::st \
        tcgen05.fence::before_thread_sync tcgen05.fence::after_thread_sync tcgen05.commit \
        tensormap.cp_fenceproxy fabric.wait",
    ),
    (Kind::Async, "cp multimem.cp fabric st.async st.bulk red.async"),
    (Kind::Tensor, "mma wmma.mma wgmma tcgen05 movmatrix"),
    (Kind::Shared, "ldmatrix stmatrix"),
    (Kind::Global, "multimem"),
    (Kind::Texture, "tex tld4 txq suld sust sured suq"),
    (Kind::Warp, "shfl vote match redux activemask elect"),
    (Kind::Transcendental, "rcp sqrt rsqrt sin cos lg2 ex2 tanh"),
    (Kind::Conversion, "cvt spcompress spdecompress"),
    (Kind::Move, "mov selp slct"),
    (
        Kind::Control,
        "bra brx call callp ret retp exit trap brkpt break breakaddr ssy nop nanosleep",
    ),
    (
        Kind::Other,
        "prefetch prefetchu applypriority discard createpolicy tensormap setmaxnreg pmevent \
        clusterlaunchcontrol stacksave stackrestore alloca istypep",
    ),
];

/// These have the kind of the space that they name.
const ACCESSES: &str = "ld ldu st atom red wmma.load wmma.store";

impl Mnemonic {
    pub fn kind(&self) -> Kind {
        let is_among = |names: &str| {
            let mut rests = names.split(' ').filter_map(|name| self.opcode.name.strip_prefix(name));
            rests.any(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        if let Some(&(kind, _)) = BY_OPCODE.iter().find(|(_, names)| is_among(names)) {
            return kind;
        }
        if is_among(ACCESSES) {
            return Kind::of_access(self.spaces.first().copied().unwrap_or(Space::Generic));
        }
        // The last type is that of the sources.
        match self.types.last() {
            Some(&ty) if ty == Type::named("f64") => Kind::Double,
            Some(&ty) if is_float(ty) => Kind::Float,
            _ => Kind::Integer,
        }
    }
}

fn is_float(ty: Type) -> bool {
    let is_packed_integer = ty.name().starts_with(['u', 's']);
    ty.class() == TypeClass::Float || (ty.class() == TypeClass::Format && !is_packed_integer)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::ptx::Opcode;

    #[test]
    fn every_name_is_an_opcodes() {
        let names = BY_OPCODE.iter().map(|&(_, names)| names).chain([ACCESSES]);
        for name in names.flat_map(|names| names.split(' ')) {
            assert!(Opcode::all().iter().any(|opcode| opcode.name.starts_with(name)), "{name}");
        }
    }

    #[test]
    fn types_and_spaces_decide_where_the_opcode_does_not() {
        for (text, kind) in [
            ("add.s32", Kind::Integer),
            ("add.s16x2", Kind::Integer),
            ("fma.rn.bf16x2", Kind::Float),
            ("set.lt.f32.s32", Kind::Integer),
            ("setp.lt.f64", Kind::Double),
            ("cvta.to.global.u64", Kind::Integer),
            ("ld.f32", Kind::Generic),
            ("atom.shared.add.u32", Kind::Shared),
            ("cp.async.cg.shared.global", Kind::Async),
            ("cp.async.wait_group", Kind::Sync),
        ] {
            assert_eq!(Mnemonic::get(text, false).unwrap().kind(), kind, "{text}");
        }
    }
}
