//! The checks against ptxas's recorded verdicts on the corpus.

use std::path::Path;

use super::{diagnose, errors};
use crate::model::diagnostic::Code;
use crate::testing::{corpus, files_under, read};

/// Each file of `VERDICTS.tsv`, and ptxas's line and message if it refuses the file.
fn verdicts(corpus: &Path) -> Vec<(String, Option<(usize, String)>)> {
    let table = read(&corpus.join("ptx/VERDICTS.tsv"));
    let rows = table.lines().skip(1).map(|row| row.split('\t').collect::<Vec<_>>());
    let refusal = |row: &[&str]| {
        (row[3] == "reject").then(|| (row[4].parse().unwrap_or(0), row[5].to_owned()))
    };
    rows.map(|row| (format!("ptx/{}", row[0]), refusal(&row))).collect()
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn accepted_files_have_no_errors() {
    let corpus = corpus();
    let accepted = verdicts(&corpus).into_iter().filter(|(_, refusal)| refusal.is_none());
    let mut files: Vec<_> = accepted.map(|(file, _)| corpus.join(file)).collect();
    files.extend(files_under(&corpus.join("generated"), "ptx"));
    files.extend(files_under(&corpus, "ptxplus"));
    let faults = files.iter().flat_map(|file| {
        let name = file.strip_prefix(&corpus).unwrap().display();
        errors(&read(file))
            .into_iter()
            .take(4)
            .map(move |(line, message)| format!("{name}:{line}: {message}\n"))
    });
    assert!(files.len() > 400);
    expect_test::expect![[""]].assert_eq(&faults.collect::<String>());
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn refused_files_have_an_error() {
    let corpus = corpus();
    let mut report = String::new();
    for (file, refusal) in verdicts(&corpus) {
        let Some((line, message)) = refusal else { continue };
        let errors = errors(&read(&corpus.join(&file)));
        if errors.is_empty() {
            report += &format!("{file}: no error for: {message}\n");
        } else if line > 0 && errors.iter().all(|error| error.0.abs_diff(line) > 1) {
            report += &format!("{file}: an error at line {}, not {line}\n", errors[0].0);
        }
    }
    // A byte-order mark, a dump's header and OptiX's functions are not faults.
    expect_test::expect![[r#"
        ptx/misc/libptx__Reference_matmul.ptx: an error at line 37, not 1
        ptx/nvcc-extracted/sass-king__11g_sinf_standard.ptx: no error for: Missing .version directive at start of file 'FILE'
        ptx/optix/PyOptiX__rayg_vizera_model.cu.ptx: no error for: Call to '_rt_trace_64' requires call prototype
        ptx/optix/ZLUDA__texture_sampler.ptx: no error for: Call to '_rt_buffer_get_64' requires call prototype
        ptx/optix/optix7course__cuda_compile_ptx_1_generated_devicePrograms.cu.ptx: no error for: Call to '_optix_read_primitive_idx' requires call prototype
    "#]].assert_eq(&report);
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn compiler_output_gets_no_advice() {
    let corpus = corpus();
    let compilers = "generated ptx/cutedsl ptx/cutlass-nvcc ptx/gcc ptx/julia ptx/numba ptx/nvcc ptx/nvcc-extracted \
        ptx/nvopencc ptx/opencl ptx/optix ptx/rust ptx/triton ptx/tvm-nvcc";
    let advice =
        [Code::UnwrittenRegister, Code::UnreachableCode, Code::UnusedLabel, Code::UnusedVariable];
    let mut report = String::new();
    for file in
        compilers.split_whitespace().flat_map(|folder| files_under(&corpus.join(folder), "ptx"))
    {
        for diagnostic in
            diagnose(&read(&file), "").iter().filter(|own| advice.contains(&own.code)).take(3)
        {
            report += &format!(
                "{}: {}\n",
                file.strip_prefix(&corpus).unwrap().display(),
                diagnostic.message
            );
        }
    }
    // A person wrote this file, and both are true.
    expect_test::expect![[r#"
        ptx/nvcc/maxas__all.ptx: `in1` is read here, but nothing has written it
        ptx/nvcc/maxas__all.ptx: `var18` is read here, but nothing has written it
    "#]]
    .assert_eq(&report);
}

#[derive(serde::Deserialize)]
struct Mutant {
    file: String,
    line: usize,
    text: String,
    verdict: String,
    error_line: Option<usize>,
    message: Option<String>,
}

/// The file and the text of each mutant that the front end accepts and a full run refuses.
const REFUSED_LATER: [(&str, &str); 1] =
    [("ptx/misc/llm-ptx__matmul_kernel.ptx", ".shared .align 4 .b64 rhs_shared[16384];")];

impl Mutant {
    fn module(&self, corpus: &Path) -> String {
        let original = read(&corpus.join(&self.file));
        let mut lines: Vec<_> = original.split('\n').collect();
        lines[self.line - 1] = &self.text;
        lines.join("\n")
    }

    fn is_accepted(&self) -> bool {
        self.verdict == "accept" && !REFUSED_LATER.contains(&(&self.file, self.text.trim()))
    }
}

/// `PTXLS_MUTANTS` names another list in the same format.
fn mutants(corpus: &Path) -> Vec<Mutant> {
    let list = std::env::var_os("PTXLS_MUTANTS").map_or(corpus.join("mutants.jsonl"), Into::into);
    read(&list).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Whether only blank lines and comments lie between two lines, which count from 1.
/// ptxas blames the token after a missing `;`, however far below that stands.
fn are_neighbours(text: &str, one: usize, other: usize) -> bool {
    let mut between = text.split('\n').take(one.max(other).saturating_sub(1)).skip(one.min(other));
    between.all(|line| line.trim().is_empty() || line.trim_start().starts_with("//"))
}

/// A module that needs a linker, or that a full run refuses unchanged, is left out.
#[test]
#[cfg(corpus)]
#[ignore = "needs ptxas"]
fn full_runs_confirm_the_accepted_mutants() {
    let corpus = corpus();
    let compiles = |module: &str| {
        let mut lines = module.lines().filter_map(|line| line.trim().strip_prefix(".target"));
        let target =
            lines.find_map(|line| line.split([',', ' ', '\t']).find_map(|own| own.parse().ok()));
        super::oracle::compiles_and_links(module, target.unwrap())
    };
    let (mut judged, mut differences) = (0, String::new());
    for mutant in mutants(&corpus).iter().filter(|own| own.verdict == "accept") {
        let is_accepted = compiles(&mutant.module(&corpus));
        if is_accepted || compiles(&read(&corpus.join(&mutant.file))) {
            judged += 1;
            if is_accepted != mutant.is_accepted() {
                differences += &format!("{}: {}\n", mutant.file, mutant.text);
            }
        }
    }
    eprintln!("{judged} mutants judged");
    assert_eq!(differences, "");
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn mutants_get_the_verdict_of_ptxas() {
    use rayon::prelude::*;
    let corpus = corpus();
    let mutants = mutants(&corpus);
    let agrees = |mutant: &Mutant| {
        let module = mutant.module(&corpus);
        let errors = errors(&module);
        let agrees = match (mutant.is_accepted(), mutant.error_line) {
            (true, _) => errors.is_empty(),
            // ptxas counts that line in a library of its own.
            (_, Some(2))
                if mutant.message.as_ref().is_some_and(|own| own.contains("does not support")) =>
            {
                errors.iter().any(|error| error.0.abs_diff(mutant.line) <= 1)
            }
            (_, Some(line)) => errors.iter().any(|error| are_neighbours(&module, error.0, line)),
            (_, None) => !errors.is_empty(),
        };
        if !agrees {
            let Mutant { file, line, text, error_line, message, .. } = mutant;
            eprintln!(
                "{file}:{line}: {}\n    ptxas {error_line:?} {message:?}\n    ptxls {:?}",
                text.trim(),
                errors.first()
            );
        }
        (mutant.is_accepted(), agrees)
    };
    let results: Vec<_> = mutants.par_iter().map(agrees).collect();
    let count = |wanted: (bool, bool)| results.iter().filter(|result| **result == wanted).count();
    let (caught, missed, passed, false_errors) =
        (count((false, true)), count((false, false)), count((true, true)), count((true, false)));
    eprintln!(
        "refused: {caught} of {} caught; accepted: {false_errors} of {} with an error",
        caught + missed,
        passed + false_errors
    );
    assert!(missed * 100 <= caught + missed && false_errors * 1000 <= 3 * (passed + false_errors));
}
