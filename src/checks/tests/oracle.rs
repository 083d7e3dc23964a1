//! Has ptxas confirm the tables and the operand rules. It is taken from `PTXAS`, or from `PATH`,
//! and must be the release that reads [`Version::LATEST`].
//!
//! `cargo test oracle -- --ignored --nocapture`. `PTXLS_OPCODE` limits a run to the opcodes that
//! start with it, and `PTXLS_SEED` picks other random changes.

use std::collections::{BTreeMap, BTreeSet};
use std::process::{Command, Output};

use super::{diagnose, errors};
use crate::isa::ptx::{
    Flag, Form, Mnemonic, Opcode, OperandSpec, Platform, Shape, Signature, SpecialRegister, Type,
    TypeClass, known_targets, lowest_version_for,
};
use crate::isa::{Target, Version};
use crate::model::diagnostic::Code;

const GLOBALS: &str =
    ".global .u32 g[4]; .shared .b64 s; .const .u32 c; .global .texref t; .global .surfref u;";
const REGISTER_TYPES: &str = "pred b8 b16 b32 b64 b128 u16 u32 u64 s32 f16 f32 f64";

struct Random(u64);

impl Random {
    fn new() -> Random {
        Random(std::env::var("PTXLS_SEED").map_or(1, |seed| seed.parse().unwrap()))
    }

    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

struct Example {
    opcode: &'static Opcode,
    mnemonic: String,
    operands: Vec<String>,
    /// Where the tables say that it works, for each target's lowest version.
    lowest: BTreeMap<Target, Version>,
    works: Box<dyn Fn(Platform) -> bool>,
}

impl Example {
    fn text(&self) -> String {
        format!("{} {};", self.mnemonic, self.operands.join(", "))
    }
}

/// For each form, every choice of every slot, with every list of operands.
fn examples(random: &mut Random) -> Vec<Example> {
    let prefix = std::env::var("PTXLS_OPCODE").unwrap_or_default();
    let opcodes = Opcode::all()
        .iter()
        .filter(|opcode| opcode.name.starts_with(&prefix) && opcode.name != "call");
    let mut examples = BTreeMap::new();
    for (opcode, form) in
        opcodes.flat_map(|opcode| opcode.plain_forms().map(move |form| (opcode, form)))
    {
        let choices = form
            .slots
            .iter()
            .enumerate()
            .flat_map(|(slot, own)| own.words().map(move |word| Some((slot, word))));
        let spellings: Vec<_> =
            choices.chain([None]).filter_map(|fixed| spell(opcode, form, fixed, random)).collect();
        assert!(!spellings.is_empty(), "nothing matches {}{form}", opcode.name);
        for text in spellings {
            let mnemonic = Mnemonic::get(&text, false).unwrap();
            for mut operands in mnemonic.signatures.iter().map(operands_of) {
                let (own, list) = (mnemonic.clone(), operands.clone());
                if text.contains("param::func") {
                    operands.iter_mut().for_each(|own| *own = own.replace("[%b64]", "[argument]"));
                }
                let alike: Vec<_> = (0..own.signatures.len())
                    .filter(|&at| operands_of(&own.signatures[at]) == list)
                    .collect();
                let works = move |platform| {
                    alike.iter().any(|&at| own.signatures[at].is_available(platform))
                };
                let lowest = known_targets().filter_map(|target| {
                    let mut versions = Version::all()
                        .filter(|version| Some(*version) >= lowest_version_for(target));
                    Some((target, versions.find(|version| works(platform(*version, target)))?))
                });
                let example = Example {
                    opcode,
                    mnemonic: text.clone(),
                    operands,
                    lowest: lowest.collect(),
                    works: Box::new(works),
                };
                examples.insert(example.text(), example);
            }
        }
    }
    // A sampler needs another texture mode.
    examples.into_values().filter(|example| !example.text().contains("sampler")).collect()
}

/// A mnemonic of the form with one modifier fixed; it has no optional ones if it can do without.
fn spell(
    opcode: &Opcode,
    form: &Form,
    fixed: Option<(usize, &str)>,
    random: &mut Random,
) -> Option<String> {
    (0..50).find_map(|attempt| {
        let words = form.slots.iter().enumerate().filter_map(|(position, slot)| match fixed {
            Some((at, word)) if at == position => Some(word),
            _ if slot.is_optional && (attempt < 5 || random.below(2) == 0) => None,
            _ => Some(
                slot.choices[if attempt == 0 { 0 } else { random.below(slot.choices.len()) }].0,
            ),
        });
        let text = words.fold(opcode.name.to_owned(), |text, word| format!("{text}.{word}"));
        Mnemonic::get(&text, false)?
            .signatures
            .iter()
            .any(|own| std::ptr::eq(own.form, form))
            .then_some(text)
    })
}

fn operands_of(signature: &Signature) -> Vec<String> {
    signature.operands.iter().map(operand).collect()
}

fn operand(spec: &OperandSpec) -> String {
    let register = match spec.ty.class() {
        TypeClass::Predicate => "%pred".to_owned(),
        _ => format!("%b{}", spec.ty.bits().max(8)),
    };
    match &spec.shape {
        _ if spec.name == "sampler" => "sampler".into(),
        _ if spec.has(Flag::Paired) => format!("{register}|%pred"),
        Shape::Scalar if spec.has(Flag::Packed) && spec.name == "a" => {
            format!("{{%b{0}, %b{0}}}", spec.ty.bits() / 2)
        }
        Shape::Scalar if spec.ty.class() == TypeClass::Handle && spec.name != "handle" => {
            if spec.name == "surface" { "u" } else { "t" }.into()
        }
        Shape::Scalar | Shape::Any => register,
        Shape::Constant => spec.values.map_or(4, |values| values.first()).to_string(),
        Shape::Vector(length) => format!("{{{}}}", vec![register; *length as usize].join(", ")),
        Shape::Address(access) if access.space.name() == "tensor" => "[%b32]".into(),
        Shape::Address(_) => "[%b64]".into(),
        Shape::Tuple(parts) => {
            format!("[{}]", parts.iter().map(operand).collect::<Vec<_>>().join(", "))
        }
        Shape::TensorMap => "%b64".into(),
        Shape::Label => spec.name.into(),
        Shape::Sink => "_".into(),
    }
}

fn platform(version: Version, target: Target) -> Platform {
    Platform { version: Some(version), target: Some(target) }
}

/// Declares what `text` uses and no more, since some declarations have requirements of their own.
fn declarations(text: &str) -> String {
    let used = REGISTER_TYPES.split(' ').filter(|ty| text.contains(&format!("%{ty}")));
    let argument = if text.contains("argument") { ".param .b8 argument[32];" } else { "" };
    let targets = if text.contains("targets") { "targets: .branchtargets target;" } else { "" };
    used.map(|ty| format!(".reg .{ty} %{ty}; ")).collect::<String>()
        + "target: "
        + targets
        + argument
}

fn header(version: Version, target: Target) -> String {
    let globals = if version >= Version(1, 5) { GLOBALS } else { ".tex .u32 t;" };
    format!(".version {version}\n.target {target}\n{globals}\n")
}

/// `stage` is `compute_` for the front end alone, or `sm_`.
fn run_ptxas(module: &str, target: Target, stage: &str) -> Output {
    run_with(module, target, stage, if stage == "sm_" { "-c" } else { "-w" })
}

/// Limits on memory are enforced only here, since a relocatable module leaves them to the linker.
#[cfg(corpus)]
pub(super) fn compiles_and_links(module: &str, target: Target) -> bool {
    run_with(module, target, "sm_", "-w").status.success()
}

fn run_with(module: &str, target: Target, stage: &str, flag: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("oracle.ptx"), module).unwrap();
    let architecture = match target.number {
        ..75 | 82 => format!("{stage}90"),
        _ => target.to_string().replace("_101", "_110").replace("sm_", stage),
    };
    let mut ptxas = Command::new(std::env::var_os("PTXAS").unwrap_or("ptxas".into()));
    ptxas.arg(flag);
    let output = ptxas.args(["-arch", &architecture, "oracle.ptx"]).current_dir(&folder).output();
    output.expect("set PTXAS, or put ptxas on PATH")
}

