use crate::analysis::{FileId, Snapshot};
use ptxls_syntax::TextSize;
pub enum Scope {
    File,
    Near(TextSize),
}
#[derive(serde::Serialize)]
pub struct Match {
    #[serde(skip)]
    pub location: Option<super::Location>,
}
pub struct Answer {
    pub matches: Vec<Match>,
    pub nearest: Vec<Match>,
}
pub fn lookup(_: &Snapshot, _: FileId, _: &str, _: Scope) -> Result<Answer, String> {
    Err("not written yet".to_owned())
}
