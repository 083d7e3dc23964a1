//! Sorts a compiler's flags: the target, those that shape device code, and the rest.

use anyhow::{Context, Result};

use crate::isa::Target;

#[derive(Debug, Default, PartialEq)]
pub struct Flags {
    pub words: Vec<String>,
    /// The first that the flags named.
    pub target: Option<Target>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Switch,
    /// Its value is the next word, or follows an `=`.
    Valued,
    /// The same, or the value follows at once, as in `-DN`.
    Joined,
    Target,
    /// Its value is a list of flags for ptxas.
    Assembler,
    /// It is left out of a project's flags, and its value with it.
    Foreign,
}

/// A project's file may supply only these. None of them names a program, or a file to write.
const KNOWN: &[(Kind, &[&str])] = &[
    (
        Kind::Target,
        &["-arch", "--gpu-architecture", "-code", "--gpu-code", "-gencode", "--generate-code"],
    ),
    (Kind::Target, &["--gpu-name", "--cuda-gpu-arch", "--offload-arch"]),
    (Kind::Assembler, &["-Xptxas", "--ptxas-options"]),
    (
        Kind::Foreign,
        &[
            "-Xcompiler",
            "--compiler-options",
            "-Xlinker",
            "-Xcudafe",
            "-Xfatbin",
            "-Xnvlink",
            "-Xclang",
        ],
    ),
    (
        Kind::Valued,
        &["--define-macro", "--undefine-macro", "--include-path", "-isystem", "--system-include"],
    ),
    (
        Kind::Valued,
        &["-include", "--pre-include", "-std", "--std", "-maxrregcount", "--maxrregcount"],
    ),
    (
        Kind::Valued,
        &[
            "-ftz",
            "--ftz",
            "-prec-div",
            "--prec-div",
            "-prec-sqrt",
            "--prec-sqrt",
            "-fmad",
            "--fmad",
        ],
    ),
    (
        Kind::Valued,
        &[
            "-rdc",
            "--relocatable-device-code",
            "-dopt",
            "--dopt",
            "-diag-suppress",
            "--diag-suppress",
        ],
    ),
    (
        Kind::Switch,
        &["-G", "--device-debug", "-use_fast_math", "--use_fast_math", "-restrict", "--restrict"],
    ),
    (
        Kind::Switch,
        &[
            "-extended-lambda",
            "--extended-lambda",
            "-expt-extended-lambda",
            "--expt-extended-lambda",
        ],
    ),
    (
        Kind::Switch,
        &["-expt-relaxed-constexpr", "--expt-relaxed-constexpr", "-w", "--disable-warnings"],
    ),
    (
        Kind::Switch,
        &[
            "-extra-device-vectorization",
            "--extra-device-vectorization",
            "-O0",
            "-O1",
            "-O2",
            "-O3",
        ],
    ),
    (Kind::Switch, &["-allow-unsupported-compiler", "--allow-unsupported-compiler"]),
    (Kind::Joined, &["-D", "-U", "-I"]),
];

/// How the flags for ptxas start that a project's file may supply.
const KNOWN_TO_PTXAS: &[&str] = &[
    "-O",
    "--opt-level=",
    "-maxrregcount=",
    "--maxrregcount=",
    "-fmad=",
    "--fmad=",
    "-dlcm=",
    "--def-load-cache=",
    "-dscm=",
    "--def-store-cache=",
    "-regUsageLevel=",
    "--register-usage-level=",
    "--allow-expensive-optimizations=",
];

/// nvcc hands its arguments to a shell, in double quotes, where these would start a command or end the quotes.
pub fn is_special_to_shell(text: &str) -> bool {
    text.contains(['$', '`', '\n']) || text.contains(if cfg!(windows) { "\\\"" } else { "\\" })
}

/// The flag's kind, its name, and its value if that is in the same word.
fn classify(word: &str) -> Option<(Kind, &'static str, Option<&str>)> {
    let mut all =
        KNOWN.iter().flat_map(|&(kind, names)| names.iter().map(move |&name| (kind, name)));
    all.find_map(|(kind, name)| match (kind, word.strip_prefix(name)?) {
        (_, "") => Some((kind, name, None)),
        (Kind::Switch, _) => None,
        (Kind::Joined, value) => Some((kind, name, Some(value))),
        (_, rest) => Some((kind, name, Some(rest.strip_prefix('=')?))),
    })
}

/// `sm_90a` in `arch=compute_90a,code=[sm_90a]`. A real target goes before a virtual one.
fn target_in(value: &str) -> Option<Target> {
    let words = || value.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let after =
        |prefix| words().find_map(|word| format!("sm_{}", word.strip_prefix(prefix)?).parse().ok());
    after("sm_").or_else(|| after("compute_"))
}

