//! Compares verdicts with nvcc's, on changes of one token to the statements in CUDA's own headers.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use ptxls_syntax::scan::HostLanguage;
use rayon::prelude::*;

use super::diagnose;
use crate::embed::cpp;
use crate::embed::marks::HOLE;
use crate::embed::statement::{Access, Statement, Value};
use crate::model::diagnostic::{Code, Severity};
use crate::testing::{files_under, read};

const CHANGES: usize = 2000;
const ORIGINALS: usize = 400;
/// A statement is judged on the first of these that compiles it.
const TARGETS: [&str; 2] = ["sm_90a", "sm_100a"];

/// Each constraint letter, with its type in PTX and in C++.
const LETTERS: [(&str, &str, &str); 6] = [
    ("r", "b32", "unsigned"),
    ("l", "b64", "unsigned long long"),
    ("h", "b16", "unsigned short"),
    ("f", "f32", "float"),
    ("d", "f64", "double"),
    ("q", "b128", "unsigned __int128"),
];

#[derive(Clone)]
struct Case {
    /// Joined, they are the template.
    tokens: Vec<String>,
    /// Each is a row of `LETTERS`, or else a constant.
    operands: Vec<(Access, Result<usize, String>)>,
}

fn tools() -> PathBuf {
    std::env::var_os("PTXLS_CUDA_PATH").expect("PTXLS_CUDA_PATH names the folder of nvcc").into()
}

impl Case {
    fn of(statement: &Statement) -> Option<Case> {
        let text = &statement.template.text;
        if text.contains(HOLE)
            || statement.has_unknown_operands
            || !text.contains(';')
            || text.len() > 600
        {
            return None;
        }
        let operands = statement.operands.iter().map(|operand| match &operand.value {
            Value::Register(ty) => {
                Some((operand.access, Ok(LETTERS.iter().position(|it| it.1 == ty.name())?)))
            }
            Value::Text(number) if number.parse::<i64>().is_ok() => {
                Some((operand.access, Err(number.to_string())))
            }
            _ => None,
        });
        let code: Vec<&str> = text.lines().filter_map(|line| line.split("//").next()).collect();
        let is_in_word = |c: char| c.is_alphanumeric() || "_%:$".contains(c);
        let characters: Vec<char> = code.join("\n").chars().collect();
        let tokens = characters.chunk_by(|&a, &b| is_in_word(b) && (is_in_word(a) || a == '.'));
        Some(Case {
            tokens: tokens.map(String::from_iter).collect(),
            operands: operands.collect::<Option<_>>()?,
        })
    }

    /// A kernel whose variables have the types that the constraints ask for.
    fn kernel(&self, number: usize) -> String {
        let (mut before, mut after, mut lists) =
            (String::new(), String::new(), [Vec::new(), Vec::new()]);
        for (index, (access, kind)) in self.operands.iter().enumerate() {
            let &Ok(row) = kind else {
                lists[1].push(format!("\"n\"({})", kind.as_ref().unwrap_err()));
                continue;
            };
            let (letter, _, ty) = LETTERS[row];
            let _ = write!(before, "{ty} v{index} = *({ty} *)(io + {index} * 16); ");
            let marker = match access {
                Access::Input => "",
                Access::Output => "=",
                Access::InOut => "+",
            };
            lists[usize::from(marker.is_empty())].push(format!("\"{marker}{letter}\"(v{index})"));
            let _ = write!(after, "*({ty} *)(io + {index} * 16) = v{index}; ");
        }
        let [outputs, inputs] = lists.map(|list| list.join(", "));
        format!(
            "extern \"C\" __global__ void kernel{number}(char *io) {{ {before}\nasm volatile({:?} : {outputs} : {inputs} : \"memory\");\n{after}}}\n",
            self.tokens.concat()
        )
    }

    fn changed(&self, all: &[Case], random: &mut TestRng) -> Case {
        let mut below = |count: usize| random.next_u64() as usize % count.max(1);
        let mut case = self.clone();
        let solid = |case: &Case| -> Vec<usize> {
            (0..case.tokens.len()).filter(|&at| !case.tokens[at].trim().is_empty()).collect()
        };
        let places = solid(self);
        let at = places[below(places.len())];
        let class = |token: &str| {
            token.chars().next().map(|c| {
                if c.is_alphabetic() {
                    'a'
                } else if c.is_numeric() {
                    '0'
                } else if ".%".contains(c) {
                    c
                } else {
                    ';'
                }
            })
        };
        let token = &mut case.tokens[at];
        match below(10) {
            0 | 1 => token.clear(),
            2 => *token = token.repeat(2),
            3 => _ = token.remove(below(token.len())),
            4 if let Some((_, Ok(row))) = case.operands.get_mut(below(self.operands.len())) => {
                *row = below(LETTERS.len())
            }
            _ => {
                let others = std::iter::repeat_with(|| {
                    let other = &all[below(all.len())];
                    &other.tokens[below(other.tokens.len())]
                });
                let alike = others
                    .take(200)
                    .find(|it| !it.trim().is_empty() && class(it) == class(token) && *it != token);
                *token = alike.cloned().unwrap_or_default();
            }
        }
        case
    }

    fn errors(&self, target: &str) -> Vec<Code> {
        let found =
            diagnose(HostLanguage::Cpp, &self.kernel(0), &format!("targets = ['{target}']"));
        found.iter().filter(|it| it.severity == Severity::Error).map(|it| it.code).collect()
    }
}

