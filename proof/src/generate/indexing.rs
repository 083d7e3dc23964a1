//! Seeded random CUDA kernels that index global and shared memory in many ways.
//!
//! Each is `NAME(const unsigned* in, unsigned* out, int n)`. It reads `in` and never writes it.

use fastrand::Rng;

/// The size of both buffers. The shared array has an eighth of it.
pub const BUFFER_BYTES: usize = 1 << 17;
const TYPES: [(&str, usize); 6] = [
    ("unsigned char", 1),
    ("unsigned short", 2),
    ("unsigned", 4),
    ("unsigned", 4),
    ("uint2", 8),
    ("uint4", 16),
];

pub const HEADER: &str = "\
template <class T> __device__ unsigned fold(T v) { return v; }
__device__ unsigned fold(uint2 v) { return v.x ^ v.y; }
__device__ unsigned fold(uint4 v) { return v.x ^ v.y ^ v.z ^ v.w; }
template <class T> __device__ T spread(unsigned v) { return T{T(v)}; }
template <> __device__ uint2 spread(unsigned v) { return {v, v + 1}; }
template <> __device__ uint4 spread(unsigned v) { return {v, v + 1, v + 2, v + 3}; }
";

struct Writer {
    rng: Rng,
    /// The integers that an index may use.
    variables: Vec<String>,
}

pub fn kernel(seed: u64) -> String {
    let variables = ["x", "x", "y", "t", "t", "b", "g"].map(str::to_owned).into();
    let mut writer =
        Writer { rng: Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15)), variables };
    let body: String = (0..5).map(|_| writer.statement(2)).collect();
    format!(
        "extern \"C\" __global__ void k{seed}(const unsigned* in, unsigned* out, int n) {{\n\
         __shared__ __align__(128) unsigned tile[{}];\n\
         unsigned x = threadIdx.x, y = threadIdx.y, b = blockIdx.x, t = y * blockDim.x + x, sum = 0;\n\
         unsigned g = b * blockDim.x * blockDim.y + t;\n\
         tile[t] = t; __syncthreads();\n{body}__syncthreads(); out[g] = sum + tile[t];\n}}\n",
        BUFFER_BYTES / 8 / 4
    )
}

impl Writer {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn index(&mut self, depth: u32) -> String {
        if depth == 0 {
            return match self.rng.u32(..16) {
                0 => "n".to_owned(),
                1 => self.rng.u32(..70).to_string(),
                _ => self.pick(&self.variables.clone()),
            };
        }
        let (left, right) = (self.index(depth - 1), self.index(self.rng.clone().u32(..depth)));
        let (factor, bits) =
            (self.pick(&[2, 3, 4, 5, 7, 8, 12, 16, 17, 32, 33, 64]), self.rng.u32(1..6));
        match self.rng.u32(..24) {
            0..4 => format!("({left} * {factor} + {right})"),
            4 | 5 => format!("({left} + {right})"),
            6 => format!("({left} - {right})"),
            7 | 8 => format!("({left} ^ ({right} & {}))", (1 << bits) - 1),
            9 => format!("({left} << {bits} | {right})"),
            10 | 11 => format!("({left} >> {bits})"),
            12 => format!("((unsigned){left} / {factor})"),
            13 => format!("((unsigned){left} % {factor})"),
            14 => format!("(unsigned)((int){left} / {factor})"),
            15 => format!("(unsigned)((int){left} % {factor} + ((int){right} >> {bits}))"),
            16 => format!("({left} * {right})"),
            17 => format!("({} ? {left} : {right})", self.condition()),
            18 => format!("(unsigned){}((int){left}, (int){right})", self.pick(&["min", "max"])),
            19 => format!(
                "(unsigned)({})({left} * {factor})",
                self.pick(&["unsigned char", "signed char", "short"])
            ),
            20 => format!("(unsigned)(((long long)(int){left} * {factor} + {right}) >> {bits})"),
            21 => format!("in[{left} % 1024u]"),
            22 => self.pick(&[
                format!("__popc({left})"),
                format!("(__brev({left}) >> 27)"),
                format!("__byte_perm({left}, {right}, 0x4140)"),
                format!("((unsigned){left} / (unsigned)n)"),
                format!("((unsigned){left} % blockDim.x)"),
            ]),
            _ => format!("({left} & {})", self.rng.u32(..1024)),
        }
    }

