//! Keeps a document's lines as the client counts them.
//!
//! The protocol also ends a line at a lone carriage return, so the server stores a line feed in its
//! place. An edit can join one to a line feed, and the two then end only one line.

use std::borrow::Cow;

use ptxls_syntax::{TextRange, TextSize};

use crate::host::text::lone_returns;

/// The offsets of the stored line feeds that are carriage returns to the client, in order.
#[derive(Default)]
pub(super) struct LoneReturns(Vec<TextSize>);

impl LoneReturns {
    /// Turns the client's edit into one of the stored text. `is_before_feed` says whether that has
    /// a line feed right after the range.
    pub fn edit<'a>(
        &mut self,
        range: TextRange,
        text: &'a str,
        is_before_feed: bool,
    ) -> (TextRange, Cow<'a, str>) {
        const ONE: TextSize = TextSize::new(1);
        let (mut start, mut end, mut text) = (range.start(), range.end(), Cow::Borrowed(text));
        if let Some(before) = start.checked_sub(ONE).filter(|at| self.0.binary_search(at).is_ok()) {
            (start, text) = (before, format!("\r{text}").into());
        }
        if is_before_feed && text.ends_with('\r') && self.0.binary_search(&end).is_err() {
            (end, text) = (end + ONE, text + "\n");
        }
        let lone: Vec<usize> = lone_returns(&text).collect();
        lone.iter().for_each(|&at| text.to_mut().replace_range(at..=at, "\n"));

        let [first, after] = [start, end].map(|limit| self.0.partition_point(|&at| at < limit));
        let new_end = start + TextSize::of(&*text);
        self.0[after..].iter_mut().for_each(|at| *at = *at - end + new_end);
        self.0.splice(first..after, lone.into_iter().map(|at| start + TextSize::new(at as u32)));
        (TextRange::new(start, end), text)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn the_stored_text_has_the_lines_of_the_clients(
            edits in prop::collection::vec((0..9usize, 0..4usize, "[a\r\n]{0,3}"), 1..12)
        ) {
            let (mut client, mut stored, mut returns) = (String::new(), String::new(), LoneReturns::default());
            for (start, length, text) in edits {
                // No position lies within a line's end.
                let [start, end] = [start, start + length].map(|at| {
                    let at = at.min(client.len());
                    at - usize::from(client[..at].ends_with('\r') && client[at..].starts_with('\n'))
                });
                client.replace_range(start..end, &text);
                let range = TextRange::new(TextSize::new(start as u32), TextSize::new(end as u32));
                let (range, text) = returns.edit(range, &text, stored[end..].starts_with('\n'));
                stored.replace_range(std::ops::Range::<usize>::from(range), &text);
                let expected = client.replace("\r\n", "_").replace('\r', "\n").replace('_', "\r\n");
                prop_assert_eq!(&stored, &expected);
            }
        }
    }
}