/// The flags in a list for ptxas, each with its value after an `=`.
fn assembler_flags(list: &str) -> Vec<String> {
    let mut flags: Vec<String> = Vec::new();
    for word in list.split([',', ' ']).filter(|word| !word.is_empty()) {
        match flags.last_mut().filter(|_| !word.starts_with('-')) {
            Some(flag) => *flag = format!("{flag}={word}"),
            None => flags.push(word.to_owned()),
        }
    }
    flags
}

impl Flags {
    /// Keeps all but the targets, of which one build has only one.
    pub fn of_user(words: impl IntoIterator<Item = String>) -> Result<Flags> {
        let (mut flags, mut words) = (Flags::default(), words.into_iter());
        while let Some(word) = words.next() {
            match classify(&word) {
                Some((Kind::Target, name, value)) => {
                    let value =
                        value.map(str::to_owned).or_else(|| words.next()).unwrap_or_default();
                    let target = target_in(&value).with_context(|| {
                        format!("`{name} {value}` names no one target; give one such as sm_90")
                    })?;
                    flags.target = flags.target.or(Some(target));
                }
                _ => flags.words.push(word),
            }
        }
        Ok(flags)
    }

    /// Keeps only what is known to shape device code. The error is a flag that cannot be passed on safely.
    pub fn of_project(words: impl IntoIterator<Item = String>) -> Result<Flags, String> {
        let (mut flags, mut words) = (Flags::default(), words.into_iter());
        while let Some(word) = words.next() {
            let Some((kind, name, value)) = classify(&word) else {
                flags.words.extend(
                    ["-dc", "--device-c"].contains(&&*word).then(|| "-rdc=true".to_owned()),
                );
                continue;
            };
            let next = || (kind != Kind::Switch).then(|| words.next()).flatten();
            let value = value.map(str::to_owned).or_else(next).unwrap_or_default();
            let is_plain =
                |flag: &str| flag.chars().all(|c| c.is_ascii_alphanumeric() || "-=".contains(c));
            let is_quoted = value.contains(['"', '\'']) && name != "-D" && name != "--define-macro";
            match kind {
                Kind::Target => flags.target = flags.target.or(target_in(&value)),
                Kind::Foreign => {}
                Kind::Assembler => {
                    let known = assembler_flags(&value).into_iter().filter(|flag| {
                        KNOWN_TO_PTXAS.iter().any(|own| flag.starts_with(own)) && is_plain(flag)
                    });
                    flags.words.extend(known.map(|flag| format!("-Xptxas={flag}")));
                }
                Kind::Switch => flags.words.push(word),
                _ if is_special_to_shell(&value) || is_quoted => {
                    return Err(format!("{name} {value}"));
                }
                _ if value.is_empty() => {}
                Kind::Joined => flags.words.push(format!("{name}{value}")),
                Kind::Valued => flags.words.push(format!("{name}={value}")),
            }
        }
        Ok(flags)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        shlex::split(line).unwrap()
    }

    #[test]
    fn a_project_supplies_only_what_shapes_device_code() {
        let line = "/opt/nvcc -ccbin ./own -forward-unknown-to-host-compiler -DN=4 -I inc -isystem /a -std=c++17 -O3 \
            --generate-code=arch=compute_90a,code=[compute_90a,sm_90a] -gencode arch=compute_80,code=sm_80 \
            -Xcompiler -DHOST -Xptxas -v,-dlcm=cg,-o=x --use_fast_math -x cu -dc a.cu -o a.o";
        let flags = Flags::of_project(words(line)).unwrap();
        assert_eq!(
            flags.words,
            words(
                "-DN=4 -Iinc -isystem=/a -std=c++17 -O3 -Xptxas=-dlcm=cg --use_fast_math -rdc=true"
            )
        );
        assert_eq!(flags.target, "sm_90a".parse().ok());
        assert_eq!(Flags::of_project(words("nvcc '-DA=$(id)'")), Err("-D A=$(id)".to_owned()));
        let flags = Flags::of_project(words("-Xptxas '-maxrregcount 64 -v' -Xptxas -fmad=false"));
        assert_eq!(flags.unwrap().words, ["-Xptxas=-maxrregcount=64", "-Xptxas=-fmad=false"]);
    }

    #[test]
    #[cfg(unix)]
    fn a_backslash_could_take_back_nvccs_closing_quote() {
        assert_eq!(Flags::of_project([r"-Ia\".to_owned()]), Err(r"-I a\".to_owned()));
    }

    #[test]
    fn a_users_target_is_never_dropped() {
        let error = Flags::of_user(words("-arch=native")).unwrap_err().to_string();
        assert_eq!(error, "`-arch native` names no one target; give one such as sm_90");
    }

    #[test]
    fn the_user_may_give_any_flag() {
        let flags = Flags::of_user(words("-ccbin g++-12 -arch compute_86 -DN")).unwrap();
        assert_eq!(
            flags,
            Flags { words: words("-ccbin g++-12 -DN"), target: Some(Target::sm(86)) }
        );
    }
}
