//! CUDA's names for PTX instructions. Each gives the same bits as its instruction for every input.

/// Each row has a mnemonic and its function.
const FUNCTIONS: &str = "\
    abs.f32 fabsf, abs.f64 fabs, abs.s32 abs, abs.s64 llabs, min.f32 fminf, max.f32 fmaxf, min.f64 fmin, max.f64 fmax, \
    min.s32 min, min.u32 min, min.s64 min, min.u64 min, max.s32 max, max.u32 max, max.s64 max, max.u64 max, \
    fma.rn.f32 fmaf, fma.rn.f64 fma, sqrt.rn.f32 sqrtf, sqrt.rn.f64 sqrt, \
    mul.hi.u32 __umulhi, mul.hi.s32 __mulhi, mul.hi.u64 __umul64hi, mul.hi.s64 __mul64hi, sad.s32 __sad, sad.u32 __usad, \
    popc.b32 __popc, popc.b64 __popcll, clz.b32 __clz, clz.b64 __clzll, brev.b32 __brev, brev.b64 __brevll, \
    shf.l.wrap.b32 __funnelshift_l, shf.l.clamp.b32 __funnelshift_lc, shf.r.wrap.b32 __funnelshift_r, shf.r.clamp.b32 __funnelshift_rc, \
    cvt.sat.f32.f32 __saturatef, cvt.rni.f32.f32 rintf, cvt.rmi.f32.f32 floorf, cvt.rpi.f32.f32 ceilf, cvt.rzi.f32.f32 truncf, \
    cvt.rni.f64.f64 rint, cvt.rmi.f64.f64 floor, cvt.rpi.f64.f64 ceil, cvt.rzi.f64.f64 trunc, \
    activemask.b32 __activemask, fence.sc.cta __threadfence_block, fence.sc.gpu __threadfence, fence.sc.sys __threadfence_system, \
    membar.cta __threadfence_block, membar.gl __threadfence, membar.sys __threadfence_system, nanosleep.u32 __nanosleep";

const TYPES: [(&str, &str); 6] = [
    ("f32", "float"),
    ("f64", "double"),
    ("s32", "int"),
    ("u32", "uint"),
    ("s64", "ll"),
    ("u64", "ull"),
];
const ROUNDINGS: [(&str, &str); 4] = [("rn", "rn"), ("rz", "rz"), ("rm", "rd"), ("rp", "ru")];

fn look_up(table: &[(&str, &'static str)], word: &str) -> Option<&'static str> {
    table.iter().find(|row| row.0 == word).map(|row| row.1)
}

pub(super) fn function_for(mnemonic: &str) -> Option<String> {
    let listed =
        FUNCTIONS.split(", ").find_map(|row| row.strip_prefix(mnemonic)?.strip_prefix(' '));
    let words: Vec<&str> = mnemonic.split('.').collect();
    listed.map(str::to_owned).or_else(|| match words[..] {
        ["cvt", rounding, to, from]
            if to != from && (to.starts_with('f') || from.starts_with('f')) =>
        {
            // A double holds every word exactly, so those conversions have one name.
            (to != "f64" || from.ends_with("64")).then_some(())?;
            let rounding = look_up(&ROUNDINGS, rounding.trim_end_matches('i'))?;
            Some(format!("__{}2{}_{rounding}", look_up(&TYPES, from)?, look_up(&TYPES, to)?))
        }
        [
            name @ ("add" | "sub" | "mul" | "div" | "rcp" | "sqrt" | "fma"),
            rounding,
            ty @ ("f32" | "f64"),
        ] => {
            let name = match (name, ty) {
                ("fma", "f32") => "fmaf".to_owned(),
                ("fma", _) => name.to_owned(),
                _ => format!("{}{name}", if ty == "f32" { "f" } else { "d" }),
            };
            Some(format!("__{name}_{}", look_up(&ROUNDINGS, rounding)?))
        }
        _ => None,
    })
}

/// The variable of CUDA's that is a special register.
pub(super) fn variable_for(special: &str) -> Option<&'static str> {
    look_up(
        &[
            ("%tid", "threadIdx"),
            ("%ntid", "blockDim"),
            ("%ctaid", "blockIdx"),
            ("%nctaid", "gridDim"),
        ],
        special,
    )
}
