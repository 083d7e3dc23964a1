//! A variable or an instruction that lies at, or near, an address.

use crate::ide::{InliningChain, ItemInFile, Location};
use crate::model::demangle;

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Match {
    /// The name for people, with the offset, as in `filter+0x10`.
    pub name: String,
    pub symbol: String,
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The source line, as `FILE:LINE`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// That line and each call that it was inlined at, if there is such a call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inlined: Option<InliningChain>,
    pub inferred: bool,
    #[serde(skip)]
    pub location: Option<Location>,
    #[serde(skip)]
    pub(super) chain: Option<InliningChain>,
}

/// What was found, each with how far it is from the address.
pub(super) type Candidates = Vec<(u64, Match)>;

/// One search through a file.
pub(super) struct Search<'a> {
    /// The symbol of the one function to look in.
    pub function: Option<&'a str>,
    /// What the user should know about how the answer was found.
    pub notes: Vec<String>,
}

impl Match {
    pub(super) fn compiled_from(self, chain: Option<InliningChain>) -> Match {
        let source = chain.as_ref().map(InliningChain::to_string);
        Match { source, inlined: chain.clone().filter(InliningChain::is_inlined), chain, ..self }
    }

    pub(super) fn in_function(
        item: ItemInFile,
        function: Option<&str>,
        name: String,
        description: String,
    ) -> Match {
        Match {
            name,
            symbol: String::new(),
            description,
            function: function.filter(|symbol| !symbol.is_empty()).map(demangle::signature),
            target: item.image().target(item.db).map(|target| target.to_string()),
            source: None,
            inlined: None,
            inferred: false,
            location: None,
            chain: None,
        }
    }
}
