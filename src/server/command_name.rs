//! The names of the `ptxls.*` commands. docs/protocol.md gives their arguments and results.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CommandName {
    ShowPtxPlus,
    LookupAddress,
    ControlFlowGraph,
    RelatedLines,
    Disassemble,
    ListTargets,
    ListKernels,
    ApplyFix,
}

impl CommandName {
    pub const ALL: [CommandName; 8] = [
        CommandName::ShowPtxPlus,
        CommandName::LookupAddress,
        CommandName::ControlFlowGraph,
        CommandName::RelatedLines,
        CommandName::Disassemble,
        CommandName::ListTargets,
        CommandName::ListKernels,
        CommandName::ApplyFix,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            CommandName::ShowPtxPlus => "ptxls.showPtxPlus",
            CommandName::LookupAddress => "ptxls.lookupAddress",
            CommandName::ControlFlowGraph => "ptxls.controlFlowGraph",
            CommandName::RelatedLines => "ptxls.relatedLines",
            CommandName::Disassemble => "ptxls.disassemble",
            CommandName::ListTargets => "ptxls.listTargets",
            CommandName::ListKernels => "ptxls.listKernels",
            CommandName::ApplyFix => "ptxls.applyFix",
        }
    }

    pub fn parse(name: &str) -> Option<CommandName> {
        CommandName::ALL.into_iter().find(|command| command.as_str() == name)
    }
}
