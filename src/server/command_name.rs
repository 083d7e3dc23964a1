//! The names of the `ptxls.*` commands. docs/protocol.md gives their arguments and results.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CommandName {
    ShowPtxPlus,
    ShowPtx,
    ShowCuda,
    LookupAddress,
    ControlFlowGraph,
    RelatedLines,
    Disassemble,
    ListTargets,
    ListKernels,
    ApplyFix,
    GoToRegisterPeak,
    LinkProfile,
    HotSpots,
    ShowSass,
    HideSass,
    ShowChanges,
    ListCompileTargets,
}

impl CommandName {
    pub const ALL: [CommandName; 17] = [
        CommandName::ShowPtxPlus,
        CommandName::ShowPtx,
        CommandName::ShowCuda,
        CommandName::LookupAddress,
        CommandName::ControlFlowGraph,
        CommandName::RelatedLines,
        CommandName::Disassemble,
        CommandName::ListTargets,
        CommandName::ListKernels,
        CommandName::ApplyFix,
        CommandName::GoToRegisterPeak,
        CommandName::LinkProfile,
        CommandName::HotSpots,
        CommandName::ShowSass,
        CommandName::HideSass,
        CommandName::ShowChanges,
        CommandName::ListCompileTargets,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            CommandName::ShowPtxPlus => "ptxls.showPtxPlus",
            CommandName::ShowPtx => "ptxls.showPtx",
            CommandName::ShowCuda => "ptxls.showCuda",
            CommandName::LookupAddress => "ptxls.lookupAddress",
            CommandName::ControlFlowGraph => "ptxls.controlFlowGraph",
            CommandName::RelatedLines => "ptxls.relatedLines",
            CommandName::Disassemble => "ptxls.disassemble",
            CommandName::ListTargets => "ptxls.listTargets",
            CommandName::ListKernels => "ptxls.listKernels",
            CommandName::ApplyFix => "ptxls.applyFix",
            CommandName::GoToRegisterPeak => "ptxls.goToRegisterPeak",
            CommandName::LinkProfile => "ptxls.linkProfile",
            CommandName::HotSpots => "ptxls.hotSpots",
            CommandName::ShowSass => "ptxls.showSass",
            CommandName::HideSass => "ptxls.hideSass",
            CommandName::ShowChanges => "ptxls.showChanges",
            CommandName::ListCompileTargets => "ptxls.listCompileTargets",
        }
    }

    pub fn parse(name: &str) -> Option<CommandName> {
        CommandName::ALL.into_iter().find(|command| command.as_str() == name)
    }
}
