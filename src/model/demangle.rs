//! C++ symbols as people read them.

use cpp_demangle::{DemangleOptions, Symbol};

/// Far above any real name. Longer ones can take the demangler exponential time.
const LONGEST: usize = 4096;

/// Stops the demangler, whose output can be exponentially longer than its input.
struct Bounded(String);

impl std::fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.push_str(text);
        if self.0.len() > 16 * LONGEST { Err(std::fmt::Error) } else { Ok(()) }
    }
}

fn demangle_with(symbol: &str, options: DemangleOptions) -> Option<String> {
    if !symbol.starts_with("_Z") || symbol.len() > LONGEST {
        return None;
    }
    let mut output = Bounded(String::new());
    Symbol::new(symbol).ok()?.structured_demangle(&mut output, &options).ok()?;
    Some(output.0)
}

/// `image::blur(Params, float*)`, or the symbol itself if it is not mangled.
pub fn signature(symbol: &str) -> String {
    demangle_with(symbol, DemangleOptions::new()).unwrap_or_else(|| symbol.to_owned())
}

/// `image::blur`, or `saxpy<float, 1>`.
pub fn qualified_name(symbol: &str) -> String {
    demangle_with(symbol, DemangleOptions::new().no_params().no_return_type())
        .unwrap_or_else(|| symbol.to_owned())
}

/// `blur`, or `saxpy`; for a function's static variable, the variable's name.
pub fn short_name(symbol: &str) -> String {
    last_component(&qualified_name(symbol))
}

/// `Params`, or `Tile*`, for a name with its scopes and template arguments.
pub fn last_component(qualified: &str) -> String {
    let last = split_outside_brackets(qualified, "::").pop().unwrap_or(qualified);
    last.split_once('<').map_or(last.to_owned(), |(name, _)| {
        name.to_owned() + if last.ends_with('*') { "*" } else { "" }
    })
}

/// The types of a function's parameters, if its symbol has them.
pub fn parameter_types(symbol: &str) -> Option<Vec<String>> {
    let whole = demangle_with(symbol, DemangleOptions::new().no_return_type())?;
    let list = whole.strip_prefix(&qualified_name(symbol))?.strip_prefix('(')?.rsplit_once(')')?.0;
    Some(
        split_outside_brackets(list, ", ")
            .into_iter()
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .collect(),
    )
}

/// Whether a user who typed `name` may mean `symbol`.
pub fn is_called(symbol: &str, name: &str) -> bool {
    let squeezed = |text: &str| text.replace(' ', "");
    let qualified = qualified_name(symbol);
    let without_arguments = qualified.split('<').next().unwrap_or(&qualified);
    [symbol, &signature(symbol), &qualified, without_arguments, &short_name(symbol)]
        .iter()
        .any(|form| squeezed(form) == squeezed(name))
}

fn split_outside_brackets<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0i32);
    for (index, character) in text.char_indices() {
        depth += i32::from("<([".contains(character)) - i32::from(">)]".contains(character));
        if depth == 0 && index >= start && text[index..].starts_with(separator) {
            parts.push(&text[start..index]);
            start = index + separator.len();
        }
    }
    parts.push(&text[start..]);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_shortened() {
        assert_eq!(signature("_ZN5image4blurE6ParamscPf"), "image::blur(Params, char, float*)");
        assert_eq!(short_name("_Z5saxpyIfLi1EEviT_PKS0_PS0_"), "saxpy");
        assert_eq!(short_name("_ZZN5image4blurE6ParamscPfE4halo"), "halo");
        assert_eq!(
            parameter_types("_Z5saxpyIfLi1EEviT_PKS0_PS0_").unwrap(),
            ["int", "float", "float const*", "float*"]
        );
        assert_eq!(parameter_types("plain"), None);
    }

    #[test]
    fn any_form_of_a_name_selects_it() {
        for name in
            ["blur", "image::blur", "image::blur(Params,char,float*)", "_ZN5image4blurE6ParamscPf"]
        {
            assert!(is_called("_ZN5image4blurE6ParamscPf", name), "{name}");
        }
        assert!(!is_called("_ZN5image4blurE6ParamscPf", "image"));
    }
}
