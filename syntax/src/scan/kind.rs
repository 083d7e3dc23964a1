//! The kinds of item, and the language of each.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    /// PTX or PTXPlus.
    Ptx,
    Sass,
    Elf,
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ItemKind {
    /// Text in none of our languages, such as a shell prompt above a dump.
    Text,
    /// GPU code in a notation that ptxls recognises but does not read. It is the whole file.
    Unsupported(Notation),
    /// A whole file of another language, which may hold PTX in its strings.
    Host(HostLanguage),
    /// XML, which shares the `.ptx` extension.
    Foreign,
    /// `Fatbin elf code:` and its settings.
    DumpHeader,
    /// `Fatbin ptx code:` and its settings.
    PtxDumpHeader,
    /// What `cuobjdump -res-usage` prints.
    ResourceUsage,
    PtxDeclarations,
    PtxFunction,
    /// `code for sm_80`, or the top of nvdisasm's output.
    SassHeader,
    SassFunction,
    /// A section of nvdisasm's output that holds no code.
    SassData,
    /// The first line of an ELF dump, and its table of sections.
    ElfHeader,
    ElfSection,
    /// `.nv_debug_ptx_txt`, whose lines only look like headings.
    ElfEmbeddedPtx,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Notation {
    /// A text cubin or a decuda listing: Tesla code from before `cuobjdump`.
    Decuda,
    /// The source of the assembler turingas, whose registers have names.
    Turingas,
    /// A trace for the simulator Accel-Sim, which lacks most operands.
    AccelSimTrace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HostLanguage {
    Cpp,
    Python,
}

impl ItemKind {
    pub fn language(self) -> Language {
        use ItemKind::*;
        match self {
            Text | Host(_) | Unsupported(_) | Foreign | DumpHeader | PtxDumpHeader
            | ResourceUsage => Language::Text,
            PtxDeclarations | PtxFunction => Language::Ptx,
            SassHeader | SassFunction | SassData => Language::Sass,
            ElfHeader | ElfSection | ElfEmbeddedPtx => Language::Elf,
        }
    }
}