/// ptxas's first message for each line. It stops at some errors, so it is asked until none is left.
fn ask_ptxas(lines: &[String], version: Version, target: Target) -> Vec<Option<String>> {
    const FIRST_LINE: usize = 5;
    let mut verdicts = vec![None; lines.len()];
    loop {
        let open: Vec<_> = (0..lines.len()).filter(|&line| verdicts[line].is_none()).collect();
        let body: String = open
            .iter()
            .map(|&line| format!("{{ {} {} }}\n", declarations(&lines[line]), lines[line]))
            .collect();
        let output = run_ptxas(
            &format!("{}.entry k {{\n{body}}}\n", header(version, target)),
            target,
            "compute_",
        );
        let messages = String::from_utf8_lossy(&output.stderr);
        let errors =
            messages.lines().filter(|line| line.contains("; error") || line.contains("; fatal"));
        let located = errors.filter_map(|message| {
            let (line, rest) = message.split_once("oracle.ptx, line ")?.1.split_once(';')?;
            Some((
                *open.get(line.parse::<usize>().ok()?.checked_sub(FIRST_LINE)?)?,
                rest.split_once(": ")?.1,
            ))
        });
        let located: Vec<_> = located.collect();
        match (located.is_empty(), output.status.success(), &open[..]) {
            (true, true, _) => return verdicts,
            (true, false, []) => panic!("ptxas refuses PTX {version} for {target}: {messages}"),
            (true, false, [line]) => verdicts[*line] = Some(format!("ptxas failed: {messages}")),
            // It crashed, or gave no line.
            (true, false, _) => {
                for half in open.chunks(open.len().div_ceil(2)) {
                    let texts: Vec<_> = half.iter().map(|&line| lines[line].clone()).collect();
                    half.iter()
                        .zip(ask_ptxas(&texts, version, target))
                        .for_each(|(&line, verdict)| verdicts[line] = verdict);
                }
                return verdicts;
            }
            (false, ..) => located
                .into_iter()
                .for_each(|(line, message)| _ = verdicts[line].get_or_insert(message.to_owned())),
        }
    }
}

