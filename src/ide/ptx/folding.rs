//! What can be folded: functions, blocks, long statements, the code under a label, and comments.

use ptxls_syntax::{Node, SyntaxKind as K, TextRange, ptx};

use crate::ide::ItemInFile;

pub fn folding_ranges(item: ItemInFile) -> Vec<TextRange> {
    let tree =
        if item.is_in_large_file() { ptx::parse_without_bodies(item.text()) } else { item.parse() };
    let mut folds = Vec::new();
    add_folds(tree.root(), !item.is_in_large_file(), &mut folds);
    folds.retain(|fold| item.text()[*fold].contains('\n'));
    folds.sort_by_key(|fold| fold.start());
    folds.into_iter().map(|fold| item.absolute(fold)).collect()
}

fn add_folds(parent: Node, enters_bodies: bool, folds: &mut Vec<TextRange>) {
    let (mut labelled, mut comments) = (None::<TextRange>, None::<TextRange>);
    let mut starts_line = true;
    for child in parent.children_with_trivia() {
        let (range, text) = (child.range(), child.token().map_or("", |token| token.text));
        match child.kind() {
            K::Whitespace if text.matches('\n').count() < 2 => {}
            K::Comment if starts_line => comments = Some(comments.unwrap_or(range).cover(range)),
            _ => folds.extend(comments.take()),
        }
        starts_line = child.kind() == K::Whitespace && text.contains('\n');
        match child.kind() {
            K::Label => folds.extend(labelled.replace(range)),
            kind if kind == K::PlainInstructions || child.node().is_some() => {
                labelled = labelled.map(|labelled| labelled.cover(range))
            }
            _ => {}
        }
        let Some(node) = child.node() else { continue };
        folds.push(range);
        let block = if node.kind() == K::Block { Some(node) } else { node.child_node(K::Block) };
        block.filter(|_| enters_bodies).into_iter().for_each(|block| add_folds(block, true, folds));
    }
    folds.extend(labelled.into_iter().chain(comments));
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::ide::testing::Fixture;

    #[test]
    fn functions_blocks_labels_and_comments_fold() {
        let fixture = Fixture::new(
            "// one\n// two\n.version 8.0\n.global .u32 table[] = {1,\n2};\n.entry k()\n{\n{ // inner\nret; // a\nret; // b\n}\nloop:\nbra loop;\nlast:\n}\n",
        );
        let text = fixture.text();
        let folds = crate::ide::folding_ranges(&fixture.snapshot, fixture.file).into_iter();
        let ends = |fold: ptxls_syntax::TextRange| {
            format!(
                "{} … {}\n",
                text[fold].lines().next().unwrap(),
                text[fold].lines().last().unwrap()
            )
        };
        expect![[r#"
            // one … // two
            .global .u32 table[] = {1, … 2};
            .entry k() … }
            { // inner … }
            loop: … bra loop;
        "#]]
        .assert_eq(&folds.map(ends).collect::<String>());
    }
}
