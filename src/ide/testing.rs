//! Files with a `<CURSOR>` in them, for the features' tests.

use ptxls_syntax::{ItemKind, TextRange, TextSize};

use super::{Cursor, Location, TextEdit};
use crate::model::links::Role;
use crate::model::profile::Profile;
use crate::model::{Companion, Content, FileId, Snapshot, Workspace};

const MARKER: &str = "<CURSOR>";

pub struct Fixture {
    pub snapshot: Snapshot,
    pub file: FileId,
    /// The file with the marker, or else the first.
    marked: (FileId, TextSize),
}

impl Fixture {
    /// Lines `//- ptx`, `//- elf` and `//- profile` start the files beside a listing.
    pub fn new(text: &str) -> Fixture {
        let mut workspace = Workspace::default();
        let (mut files, mut companions, mut marked) = (Vec::new(), Vec::new(), None);
        for text in text.split("//- ") {
            let (role, text) =
                if files.is_empty() { ("", text) } else { text.split_once('\n').unwrap() };
            if role == "profile" {
                workspace
                    .set_profile(files[0], Some(Profile::read("p.csv", text, "").unwrap().into()));
                continue;
            }
            let file = workspace.open(&text.replace(MARKER, ""), ItemKind::PtxDeclarations);
            marked =
                marked.or(text.find(MARKER).map(|offset| (file, TextSize::new(offset as u32))));
            match role {
                "ptx" => companions.push(Companion::named(Role::Ptx, role, Content::Text(file))),
                "elf" => companions.push(Companion::named(Role::Elf, role, Content::Text(file))),
                _ => {}
            }
            files.push(file);
        }
        workspace.set_companions(files[0], companions);
        Fixture {
            snapshot: workspace.snapshot(),
            file: files[0],
            marked: marked.unwrap_or((files[0], TextSize::new(0))),
        }
    }

    /// With the cursor before the first `needle`.
    pub fn before(text: &str, needle: &str) -> Fixture {
        assert!(text.contains(needle), "{needle}");
        Fixture::new(&text.replacen(needle, &format!("{MARKER}{needle}"), 1))
    }

    pub fn cursor(&self) -> Cursor<'_> {
        Cursor::new(&self.snapshot, self.marked.0, self.marked.1)
    }

    pub fn text(&self) -> String {
        self.snapshot.document(self.file).text(self.snapshot.db())
    }

    pub fn whole(&self) -> TextRange {
        TextRange::up_to(self.snapshot.document(self.file).end())
    }

    /// Each location's line, with the location between `«` and `»`.
    pub fn show(&self, locations: impl IntoIterator<Item = Location>) -> String {
        let show = |Location { file, range }| {
            let text = self.snapshot.document(file).text(self.snapshot.db());
            let before = text[..range.start().into()].rsplit('\n').next().unwrap().trim_start();
            let after = text[range.end().into()..].split('\n').next().unwrap();
            format!("{before}«{}»{after}", &text[range])
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
                + "\n"
        };
        locations.into_iter().map(show).collect()
    }

    /// The first file with the edits made.
    pub fn apply(&self, mut edits: Vec<TextEdit>) -> String {
        let mut text = self.text();
        edits.sort_by_key(|edit| edit.range.start());
        edits.iter().rev().for_each(|edit| {
            text.replace_range(std::ops::Range::<usize>::from(edit.range), &edit.text)
        });
        text
    }
}