    fn condition(&mut self) -> String {
        let (value, limit) = (self.index(self.rng.clone().u32(..2)), self.rng.u32(1..48));
        match self.rng.u32(..4) {
            0 => format!("(int){value} < n"),
            1 => format!("{value} % {} == 0", limit % 4 + 2),
            2 => format!("{value} >= {limit}"),
            _ => format!("{value} < {limit}"),
        }
    }

    /// An index that stays below `count`. A short one needs no mask, and so keeps the shape of everyday code.
    fn bounded(&mut self, count: usize) -> String {
        let (factor, offset) = (self.rng.usize(1..=count / 512), self.rng.u32(..40));
        match self.rng.u32(..4) {
            0 => format!("{} * {} + {offset}", self.pick(&["x", "t", "g"]), factor.min(33)),
            _ => format!("{} % {count}u", self.index(self.rng.clone().u32(1..4))),
        }
    }

    fn access(&mut self) -> String {
        let ((ty, size), is_shared, is_store) =
            (self.pick(&TYPES), self.rng.bool(), self.rng.u32(..3) == 0);
        let index = self.bounded(if is_shared { BUFFER_BYTES / 8 } else { BUFFER_BYTES } / size);
        let array = if is_shared {
            "tile"
        } else if is_store {
            "out"
        } else {
            "in"
        };
        match is_store {
            true => format!("(({ty}*){array})[{index}] = spread<{ty}>(sum);\n"),
            false => format!("sum += fold(((const {ty}*){array})[{index}]);\n"),
        }
    }

    fn block(&mut self, depth: u32, variable: Option<&str>) -> String {
        let count = self.variables.len();
        self.variables.extend(variable.iter().flat_map(|&name| [name.to_owned(), name.to_owned()]));
        let body: String = (0..self.rng.u32(1..3)).map(|_| self.statement(depth)).collect();
        self.variables.truncate(count);
        body
    }

    fn statement(&mut self, depth: u32) -> String {
        let name = format!("v{}", self.rng.u32(..));
        let kind = if depth == 0 { 0 } else { self.rng.u32(..12) };
        let unroll = self.pick(&["", "#pragma unroll 1\n", "#pragma unroll 1\n"]);
        let header = match kind {
            0..4 => return self.access(),
            4 => {
                return format!(
                    "if ({}) {{\n{}}}\n",
                    self.condition(),
                    self.block(depth - 1, None)
                );
            }
            5 => {
                let (first, second, condition) = (self.index(1), self.index(1), self.condition());
                let text = format!(
                    "unsigned {name} = {first};\nif ({condition}) {{ {} {name} = {second}; }}\n",
                    self.access()
                );
                self.variables.push(name);
                return text;
            }
            6 if depth == 2 => {
                let (value, lane) = (self.index(1), self.rng.u32(..32));
                let shuffle = self.pick(&["", "_xor", "_up", "_down"]);
                let text = format!(
                    "unsigned {name} = __shfl{shuffle}_sync(~0u, (unsigned){value}, {lane});\n"
                );
                self.variables.push(name);
                return text;
            }
            7 => {
                let (first, step) =
                    (self.index(1), self.pick(&["+= 128", "+= n", "^= 32", "*= 3", "+= x"]));
                let body = self.block(depth - 1, Some(&name));
                let text = format!(
                    "unsigned {name} = {first};\n{unroll}for (int i = 0; i < n / 32; i++) {{\n{body}{name} {step};\n}}\n"
                );
                self.variables.push(name);
                return text;
            }
            8 => format!("unsigned {name} = t; {name} < 3 * n; {name} += blockDim.x * blockDim.y"),
            9 => format!("unsigned {name} = 1; {name} < n / 8; {name} *= 2"),
            10 => format!("unsigned {name} = blockDim.x / 2; {name} > 0; {name} >>= 1"),
            _ => format!("int {name} = 0; {name} < n / 20; {name}++"),
        };
        format!("{unroll}for ({header}) {{\n{}}}\n", self.block(depth - 1, Some(&name)))
    }
}
