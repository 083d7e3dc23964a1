//! Lays a listing out for half a window: one line an instruction, with its encoding out of the way.

/// The column at which encodings start, counted from the guard.
const CODE_WIDTH: usize = 84;

/// `listing` is for Volta or later, where a line that holds only a word ends the instruction above it.
pub fn compact(listing: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for line in listing.lines().map(str::trim) {
        let instruction = line.split_once("*/").and_then(|(address, rest)| {
            let (code, encoding) = rest.rsplit_once("/* 0x")?;
            Some((address, code.trim(), encoding))
        });
        match (instruction, lines.last_mut()) {
            (Some((address, code, encoding)), _) => {
                let (guard, rest) =
                    code.split_once(' ').filter(|_| code.starts_with('@')).unwrap_or(("", code));
                lines.push(format!(
                    "{address}*/ {:CODE_WIDTH$} /* 0x{encoding}",
                    format!("{guard:>4} {rest}")
                ));
            }
            (None, Some(last)) if line.starts_with("/* 0x") => *last += &format!(" {line}"),
            _ => lines.push(line.to_owned()),
        }
    }
    lines.join("\n") + "\n"
}

#[cfg(test)]
mod tests {
    use ptxls_syntax::ItemKind;

    use crate::model::{self, Workspace};

    #[test]
    fn nothing_of_an_instruction_is_lost() {
        let listing = include_str!("../../../examples/dot.sass");
        let compact = super::compact(listing);
        let [before, after] = [listing, &compact].map(|text| {
            let mut workspace = Workspace::default();
            let (file, snapshot) = (workspace.open(text, ItemKind::Text), workspace.snapshot());
            let item = snapshot
                .document(file)
                .items()
                .iter()
                .find(|it| it.kind == ItemKind::SassFunction)
                .unwrap()
                .item;
            let instructions = model::decode(snapshot.db(), item).instructions;
            let facts = instructions.iter().map(|it| {
                (
                    it.syntax.code(item.text(snapshot.db())),
                    it.address,
                    it.encoding,
                    it.scheduling.unwrap(),
                )
            });
            facts.collect::<Vec<_>>()
        });
        assert_eq!(before, after);
        assert_eq!(compact.lines().count(), listing.lines().count() - after.len());
    }
}
