//! Compares C++ names across the spellings of different demanglers.
//!
//! NVIDIA's tools write `void spread<float, (int)128>(const T1 *, T1 *)` for the function that GNU's
//! call `void spread<float, 128>(float const*, float*)`.

/// A function's name as text, cut at its top level.
pub(super) struct Signature<'a> {
    /// With scopes and template arguments, but without the return type.
    pub name: &'a str,
    pub parameters: Option<Vec<&'a str>>,
}

impl<'a> Signature<'a> {
    pub(super) fn parse(text: &'a str) -> Signature<'a> {
        let text = text.trim();
        let text = text.strip_suffix(" const").unwrap_or(text);
        let opening = top_level(text).filter(|&at| text[at..].starts_with('(')).last();
        let (head, parameters) = match opening.zip(text.strip_suffix(')')) {
            Some((at, open)) if at > 0 => (&text[..at], Some(open[at + 1..].trim())),
            _ => (text, None),
        };
        let head = head.trim_end();
        let ends_return_type = |&at: &usize| {
            // Of a run of spaces only the last can, and trimming at each would take quadratic time.
            let is_last_space = head[at..]
                .strip_prefix(char::is_whitespace)
                .is_some_and(|rest| !rest.starts_with(char::is_whitespace));
            if !is_last_space && !head[at..].starts_with(['*', '&']) {
                return false;
            }
            let (before, after) = (head[..at].trim_end(), head[at..].trim_start());
            !before.ends_with("operator")
                && !before.ends_with("::")
                && !after.starts_with("::")
                && (!after.starts_with('<') || after.starts_with("<unnamed>"))
        };
        let end_of_type = top_level(head).filter(ends_return_type).last();
        let start = end_of_type.map_or(0, |at| head.ceil_char_boundary(at + 1));
        let parameters = parameters.map(|list| match list {
            "" | "void" => Vec::new(),
            list => split_outside_brackets(list, ",").into_iter().map(str::trim).collect(),
        });
        Signature { name: &head[start..], parameters }
    }

    /// Whether `typed` has this name, perhaps without its outer scopes or its template arguments.
    pub(super) fn is_named(&self, typed: &Signature) -> bool {
        let [own, typed] = [self.name, typed.name].map(|name| split_outside_brackets(name, "::"));
        let agree = |(own, typed): (&&str, &&str)| {
            let (own, typed) = (words(own), words(typed));
            own == typed || (typed.len() == 1 && own.first() == typed.first())
        };
        typed.len() <= own.len() && own.iter().rev().zip(typed.iter().rev()).all(agree)
    }

    /// A parameter that is given by a template parameter, such as `T1 *`, agrees with any.
    pub(super) fn has_parameters_of(&self, typed: &Signature) -> bool {
        let (Some(own), Some(typed)) = (&self.parameters, &typed.parameters) else { return true };
        let is_placeholder =
            |word: &&str| word.strip_prefix('T').is_some_and(|it| it.parse::<u16>().is_ok());
        let is_open = |text: &str| words(text).iter().any(is_placeholder);
        let agree = |(own, typed): (&&str, &&str)| {
            is_open(own) || is_open(typed) || words(own) == words(typed)
        };
        // A pack stands for any number of parameters, so only those before it can be compared.
        let is_pack = |text: &&str| text.contains("...");
        let before_pack = typed.iter().take_while(|it| !is_pack(it));
        (own.len() == typed.len() || typed.iter().any(is_pack))
            && own.iter().zip(before_pack).all(agree)
    }
}

/// The offsets of the characters that no brackets enclose, with each outermost opening bracket.
fn top_level(text: &str) -> impl Iterator<Item = usize> {
    let mut depth = 0usize;
    text.char_indices().filter_map(move |(at, character)| {
        let is_outside = depth == 0;
        match character {
            '<' | '(' | '[' | '{' => depth += 1,
            '>' | ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_outside.then_some(at)
    })
}

pub(super) fn split_outside_brackets<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for at in top_level(text) {
        if at >= start && text[at..].starts_with(separator) {
            parts.push(&text[start..at]);
            start = at + separator.len();
        }
    }
    parts.push(&text[start..]);
    parts
}

/// The words and signs on which all demanglers agree. Parentheses are left out with what they hold,
/// since that is a cast or a nested function's parameters, and `const` comes before its type.
fn words(text: &str) -> Vec<&str> {
    const UNNAMED: [&str; 2] = ["(anonymous namespace)", "<unnamed>"];
    let is_in_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$');
    // For each open list of template arguments, where its current argument starts.
    let (mut words, mut starts) = (Vec::new(), vec![0]);
    let (mut rest, mut parentheses) = (text, 0usize);
    while let Some(first) = rest.chars().next() {
        if let Some(after) = UNNAMED.iter().find_map(|name| rest.strip_prefix(name)) {
            words.extend((parentheses == 0).then_some(UNNAMED[1]));
            rest = after;
            continue;
        }
        // NVIDIA's `[lambda() (instance 2)]` is GNU's `{lambda()#2}`.
        if parentheses == 0
            && let Some(after) = rest.strip_prefix("(instance ")
        {
            rest = after;
            continue;
        }
        let length = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()).max(first.len_utf8());
        let word;
        (word, rest) = rest.split_at(length);
        match word {
            "(" => parentheses += 1,
            ")" => parentheses = parentheses.saturating_sub(1),
            _ if parentheses > 0 => {}
            "const" if words.last() != Some(&"*") => {
                words.insert(starts.last().copied().unwrap_or(0), word)
            }
            // cuda-memcheck and nvprof write `(int)128` as `int=128`.
            "=" if starts.len() > 1 => words.truncate(starts.last().copied().unwrap_or(0)),
            _ if word.starts_with("_GLOBAL__N_") => words.push(UNNAMED[1]),
            "true" => words.push("1"),
            "false" => words.push("0"),
            "<" | "," | ">" => {
                words.push(word);
                if word != "<" {
                    starts.pop();
                }
                if word != ">" {
                    starts.push(words.len());
                }
            }
            _ if first.is_ascii_digit() => words.push(word.trim_end_matches(['u', 'l', 'U', 'L'])),
            _ if is_in_word(first) || "*&-".contains(first) => words.push(word),
            _ => {}
        }
    }
    words
}
