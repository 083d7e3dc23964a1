//! What a change makes salsa do again.

use std::sync::{Arc, Mutex};

use expect_test::expect;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use ptxls_syntax::{ItemKind, TextRange, TextSize};

use super::config::Config;
use super::links::Role;
use super::{Companion, Content, FileId, Workspace};
use crate::ide::diagnostics::Findings;
use crate::ide::{self, Cursor, closing};

/// The names of the queries that have run.
type Queries = Arc<Mutex<Vec<String>>>;

fn observed_workspace() -> (Workspace, Queries) {
    let queries = Queries::default();
    let log = queries.clone();
    let workspace = Workspace::with_listener(Some(Box::new(move |event| {
        if let salsa::EventKind::WillExecute { database_key } = event.kind {
            let name = format!("{database_key:?}").split('(').next().unwrap().to_owned();
            log.lock().unwrap().push(name);
        }
    })));
    (workspace, queries)
}

struct Session {
    workspace: Workspace,
    file: FileId,
    findings: Findings,
    queries: Queries,
}

impl Session {
    fn new(text: &str) -> Session {
        let (mut workspace, queries) = observed_workspace();
        let file = workspace.open(text, ItemKind::PtxDeclarations);
        let mut session = Session { workspace, file, findings: Findings::default(), queries };
        session.check();
        session
    }

    /// How many items the server would ask about, and the queries that this runs.
    fn check(&mut self) -> String {
        let snapshot = self.workspace.snapshot();
        let stale = self.findings.stale_items(&snapshot, self.file);
        self.findings.update(&snapshot, &stale);
        let mut queries = std::mem::take(&mut *self.queries.lock().unwrap());
        queries.sort();
        let counts = queries
            .chunk_by(|left, right| left == right)
            .map(|same| format!("{} {}", same.len(), same[0]));
        format!("{} asked; ran {}\n", stale.len(), counts.collect::<Vec<_>>().join(", "))
    }

    fn replace(&mut self, old: &str, new: &str) -> String {
        let start = {
            let snapshot = self.workspace.snapshot();
            snapshot.document(self.file).text(snapshot.db()).find(old).unwrap()
        };
        self.workspace.edit(
            self.file,
            TextRange::at(TextSize::new(start as u32), TextSize::of(old)),
            new,
        );
        self.check()
    }
}