fn shorten(text: &str) -> String {
    let mut text = text.to_owned();
    while let Some(run) = ["%b32", "%b64"]
        .map(|own| format!("{own}, {own}, {own}, {own}, {own}"))
        .iter()
        .find(|run| text.contains(*run))
    {
        text = text.replace(run, "…");
    }
    text
}

/// Every example on every target, and at its lowest version and the one below on its lowest targets.
#[test]
#[ignore = "needs ptxas"]
fn oracle_confirms_each_form_and_its_requirements() {
    let mut examples = examples(&mut Random::new());
    for register in SpecialRegister::all()
        .iter()
        .filter(|own| !own.requirement.is_ptxplus && !own.name.starts_with("%percta"))
    {
        let ty = if register.ty == Type::PRED {
            "pred".into()
        } else {
            format!("b{}", register.ty.bits())
        };
        let operands = vec![
            format!("%{ty}"),
            format!("{}{}", register.name, if register.is_vector { ".x" } else { "" }),
        ];
        let lowest = known_targets().map(|target| {
            (target, register.requirement.version.max(lowest_version_for(target).unwrap()))
        });
        let works = Box::new(|platform| register.requirement.is_met(platform));
        let lowest =
            lowest.filter(|(target, version)| works(platform(*version, *target))).collect();
        examples.push(Example {
            opcode: Opcode::named("mov").unwrap(),
            mnemonic: format!("mov.{ty}"),
            operands,
            lowest,
            works,
        });
    }
    let mut groups: BTreeMap<(Version, Target), BTreeSet<usize>> = BTreeMap::new();
    for (position, example) in examples.iter().enumerate() {
        let mut add =
            |version, target| _ = groups.entry((version, target)).or_default().insert(position);
        known_targets().for_each(|target| add(Version::LATEST, target));
        let first = example.lowest.keys().next().map(|target| target.number);
        for (&target, &version) in example
            .lowest
            .iter()
            .filter(|(own, _)| Some(own.number) == first || matches!(own.number, 90 | 100 | 120))
        {
            add(version, target);
            Version::all()
                .filter(|below| *below < version && Some(*below) >= lowest_version_for(target))
                .last()
                .into_iter()
                .for_each(|below| add(below, target));
        }
    }
    let mut differences: BTreeMap<usize, Vec<(String, Option<String>)>> = BTreeMap::new();
    for (&(version, target), members) in &groups {
        let lines: Vec<_> = members.iter().map(|&position| examples[position].text()).collect();
        for (&position, verdict) in members.iter().zip(ask_ptxas(&lines, version, target)) {
            if verdict.is_none() != (examples[position].works)(platform(version, target)) {
                differences
                    .entry(position)
                    .or_default()
                    .push((format!("{version}/{target}"), verdict));
            }
        }
    }
    for (&position, places) in &differences {
        let ((first, verdict), (last, _)) = (&places[0], &places[places.len() - 1]);
        eprintln!(
            "{} | {} from {first} to {last} | {}",
            shorten(&examples[position].text()),
            places.len(),
            verdict.as_deref().unwrap_or("accepted")
        );
    }
    let verdicts: usize = groups.values().map(BTreeSet::len).sum();
    eprintln!(
        "{} examples, {verdicts} verdicts, {} examples differ",
        examples.len(),
        differences.len()
    );
    assert!(differences.is_empty());
}