/// Whether nvcc compiles each. Its front end takes many at once, and ptxas then gets each by itself.
fn compiles(cases: &[&Case], target: &str) -> Vec<bool> {
    let folder = tempfile::tempdir().unwrap();
    let run = |tool: &str, arguments: &[&str]| {
        let mut command = Command::new(tools().join(tool));
        command
            .current_dir(folder.path())
            .arg(format!("-arch={target}"))
            .args(arguments)
            .output()
            .unwrap()
            .status
            .success()
    };
    let source: String =
        cases.iter().enumerate().map(|(number, case)| case.kernel(number)).collect();
    let source = format!("#define __global__ __attribute__((global))\n{source}");
    std::fs::write(folder.path().join("all.cu"), source).unwrap();
    // The runtime's header would take most of the time.
    if !run("nvcc", &["-ptx", "-D__CUDA_RUNTIME_H__", "all.cu"]) {
        let (left, right) = cases.split_at(cases.len() / 2);
        return if left.is_empty() {
            vec![false]
        } else {
            [compiles(left, target), compiles(right, target)].concat()
        };
    }
    let ptx = read(&folder.path().join("all.ptx"));
    let mut parts = ptx.split(".visible .entry kernel");
    let header = parts.next().unwrap();
    let mut verdicts = vec![false; cases.len()];
    for kernel in parts {
        let number: usize = kernel.split('(').next().unwrap().parse().unwrap();
        std::fs::write(
            folder.path().join("one.ptx"),
            format!("{header}.visible .entry kernel{kernel}"),
        )
        .unwrap();
        verdicts[number] = run("ptxas", &["one.ptx"]);
    }
    verdicts
}

/// A case that the front end refuses fails its whole batch, so those that may are run alone.
fn verdicts(cases: &[Case], target: &str) -> Vec<bool> {
    let is_alone = |&at: &usize| cases[at].errors(target).iter().any(|code| code.is_for_asm());
    let (alone, together): (Vec<usize>, Vec<usize>) = (0..cases.len()).partition(is_alone);
    let batches: Vec<&[usize]> = alone.chunks(1).chain(together.chunks(32)).collect();
    let judge = |batch: &&[usize]| {
        compiles(&batch.iter().map(|&at| &cases[at]).collect::<Vec<_>>(), target)
    };
    let results: Vec<Vec<bool>> = batches.par_iter().map(judge).collect();
    let mut placed: Vec<(usize, bool)> =
        batches.concat().into_iter().zip(results.concat()).collect();
    placed.sort();
    placed.into_iter().map(|(_, verdict)| verdict).collect()
}

/// As many from each header as from any other, where it has enough.
fn originals(include: &Path, random: &mut TestRng) -> Vec<Case> {
    let files = ["h", "hpp", "cuh"].into_iter().flat_map(|it| files_under(include, it));
    let cases = |path: PathBuf| {
        cpp::statements(&read(&path), &Default::default())
            .iter()
            .filter_map(Case::of)
            .collect::<Vec<_>>()
    };
    let mut by_file: Vec<Vec<Case>> =
        files.filter(|it| read(it).contains("asm")).map(cases).collect();
    let mut chosen = Vec::new();
    while chosen.len() < ORIGINALS {
        by_file.retain(|cases| !cases.is_empty());
        assert!(!by_file.is_empty(), "{include:?} has too few statements");
        chosen.extend(
            by_file.iter_mut().map(|it| it.swap_remove(random.next_u64() as usize % it.len())),
        );
    }
    chosen
}

#[test]
#[ignore = "needs nvcc and its headers in PTXLS_CUDA_PATH"]
fn oracle_changed_statements_get_the_verdict_of_nvcc() {
    let seed: u8 = std::env::var("PTXLS_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let mut left = originals(&tools().join("../include"), &mut random);
    let mut by_target = Vec::new();
    for target in TARGETS {
        let mut compiled = verdicts(&left, target).into_iter();
        by_target
            .push((target, left.extract_if(.., |_| compiled.next().unwrap()).collect::<Vec<_>>()));
    }
    let all: Vec<(&str, &Case)> =
        by_target.iter().flat_map(|(target, cases)| cases.iter().map(|it| (*target, it))).collect();
    let pool: Vec<Case> = all.iter().map(|it| it.1.clone()).collect();
    let changes =
        all.iter().cycle().map(|&(target, case)| (target, case, case.changed(&pool, &mut random)));
    let changes: Vec<_> =
        changes.filter(|(_, old, new)| old.kernel(0) != new.kernel(0)).take(CHANGES).collect();

    let (mut refused, mut false_errors, mut missed) = (0, 0, 0);
    for target in TARGETS {
        let cases: Vec<Case> =
            changes.iter().filter(|it| it.0 == target).map(|it| it.2.clone()).collect();
        for (case, compiles) in cases.iter().zip(verdicts(&cases, target)) {
            let errors = case.errors(target);
            refused += usize::from(!compiles);
            if errors.is_empty() != compiles {
                *(if compiles { &mut false_errors } else { &mut missed }) += 1;
                println!("{target} {errors:?}: {}", case.kernel(0).lines().nth(1).unwrap());
            }
        }
    }
    println!(
        "{CHANGES} changes to {} statements: nvcc refuses {refused}; {missed} missed, {false_errors} false errors",
        all.len()
    );
    assert!((missed + false_errors) * 100 <= CHANGES && false_errors * 1000 <= 3 * CHANGES);
}
