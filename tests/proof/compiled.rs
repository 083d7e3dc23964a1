//! The translations that need NVIDIA's compilers: CUDA C++, PTX for ptxas, and kernels that are not committed as listings.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ptxls_proof::generate::hostile_input;
use ptxls_proof::interpret::{Argument, Launch, Module};
use ptxls_proof::launch::{difference, run_standard};

use crate::{committed, output_of, ptxls, read, run_kernels, translate_to};

/// Runs one of NVIDIA's tools on a file, and gives the file that it writes beside that.
fn run_tool(tool: &str, flags: &[&str], input: &Path, extension: &str) -> PathBuf {
    let output = input.with_added_extension(extension);
    output_of(Command::new(tool).args(flags).arg(input).arg("-o").arg(&output));
    output
}

/// The PTX that nvcc makes of a listing's translation to C++, by the command on that text's own first lines.
pub fn through_nvcc(listing: &Path) -> String {
    let (folder, text) = (tempfile::tempdir().unwrap(), translate_to("cuda", listing));
    let flags = text.lines().find_map(|line| line.strip_prefix("// Compile with: nvcc ")).unwrap();
    let source = folder.path().join("translation.cu");
    fs::write(&source, &text).unwrap();
    read(&run_tool("nvcc", &flags.split(' ').chain(["-ptx"]).collect::<Vec<_>>(), &source, "ptx"))
}

#[test]
#[ignore = "needs nvcc"]
fn oracle_cuda_gives_the_expected_results() {
    let listings = ["sm_52", "sm_80", "sm_120"].map(|target| format!("{target}/kernels.sass"));
    assert_eq!(
        run_kernels(&committed::folder(), listings, through_nvcc),
        3 * committed::KERNEL_COUNT
    );
}

#[test]
#[ignore = "needs ptxas"]
fn oracle_ptx_gives_the_expected_results_when_assembled_for_another_target() {
    let folder = tempfile::tempdir().unwrap();
    for (from, to) in [("sm_52", "sm_90"), ("sm_80", "sm_120"), ("sm_120", "sm_75")] {
        let again = |listing: &Path| {
            let ptx = folder.path().join(format!("{from}.ptx"));
            output_of(
                ptxls()
                    .args(["translate", "--to", "ptx", "--retarget", to, "-o"])
                    .arg(&ptx)
                    .arg(listing),
            );
            translate_to("ptxplus", &run_tool("ptxas", &["-arch", to], &ptx, "cubin"))
        };
        assert_eq!(
            run_kernels(&committed::folder(), [format!("{from}/kernels.sass")], again),
            committed::KERNEL_COUNT
        );
    }
}

/// A source of proof/kernels as nvcc's PTX, and as each translation of its machine code.
fn every_form(name: &str, target: &str, ptxas_flags: &[&str]) -> [(&'static str, Module); 4] {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join(name);
    fs::copy(Path::new(env!("CARGO_MANIFEST_DIR")).join("proof/kernels").join(name), &source)
        .unwrap();
    let ptx = run_tool("nvcc", &["-ptx", "-arch", target], &source, "ptx");
    let cubin = run_tool("ptxas", &[&["-arch", target], ptxas_flags].concat(), &ptx, "cubin");
    let forms = [
        ("the original", read(&ptx)),
        ("PTXPlus", translate_to("ptxplus", &cubin)),
        ("plain PTX", translate_to("ptx", &cubin)),
        ("CUDA C++", through_nvcc(&cubin)),
    ];
    forms.map(|(form, text)| (form, Module::parse(&text).unwrap()))
}

#[test]
#[ignore = "needs nvcc"]
fn oracle_a_pipelined_product_on_tensor_cores_is_right_in_every_form() {
    const SIZE: usize = 128;
    const DEPTH: usize = 160;
    /// Small integers with their bits in half precision. Their sums of products are exact.
    const NUMBERS: [(f32, u16); 5] =
        [(-2.0, 0xc000), (-1.0, 0xbc00), (1.0, 0x3c00), (2.0, 0x4000), (3.0, 0x4200)];
    let element = |matrix: usize, index: usize| {
        NUMBERS[((index + 7919 * matrix).wrapping_mul(2_654_435_761) >> 13) % NUMBERS.len()]
    };
    let sum = |at: usize| {
        (0..DEPTH)
            .map(|k| element(0, at / SIZE * DEPTH + k).0 * element(1, at % SIZE * DEPTH + k).0)
            .sum::<f32>()
    };
    let expected: Vec<u8> = (0..SIZE * SIZE).flat_map(|at| (sum(at) + 0.0).to_le_bytes()).collect();
    for (form, module) in every_form("gemm80.cu", "sm_80", &[]) {
        let [mut a, mut b] = [0, 1].map(|matrix| {
            (0..SIZE * DEPTH)
                .flat_map(|at| element(matrix, at).1.to_le_bytes())
                .collect::<Vec<u8>>()
        });
        let mut product = vec![0; expected.len()];
        let mut arguments = vec![
            Argument::Buffer(&mut a),
            Argument::Buffer(&mut b),
            Argument::Buffer(&mut product),
        ];
        arguments.extend([SIZE, SIZE, DEPTH].map(|size| Argument::Value(size as u64)));
        let launch = Launch { multiplies_matrices: true, ..Launch::new(1, 128) };
        module
            .run(module.kernel_names()[0], launch, &mut arguments)
            .unwrap_or_else(|error| panic!("{form}: {error:#}"));
        assert!(product == expected, "{form} gives another product");
    }
}

#[test]
#[ignore = "needs nvcc"]
fn oracle_a_bulk_copy_into_dynamic_shared_memory_is_right_in_every_form() {
    let word = |index: u32| index * index + 1;
    let expected: Vec<u8> =
        (0..128).flat_map(|index| (word(index ^ 63) + 5).to_le_bytes()).collect();
    for (form, module) in every_form("bulk90.cu", "sm_90", &[]) {
        let (mut input, mut output): (Vec<u8>, _) =
            ((0..128).flat_map(|index| word(index).to_le_bytes()).collect(), vec![0; 512]);
        let arguments =
            &mut [Argument::Buffer(&mut input), Argument::Buffer(&mut output), Argument::Value(5)];
        let launch = Launch { dynamic_shared_bytes: 256, ..Launch::new(2, 64) };
        module.run("bulk", launch, arguments).unwrap_or_else(|error| panic!("{form}: {error:#}"));
        assert_eq!(output, expected, "{form}");
    }
}

#[test]
#[ignore = "needs nvcc"]
fn oracle_pointers_and_calls_are_right_before_and_after_linking() {
    let input = hostile_input();
    for (target, flags) in
        [("sm_80", &[][..]), ("sm_80", &["-c"]), ("sm_90", &[]), ("sm_90", &["-c"])]
    {
        let [(_, original), translations @ ..] = every_form("pointers.cu", target, flags);
        for kernel in original.kernel_names() {
            let expected = run_standard(&original, kernel, &input).unwrap();
            // PTXPlus cannot follow a call from one listing into another.
            let is_alone = flags.is_empty() || kernel == "asks_for_the_space";
            for (form, module) in translations.iter().filter(|it| is_alone || it.0 != "PTXPlus") {
                let case = format!("{kernel} as {form}, from {target} {flags:?}");
                let output = run_standard(module, kernel, &input).expect(&case);
                assert_eq!(difference(&expected, &output), None, "{case}");
            }
        }
    }
}