/// One random change to a modifier or an operand.
fn mutate(example: &Example, random: &mut Random) -> String {
    const OPERANDS: &str = "%pred %b16 %b32 %b64 %u16 %u32 %u64 %s32 %f16 %f32 %f64 0 1 7 -1 300 1.5 0f3F800000 %tid.x _ g s c \
        [%b64] [%b32] [g] [s] [c] [%f32] {%b32,%b32} {%b32} !%pred %b32|%pred target";
    let forms: Vec<_> = if random.below(4) == 0 {
        Opcode::all().iter().flat_map(Opcode::plain_forms).collect()
    } else {
        example.opcode.plain_forms().collect()
    };
    let form = random.pick(&forms);
    let word = match form.slots.len() {
        0 => "sync",
        count => {
            let words: Vec<_> = form.slots[random.below(count)].words().collect();
            random.pick(&words)
        }
    };
    let replacement = random.pick(&OPERANDS.split_whitespace().collect::<Vec<_>>()).to_owned();
    let (mut words, mut operands) =
        (example.mnemonic.split('.').collect::<Vec<_>>(), example.operands.clone());
    let (at, operand) = (1 + random.below(words.len()), random.below(operands.len() + 1));
    match random.below(12) {
        0..2 if at < words.len() => _ = words.remove(at),
        2..4 if at < words.len() => words[at] = word,
        4 if at + 1 < words.len() => words.swap(at, at + 1),
        5 if operand < operands.len() => _ = operands.remove(operand),
        6 => operands.insert(operand, replacement),
        7..10 if operand < operands.len() => operands[operand] = replacement,
        _ => words.insert(at, word),
    }
    format!("{} {};", words.join("."), operands.join(", "))
}

/// ptxas ignores some stray modifiers, and never looks at some operands of its newest instructions.
/// `tolerated.txt` lists only the common cases, so this asks for rates, not for none.
#[test]
#[ignore = "needs ptxas"]
fn oracle_agrees_on_changed_instructions() {
    const CHANGES_PER_OPCODE: usize = 150;
    let mut random = Random::new();
    let examples = examples(&mut random);
    let mut groups: BTreeMap<Target, BTreeSet<String>> = BTreeMap::new();
    for family in examples.chunk_by(|a, b| a.opcode.name == b.opcode.name) {
        for _ in 0..CHANGES_PER_OPCODE.min(family.len() * 30).max(family.len()) {
            let example = &family[random.below(family.len())];
            let mut targets = ["sm_107a", "sm_100a", "sm_120a", "sm_90a"]
                .into_iter()
                .map(|name| name.parse().unwrap());
            if let Some(target) =
                targets.find(|target| (example.works)(platform(Version::LATEST, *target)))
            {
                groups.entry(target).or_default().insert(mutate(example, &mut random));
            }
        }
    }
    let (mut refused, mut missed, mut accepted, mut false_errors) = (0, 0, 0, 0);
    for (target, lines) in groups {
        let lines: Vec<_> = lines.into_iter().collect();
        let functions = lines.iter().enumerate().map(|(number, line)| {
            format!(".entry k{number} {{ {} {line} }}\n", declarations(line))
        });
        let ours: BTreeMap<_, _> =
            errors(&(header(Version::LATEST, target) + &functions.collect::<String>()))
                .into_iter()
                .collect();
        for (number, (line, theirs)) in
            lines.iter().zip(ask_ptxas(&lines, Version::LATEST, target)).enumerate()
        {
            // Later stages crash on some nonsense that the front end passes.
            let theirs = theirs.or_else(|| {
                let module = header(Version::LATEST, target)
                    + &format!(".entry k {{ {} {line} }}", declarations(line));
                let is_refused = ours.contains_key(&(number + 4))
                    && !run_ptxas(&module, target, "sm_").status.success();
                is_refused.then(|| "a full run fails".to_owned())
            });
            *(if theirs.is_some() { &mut refused } else { &mut accepted }) += 1;
            match (theirs, ours.get(&(number + 4))) {
                (Some(message), None) => {
                    (missed += 1, eprintln!("missed: {} | {message}", shorten(line))).0
                }
                (None, Some(message)) => {
                    (false_errors += 1, eprintln!("false: {} | {message}", shorten(line))).0
                }
                _ => {}
            }
        }
    }
    eprintln!(
        "refused: {missed} of {refused} missed; accepted: {false_errors} of {accepted} with an error"
    );
    assert!(missed * 100 <= refused && false_errors * 100 <= accepted);
}