#[test]
fn an_edit_in_one_body_parses_and_checks_that_body_alone() {
    let function =
        |number| format!(".entry k{number}()\n{{\n.reg .b32 %r;\nmov.b32 %r, {number}00;\n}}\n");
    let mut session = Session::new(&format!(
        ".version 8.0\n.target sm_80\n{}",
        (1..=50).map(function).collect::<String>()
    ));
    let runs = [
        session.replace("2500", "25 +"),
        session.replace("4000;", "4000;\nret;\n"),
        session.replace("k7()", "k7(.param .b32 p)"),
    ];
    expect![[r#"
        1 asked; ran 1 diagnostics, 1 links, 1 sources
        1 asked; ran 1 diagnostics
        51 asked; ran 1 constant_overflow, 51 diagnostics, 1 module_scope
    "#]]
    .assert_eq(&runs.concat());
}

#[test]
fn so_does_one_in_a_listing() {
    let function = |number| format!("Function : k{number}\n/*0000*/ MOV R0, 0x{number}00 ;\n");
    let mut session =
        Session::new(&format!("code for sm_80\n{}", (1..=50).map(function).collect::<String>()));
    expect![[r#"
        1 asked; ran 1 diagnostics
    "#]]
    .assert_eq(&session.replace("0x2500", "R1"));
}

const SASS: &str = include_str!("../../examples/dot.sass");
const PTX: &str = include_str!("../../examples/dot.ptx");
const ELF: &str = include_str!("../../examples/dot.elf");

#[test]
fn a_function_is_decoded_and_analysed_once_for_all_hovers() {
    let (mut workspace, queries) = observed_workspace();
    let file = workspace.open(SASS, ItemKind::Text);
    let snapshot = workspace.snapshot();
    for (offset, _) in SASS.match_indices(" R") {
        ide::hover(Cursor::new(&snapshot, file, TextSize::new(offset as u32 + 1)));
    }
    for query in ["listing", "function_at", "structure", "ssa", "kept_facts"] {
        let runs = queries.lock().unwrap().iter().filter(|&name| name == query).count();
        assert_eq!(runs, 1, "{query}");
    }
}

#[test]
fn closing_a_file_drops_what_was_computed_for_it() {
    let (mut workspace, queries) = observed_workspace();
    let file = workspace.open(SASS, ItemKind::Text);
    let cubin = super::elf::read_cubin(include_bytes!("../../examples/dot.cubin"));
    let cubin = Arc::new(cubin.unwrap());
    let companion = Companion::named(Role::Elf, "dot.cubin", Content::Cubin(cubin.clone()));
    workspace.set_companions(file, vec![companion]);
    check(&workspace, file, &mut Findings::default());
    queries.lock().unwrap().clear();
    let emptied = workspace.close(file);
    closing::forget(&workspace.snapshot(), &emptied);
    let replaced = queries.lock().unwrap().iter().filter(|&name| name == "diagnostics").count();
    assert_eq!(replaced, 3, "those of the blank line, the header and the function");
    for large in ["tree", "listing", "function_at", "ssa", "kept_facts"] {
        assert!(queries.lock().unwrap().iter().any(|name| name == large), "{large}");
    }
    // Salsa frees a replaced result at the next change.
    workspace.open("", ItemKind::Text);
    assert_eq!(Arc::strong_count(&cubin), 1);
}

fn check(workspace: &Workspace, file: FileId, findings: &mut Findings) {
    let snapshot = workspace.snapshot();
    findings.update(&snapshot, &findings.stale_items(&snapshot, file));
}

#[derive(Clone, Debug)]
enum Change {
    /// Replaces one character.
    Edit(Index, &'static str),
    Configure(&'static str),
    /// Gives the listing these of its companions.
    Link([bool; 2]),
    Reopen,
}

fn changes() -> impl Strategy<Value = Change> {
    let pieces = ["0", "9", "", "\n", "}\n", "\nFunction : g\n", "\n.section .nv.constant3\n"];
    prop_oneof![
        8 => (any::<Index>(), select(pieces.to_vec())).prop_map(|(at, text)| Change::Edit(at, text)),
        1 => select(vec!["", "gpgpu-sim = true"]).prop_map(Change::Configure),
        1 => any::<[bool; 2]>().prop_map(Change::Link),
        1 => Just(Change::Reopen),
    ]
}

fn link(workspace: &mut Workspace, files: [FileId; 4], are_given: [bool; 2]) {
    let companions = [(Role::Ptx, files[1]), (Role::Elf, files[2])].into_iter().zip(are_given);
    let companions = companions.filter(|&(_, is_given)| is_given);
    let companions =
        companions.map(|((role, file), _)| Companion::named(role, "", Content::Text(file)));
    workspace.set_companions(files[0], companions.collect());
}

proptest! {
    #![proptest_config(crate::testing::seeded(100))]

    /// Once the items that the record names are checked, salsa has nothing left to run for any other.
    /// So a check that starts to read another item's text fails here, even before a finding differs.
    #[test]
    fn the_record_of_changes_misses_no_diagnostics(
        rounds in prop::collection::vec(prop::collection::vec((0..4usize, changes()), 1..4), 1..6),
    ) {
        let two_kernels = SASS.to_owned() + &SASS[SASS.find("\t\tFunction").unwrap()..].replace("dot", "b");
        let ptx = format!("{PTX}\n.func helper()\n{{\n.reg .b32 %r;\nmov.b32 %r, 1;\nret;\n}}\n");
        let dump = format!("Fatbin elf code:\n{ELF}{two_kernels}\nFatbin ptx code:\n{ptx}");
        let texts = [SASS, &ptx, ELF, &dump];
        let (mut workspace, queries) = observed_workspace();
        let mut files = texts.map(|text| workspace.open(text, ItemKind::Text));
        let mut findings: [Findings; 4] = Default::default();
        link(&mut workspace, files, [true; 2]);
        for round in [Vec::new()].into_iter().chain(rounds) {
            for (which, change) in round {
                let file = files[which];
                match change {
                    Change::Edit(at, text) => {
                        let at = at.index(workspace.document(file).end().into());
                        workspace.edit(file, TextRange::at(TextSize::new(at as u32), 1.into()), text);
                    }
                    Change::Configure(toml) => workspace.configure(file, Arc::new(Config::parse(toml).unwrap()), None),
                    Change::Link(are_given) => link(&mut workspace, files, are_given),
                    Change::Reopen => {
                        workspace.close(file);
                        (files[which], findings[which]) = (workspace.open(texts[which], ItemKind::Text), Findings::default());
                    }
                }
            }
            for (&file, findings) in files.iter().zip(&mut findings) {
                check(&workspace, file, findings);
                queries.lock().unwrap().clear();
                let snapshot = workspace.snapshot();
                let items = snapshot.document(file).items().iter();
                let count: usize = items.map(|placed| crate::checks::diagnostics(snapshot.db(), placed.item).len()).sum();
                prop_assert!(!queries.lock().unwrap().iter().any(|name| name == "diagnostics"));
                prop_assert_eq!(findings.report(&snapshot, file).diagnostics.len(), count);
            }
        }
    }
}
