use std::fmt::Write;

use ptxls_syntax::ItemKind;

use super::builder::holds_data;
use super::*;
use crate::model::{self, Workspace};
use crate::testing::{corpus, files_under, read};

fn from_text(text: &str) -> Elf {
    let mut workspace = Workspace::default();
    let file = workspace.open(text, ItemKind::Text);
    let snapshot = workspace.snapshot();
    let [image] = snapshot.document(file).images() else { panic!("not one image") };
    model::elf(snapshot.db(), *image).clone()
}

/// What every source knows. nvdisasm leaves the rest to labels in the code.
fn describe(elf: &Elf, with_code: bool) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, info) in elf.functions.iter().filter(|(_, info)| info.parameter_area.is_some()) {
        let FunctionInfo { parameter_area, parameters, registers, frame_size, stack_size, .. } =
            info;
        let mut line = format!(
            "{name} {parameter_area:?} {parameters:?} {registers:?} {frame_size:?} {stack_size:?}"
        );
        write!(line, " {:?}", info.shared_size.unwrap_or(0)).unwrap();
        if with_code {
            write!(
                line,
                " {} {:?} {:?} {:?}",
                info.is_kernel, info.indirect_branches, info.spills, info.callees
            )
            .unwrap();
            write!(line, " {:?}", elf.code(name).unwrap().relocations).unwrap();
        }
        lines.push(line);
    }
    for section in elf
        .sections
        .iter()
        .filter(|section| holds_data(&section.name) || section.name == ".nv.global")
    {
        let symbols: Vec<_> = elf
            .symbols_in(section)
            .filter(|symbol| symbol.size > 0 && symbol.name != "_param")
            .collect();
        if !section.name.starts_with(".nv.constant0") {
            lines.push(format!("{} {:?} {symbols:?}", section.name, section.size));
        }
        if with_code || !section.name.starts_with(".nv.constant2") {
            let bytes: Vec<_> =
                (0..section.size.unwrap()).map(|offset| section.read(offset, 1)).collect();
            lines.push(format!("{} {:?} {bytes:?}", section.name, section.relocations));
        }
    }
    lines.sort();
    lines
}

#[test]
#[cfg_attr(not(corpus), ignore = "needs PTXLS_CORPUS")]
fn dump_cubin_and_nvdisasm_agree() {
    let corpus = corpus();
    let dumps = files_under(&corpus.join("generated"), "elf");
    let dumps: Vec<_> = dumps.iter().filter(|path| path.with_extension("cubin").exists()).collect();
    assert!(dumps.len() > 40);
    for path in dumps {
        let dump = from_text(&read(path));
        let cubin = read_cubin(&std::fs::read(path.with_extension("cubin")).unwrap()).unwrap();
        let assembly = from_text(&read(&path.with_extension("nvdisasm")));
        assert!(!describe(&dump, true).is_empty());
        for (other, with_code) in [(&cubin, true), (&assembly, false)] {
            let (expected, found) = (describe(&dump, with_code), describe(other, with_code));
            expected
                .iter()
                .zip(&found)
                .for_each(|(expected, found)| assert_eq!(expected, found, "{}", path.display()));
            assert_eq!(expected.len(), found.len(), "{}", path.display());
        }
    }
}

#[test]
#[ignore = "needs nvcc and cuobjdump in PTXLS_CUDA_PATH"]
fn oracle_a_cubin_has_the_line_tables_of_its_dump() {
    let (tools, folder) = (std::env::var("PTXLS_CUDA_PATH").unwrap(), tempfile::tempdir().unwrap());
    let run = |tool: &str, arguments: &str| {
        let mut command = std::process::Command::new(std::path::Path::new(&tools).join(tool));
        let output = command.current_dir(&folder).args(arguments.split(' ')).output().unwrap();
        assert!(output.status.success(), "{arguments}: {output:?}");
        String::from_utf8_lossy(&output.stdout).into_owned()
    };
    for (name, source) in [
        ("a.cu", include_str!("../../../tests/binaries/kernels.cu")),
        ("b.cu", include_str!("../../../tests/faults/names/inline-chain.cu")),
    ] {
        std::fs::write(folder.path().join(name), source).unwrap();
    }
    for options in ["a.cu -lineinfo", "a.cu -G", "a.cu b.cu -lineinfo -rdc=true -dlink"] {
        run("nvcc", &format!("{options} -cubin -arch=sm_90 -o out.cubin"));
        let cubin = read_cubin(&std::fs::read(folder.path().join("out.cubin")).unwrap()).unwrap();
        let mut workspace = Workspace::default();
        let file = workspace.open(&run("cuobjdump", "-elf out.cubin"), ItemKind::Text);
        let snapshot = workspace.snapshot();
        let dumped = model::line_tables(snapshot.db(), snapshot.document(file).images()[0]);
        let inlined = dumped[0].origin_at("_Z1kPKfPf", 0x10).into_iter().flat_map(|it| it.frames());
        assert!(inlined.flat_map(|it| &it.function).all(|name| !name.contains("factor")));
        assert!(dumped.iter().all(|table| *table != LineTable::default()), "{options}");
        assert_eq!(LINE_SECTIONS.map(|name| cubin.line_programs.table(name)), *dumped, "{options}");
    }
}
