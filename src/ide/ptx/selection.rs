//! The ranges that a selection grows through.

use ptxls_syntax::{Element, SyntaxKind as K, TextRange, TextSize, Token, ptx};

use crate::ide::Cursor;

/// The widest first, each inside the one before.
pub fn selection_ranges(Cursor { item, offset }: Cursor) -> Vec<TextRange> {
    let path = item.tree().root().path_to(offset);
    let ranges = path.flat_map(|element| match element {
        Element::Token(run) if run.kind == K::PlainInstructions => INSTRUCTIONS.ranges(run, offset),
        Element::Token(run) if run.kind == K::PlainValues => VALUES.ranges(run, offset),
        _ => vec![element.range()],
    });
    ranges.collect()
}

/// A run has no nodes, so it is parsed again, between two texts that make whole statements of it.
struct Frame {
    before: &'static str,
    after: &'static str,
    /// How many nodes that puts around the run, counting the root.
    depth: usize,
}

const INSTRUCTIONS: Frame = Frame { before: "", after: "", depth: 1 };
const VALUES: Frame = Frame { before: "mov {", after: "};", depth: 3 };

impl Frame {
    fn ranges(&self, run: Token, offset: TextSize) -> Vec<TextRange> {
        let tree = ptx::parse(&[self.before, run.text, self.after].concat());
        let start = TextSize::of(self.before);
        let path = tree.root().path_to(offset - run.start + start).skip(self.depth);
        path.map(|element| element.range() - start + run.start).collect()
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::ide::testing::Fixture;

    #[test]
    fn a_selection_grows_through_the_inside_of_a_run() {
        let innermost = |text: &str| {
            let fixture = Fixture::new(text);
            let (text, ranges) = (fixture.text(), crate::ide::selection_ranges(fixture.cursor()));
            ranges
                .iter()
                .rev()
                .take(4)
                .map(|&range| format!("{}\n", &text[range]))
                .collect::<String>()
        };
        let operand = innermost(".entry k() { ret; ld.global.u32 a, [<CURSOR>b+4]; ret; }");
        let value = innermost(".global .s8 t[2][2] = {{1, 2}, {3, -<CURSOR>4}};");
        expect![[r#"
            b
            b+4
            [b+4]
            ld.global.u32 a, [b+4];
            4
            -4
            {3, -4}
            {{1, 2}, {3, -4}}
        "#]]
        .assert_eq(&(operand + &value));
    }
}