/// Launch bounds and narrow addresses, which only a full run judges.
#[test]
#[ignore = "needs ptxas"]
fn oracle_agrees_on_what_later_stages_refuse_or_drop() {
    let vector =
        |length: usize| (0..length).map(|at| format!("a{at}")).collect::<Vec<_>>().join(",");
    let multiply = |n: usize| {
        let results = vector(n / 2);
        format!(
            "wgmma.mma_async.sync.aligned.m64n{n}k16.f32.f16.f16 {{{results}}}, w, w, 0, 1, 1, 0, 0;"
        )
    };
    let load = format!("tcgen05.ld.sync.aligned.32x32b.x64.b32 {{{}}}, [a0];", vector(64));
    let lower = "setmaxnreg.dec.sync.aligned.u32 72;".to_owned();
    let bodies = [("90a", multiply(128)), ("90a", multiply(256)), ("100a", load), ("90a", lower)];
    let bounds = ".maxnreg 82|.maxnreg 89|.maxnreg 256|.reqntid 384|.maxntid 416|.maxntid 672|\
        .maxntid 160 .minnctapersm 3|.maxntid 512 .maxnreg 200|.maxntid 1024 .minnctapersm 1|\
        .maxntid 512 .minnctapersm 8|.maxntid 512 .minnctapersm 1 .maxnreg 200|.minnctapersm 2";
    let mut cases: Vec<(String, String, String)> = Vec::new();
    cases.push((
        "sm_120a".into(),
        ".maxntid 1024".into(),
        "setmaxnreg.dec.sync.aligned.u32 40;".into(),
    ));
    for (target, body) in &bodies {
        cases.extend(
            bounds.split('|').map(|own| (format!("sm_{target}"), own.into(), body.clone())),
        );
    }
    for target in ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_120"] {
        for bounds in [".maxntid 97 .minnctapersm 13", ".maxntid 32 .minnctapersm 25"] {
            cases.push((target.into(), bounds.into(), String::new()));
        }
    }
    for body in ["st.global.u32 [a0], 1;", "mbarrier.inval.b64 [a0];", "prefetch.tensormap [a0];"] {
        cases.push(("sm_90".into(), String::new(), body.into()));
    }
    for (target, bounds, body) in &cases {
        let module = format!(
            ".version 8.8\n.target {target}\n.address_size 64\n\
            .visible .entry k() {bounds} {{ .reg .b32 a<128>; .reg .b64 w; {body} }}"
        );
        // A relocatable module would lose its `setmaxnreg` anyway.
        let output = run_with(&module, target.parse().unwrap(), "sm_", "-O3");
        let is_dropped = String::from_utf8_lossy(&output.stderr).contains("ignored");
        let is_warned = diagnose(&module, "").iter().any(|own| own.code == Code::Ignored);
        let ours = (errors(&module).is_empty(), is_warned);
        assert_eq!(ours, (output.status.success(), is_dropped), "{module}");
    }
    eprintln!("{} kernels agree", cases.len());
}

/// Each faulty line alone, and the module without any of them.
#[test]
#[ignore = "needs ptxas"]
fn oracle_agrees_on_the_fixtures() {
    let mut differences = String::new();
    for module in super::fixtures::plain_modules() {
        let target =
            module.split_whitespace().find_map(|word| word.parse().ok()).unwrap_or(Target::sm(80));
        let errors = errors(&module).into_iter().map(|(line, _)| line);
        let faulty: BTreeSet<usize> = errors.chain(narrow_addresses(&module)).collect();
        for kept in faulty.iter().map(Some).chain([None]) {
            let lines = module.split_inclusive('\n').zip(1..);
            let lines =
                lines.filter(|(_, number)| !faulty.contains(number) || kept == Some(number));
            let text: String = lines.map(|(line, _)| line).collect();
            if text.contains(".version") && !agrees_with_ptxas(&text, target) {
                differences += &format!("{text}\n");
            }
        }
    }
    assert!(differences.is_empty(), "{differences}");
}

/// The lines, counted from 1, that get the warning for an address of 32 bits.
fn narrow_addresses(module: &str) -> Vec<usize> {
    let warnings = diagnose(module, "").into_iter().filter(|it| it.code == Code::SpaceAddressWidth);
    warnings.map(|it| module[..it.range.start().into()].matches('\n').count() + 1).collect()
}

/// A module must have an error exactly if ptxas refuses it. The exception is a 32-bit address, which
/// makes ptxas fall back to 32-bit code: earlier releases compile that, so ptxls must warn of it.
fn agrees_with_ptxas(module: &str, target: Target) -> bool {
    let output = run_ptxas(module, target, "sm_");
    let needs_32_bits = String::from_utf8_lossy(&output.stderr).contains("32-Bit compilation");
    let is_warned = needs_32_bits && !narrow_addresses(module).is_empty();
    is_warned || errors(module).is_empty() == output.status.success()
}
