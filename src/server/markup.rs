//! Gives Markdown to a client that wants it, and plain text to the others.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use tower_lsp::lsp_types::{Documentation, MarkupContent, MarkupKind};

pub(super) fn content(markdown: String, keeps_markdown: bool) -> MarkupContent {
    match keeps_markdown {
        true => MarkupContent { kind: MarkupKind::Markdown, value: markdown },
        false => MarkupContent { kind: MarkupKind::PlainText, value: plain(&markdown) },
    }
}

pub(super) fn documentation(markdown: String, keeps_markdown: bool) -> Option<Documentation> {
    (!markdown.is_empty()).then(|| match keeps_markdown {
        true => Documentation::MarkupContent(content(markdown, true)),
        false => Documentation::String(plain(&markdown)),
    })
}

fn plain(markdown: &str) -> String {
    let (mut text, mut link) = (String::new(), None);
    for event in Parser::new(markdown) {
        match event {
            Event::Text(piece) | Event::Code(piece) => text += &piece,
            Event::Html(piece) | Event::InlineHtml(piece) => text += &piece,
            Event::Start(Tag::Item) => text += "- ",
            Event::Start(Tag::Link { dest_url, .. }) => link = Some(dest_url),
            Event::End(TagEnd::Link) => text.extend(link.take().map(|url| format!(" ({url})"))),
            Event::End(TagEnd::Paragraph | TagEnd::Heading(_)) => text += "\n\n",
            Event::End(TagEnd::Item | TagEnd::List(_) | TagEnd::CodeBlock)
            | Event::SoftBreak
            | Event::HardBreak => text += "\n",
            _ => {}
        }
    }
    text.trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn plain_text_keeps_the_words_and_the_links() {
        let markdown =
            "```ptx\nld a, [*b*];\n```\n\n**Loads** \\[`a_b`\\].\n\n- one\n- two\n\n[Manual](a:b)";
        let plain = "ld a, [*b*];\n\nLoads [a_b].\n\n- one\n- two\n\nManual (a:b)";
        assert_eq!(super::plain(markdown), plain);
    }
}
