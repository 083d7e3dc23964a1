//! `ptxls.toml`, which the editor and the command line share.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::diagnostic::{Code, Diagnostic, Severity};
use super::launch_settings::{LaunchSettings, Shape, TritonKernel};
use super::ptx::closest;
use crate::isa::{Target, TargetSet};

/// The newest format. Every older one must stay readable.
const FORMAT_VERSION: u32 = 1;

/// OptiX supplies these when it links a program.
const BUILT_IN_FUNCTIONS: [&str; 2] = ["_optix_*", "_rt_*"];

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct Config {
    /// `None` means 1.
    version: Option<u32>,
    pub gpgpu_sim: bool,
    extra_opcodes: Vec<String>,
    external_functions: Vec<String>,
    levels: BTreeMap<CodeName, Level>,
    targets: Vec<TargetName>,
    block: Option<Shape>,
    dynamic_shared: Option<u32>,
    /// By a kernel's symbol, signature or plain name.
    pub kernels: BTreeMap<String, LaunchSettings>,
    /// It is not part of the file, and overrides it.
    #[serde(skip)]
    pub command_line: LaunchSettings,
    /// It is not part of the file, but lies beside the document.
    #[serde(skip)]
    pub triton: Option<TritonKernel>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
struct TargetName(Target);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct CodeName(Code);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Error,
    Warning,
    Info,
    Hint,
    Off,
}

impl TryFrom<String> for CodeName {
    type Error = String;

    fn try_from(name: String) -> Result<CodeName, String> {
        let names = || Code::all().map(Code::name);
        Code::all().find(|code| code.name() == name).map(CodeName).ok_or_else(|| {
            match closest(&name, names()) {
                Some(similar) => format!("no check is called `{name}`; did you mean `{similar}`?"),
                None => format!("no check is called `{name}`"),
            }
        })
    }
}

impl TryFrom<String> for TargetName {
    type Error = String;

    fn try_from(name: String) -> Result<TargetName, String> {
        let target = name.parse().ok().filter(|&target| TargetSet::all().contains(target));
        target.map(TargetName).ok_or_else(|| {
            format!("`{name}` is no known target; write one like `sm_80` or `sm_90a`")
        })
    }
}

impl Config {
    /// The error names the line and the cause.
    pub fn parse(text: &str) -> Result<Config, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<toml::Spanned<u32>>,
        }
        let line_of =
            |offset: usize| text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
        let describe = |error: toml::de::Error| {
            format!(
                "line {}: {}",
                line_of(error.span().map_or(0, |span| span.start)),
                error.message()
            )
        };
        // First, since a newer format's keys would be reported as misspelt.
        if let Some(version) = toml::from_str::<Versioned>(text).map_err(describe)?.version
            && !(1..=FORMAT_VERSION).contains(version.get_ref())
        {
            let (line, version) = (line_of(version.span().start), version.get_ref());
            return Err(format!(
                "line {line}: this ptxls reads `version = {FORMAT_VERSION}`, not {version}"
            ));
        }
        toml::from_str(text).map_err(describe)
    }

    /// Gives each diagnostic the level that the user set, and drops those that are off.
    pub fn apply_levels(&self, diagnostics: &mut Vec<Diagnostic>) {
        diagnostics.retain_mut(|diagnostic| {
            diagnostic.severity = match self.levels.get(&CodeName(diagnostic.code)) {
                None => diagnostic.severity,
                Some(Level::Error) => Severity::Error,
                Some(Level::Warning) => Severity::Warning,
                Some(Level::Info) => Severity::Info,
                Some(Level::Hint) => Severity::Hint,
                Some(Level::Off) => return false,
            };
            true
        });
    }

    /// What the project's inline PTX is built for, if the user has said.
    pub fn targets(&self) -> Option<TargetSet> {
        let is_named = |target| self.targets.contains(&TargetName(target));
        (!self.targets.is_empty()).then(|| TargetSet::matching(is_named))
    }

    pub(super) fn launch_of_all(&self) -> LaunchSettings {
        LaunchSettings {
            block: self.block,
            dynamic_shared: self.dynamic_shared,
            ..LaunchSettings::default()
        }
    }

    pub fn is_off(&self, code: Code) -> bool {
        self.levels.get(&CodeName(code)) == Some(&Level::Off)
    }

    /// Whether the mnemonic is a declared opcode, with or without modifiers.
    pub fn is_extra_opcode(&self, mnemonic: &str) -> bool {
        let mut rests =
            self.extra_opcodes.iter().filter_map(|opcode| mnemonic.strip_prefix(opcode.as_str()));
        rests.any(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    pub fn is_external_function(&self, name: &str) -> bool {
        let mut patterns =
            self.external_functions.iter().map(String::as_str).chain(BUILT_IN_FUNCTIONS);
        patterns.any(|pattern| {
            pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix))
        })
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::Config;

    #[test]
    fn mistakes_name_their_line_and_cause() {
        let files = [
            "version = 2\nnew-key = 1",
            "\ngpgpusim = true",
            "[levels]\nunused-lable = 'off'",
            "[levels]\nunused-label = 'loud'",
            "extra-opcodes = 'frc'",
            "block = [64, 32]",
            "block = '32,8'",
            "[kernels.scan]\nblock = []",
            "[kernels.scan]\nshared = 4",
        ];
        expect![[r#"
            line 1: this ptxls reads `version = 1`, not 2
            line 2: unknown field `gpgpusim`, expected one of `version`, `gpgpu-sim`, `extra-opcodes`, `external-functions`, `levels`, `targets`, `block`, `dynamic-shared`, `kernels`
            line 2: no check is called `unused-lable`; did you mean `unused-label`?
            line 2: unknown variant `loud`, expected one of `error`, `warning`, `info`, `hint`, `off`
            line 1: invalid type: string "frc", expected a sequence
            line 1: a block has 1 to 1024 threads, not 2048
            line 1: `block` is a number of threads, or a list such as `[32, 8]`
            line 2: a block has 1 to 3 dimensions, not 0
            line 2: unknown field `shared`, expected one of `block`, `dynamic-shared`, `arguments`
        "#]]
            .assert_eq(&files.map(|text| Config::parse(text).unwrap_err() + "\n").concat());
    }

    /// Users keep such files, so this one must never be edited to make the test pass.
    #[test]
    fn every_key_level_and_code_of_the_first_format_is_read() {
        let config =
            Config::parse(include_str!("../checks/tests/fixtures/version-1.toml")).unwrap();
        assert!(
            config.gpgpu_sim
                && config.is_extra_opcode("frc.f32")
                && config.is_external_function("my_sin")
        );
        assert_eq!(config.levels.len(), 37);
    }

    #[test]
    fn the_example_in_the_manual_is_read() {
        let page = crate::testing::read(
            concat!(env!("CARGO_MANIFEST_DIR"), "/docs/configuration.md").as_ref(),
        );
        let example = page.split("```").find_map(|block| block.strip_prefix("toml")).unwrap();
        assert!(Config::parse(example).unwrap().is_extra_opcode("ld.pim.u32"));
    }

    #[test]
    fn the_first_format_needs_no_version() {
        for version in ["", "version = 1\n"] {
            let config =
                Config::parse(&format!("{version}external-functions = ['my_*', 'f']")).unwrap();
            let declared =
                ["my_sin", "f", "_optix_trace", "fn"].map(|name| config.is_external_function(name));
            assert_eq!(declared, [true, true, true, false]);
        }
    }
}
