//! Builds Markdown in which text from a file stays text.

#[derive(Default)]
pub(super) struct Markdown {
    text: String,
}

/// `text` as code within a line.
pub(super) fn code(text: &str) -> String {
    let fence = fence_for(text, 1);
    let padding = if text.contains('`') { " " } else { "" };
    format!("{fence}{padding}{}{padding}{fence}", text.replace(['\n', '\r'], " "))
}

/// `text` as prose, in which spans between backticks are code and nothing else is markup.
pub(super) fn prose(text: &str) -> String {
    let escape = |c: char| {
        (matches!(c, '\\' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '~' | '|').then_some('\\'))
            .into_iter()
            .chain([c])
    };
    let span = |(index, item): (usize, &str)| {
        if index % 2 == 1 { code(item) } else { item.chars().flat_map(escape).collect() }
    };
    text.split('`').enumerate().map(span).collect()
}

/// More backticks than any run in `text`.
fn fence_for(text: &str, shortest: usize) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(shortest.max(longest_run + 1))
}

impl Markdown {
    /// `markdown` must hold text from a file only through [`code`] or [`prose`].
    pub(super) fn paragraph(&mut self, markdown: impl AsRef<str>) {
        if !self.text.is_empty() {
            self.text.push_str("\n\n");
        }
        self.text.push_str(markdown.as_ref());
    }

    pub(super) fn list(&mut self, items: impl IntoIterator<Item = String>) {
        // A list right after another would join it.
        let bullet = if self.text.rsplit('\n').next().is_some_and(|last| last.starts_with("- ")) {
            '*'
        } else {
            '-'
        };
        let items: Vec<String> = items.into_iter().map(|item| format!("{bullet} {item}")).collect();
        if !items.is_empty() {
            self.paragraph(items.join("\n"));
        }
    }

    pub(super) fn block(&mut self, language: &str, text: &str) {
        let fence = fence_for(text, 3);
        self.paragraph(format!("{fence}{language}\n{}\n{fence}", text.trim_end()));
    }

    pub(super) fn finish(self) -> String {
        self.text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_a_file_cannot_become_markup() {
        assert_eq!(code("a`[x](command:y)"), "`` a`[x](command:y) ``");
        assert_eq!(prose("<img> [a](b) `*x*`"), r"\<img\> \[a\](b) `*x*`");
        let mut markdown = Markdown::default();
        markdown.block("ptx", "```\n![x](y)");
        assert_eq!(markdown.finish(), "````ptx\n```\n![x](y)\n````");
    }
}
