//! The keywords that both the scan and the grammar go by.

pub(crate) fn is_linkage(word: &str) -> bool {
    matches!(word, ".visible" | ".extern" | ".weak" | ".common")
}

pub(crate) fn is_state_space(directive: &str) -> bool {
    matches!(directive, ".reg" | ".param" | ".global" | ".shared" | ".local" | ".const")
}
