//! What an edit makes salsa do again.

use std::sync::{Arc, Mutex};

use expect_test::expect;
use ptxls_syntax::{ItemKind, TextRange, TextSize};

use super::{FileId, Workspace};
use crate::ide::diagnostics::Findings;

struct Session {
    workspace: Workspace,
    file: FileId,
    findings: Findings,
    queries: Arc<Mutex<Vec<String>>>,
}

impl Session {
    fn new(text: &str) -> Session {
        let queries = Arc::new(Mutex::new(Vec::new()));
        let log = queries.clone();
        let mut workspace = Workspace::with_listener(Some(Box::new(move |event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                log.lock()
                    .unwrap()
                    .push(format!("{database_key:?}").split('(').next().unwrap().to_owned());
            }
        })));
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
        1 asked; ran 1 diagnostics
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
