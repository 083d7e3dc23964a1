//! A document that ptxls writes from another, such as a translation or a disassembly.

use std::ops::Range;

use line_index::LineIndex;
use ptxls_syntax::{TextRange, TextSize};

#[derive(Debug)]
pub struct DerivedDocument {
    pub language: DerivedLanguage,
    pub text: String,
    /// In the order of the source. It is empty where the source has no text, as with a binary.
    pub source_map: Vec<Mapping>,
    /// What the user should know about it, a sentence each.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DerivedLanguage {
    PtxPlus,
    Ptx,
    Cuda,
    /// What `cuobjdump` or `nvdisasm` prints.
    Listing,
    /// Graphviz's language.
    Dot,
    /// A comparison of two builds.
    Diff,
}

/// A stretch of the source file, and the stretch of the derived text that was made from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mapping {
    pub source: TextRange,
    pub derived: TextRange,
}

impl DerivedLanguage {
    /// The extension by which an editor knows the language.
    pub fn extension(self) -> &'static str {
        match self {
            DerivedLanguage::PtxPlus => "ptxplus",
            DerivedLanguage::Ptx => "ptx",
            DerivedLanguage::Cuda => "cu",
            DerivedLanguage::Listing => "nvsass",
            DerivedLanguage::Dot => "dot",
            DerivedLanguage::Diff => "diff",
        }
    }
}

impl DerivedDocument {
    /// One with no source map and no notes.
    pub fn new(language: DerivedLanguage, text: String) -> DerivedDocument {
        DerivedDocument { language, text, source_map: Vec::new(), notes: Vec::new() }
    }

    /// Maps each range of the source to whole lines of the text, counted from 0.
    pub fn map_lines(&mut self, rows: impl Iterator<Item = (TextRange, Range<u32>)>) {
        let (index, end) = (LineIndex::new(&self.text), TextSize::of(&self.text));
        let start_of = |line| index.line(line).map_or(end, TextRange::start);
        self.source_map.extend(rows.map(|(source, lines)| Mapping {
            source,
            derived: TextRange::new(start_of(lines.start), start_of(lines.end)),
        }));
    }

    /// The mapping at an offset of the source, or else the next one, or else the last.
    pub fn mapping_near(&self, offset: TextSize) -> Option<&Mapping> {
        let next = self.source_map.partition_point(|mapping| mapping.source.end() < offset);
        self.source_map.get(next).or(self.source_map.last())
    }
}
