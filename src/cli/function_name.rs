//! Finds the function that `--function` means.

use anyhow::{Result, bail};
use smol_str::SmolStr;

use crate::model::{Db, Item, demangle};

/// The one symbol among `items` that a mangled or plain name means.
pub fn choose_function(
    db: &dyn Db,
    items: impl Iterator<Item = Item>,
    name: &str,
) -> Result<SmolStr> {
    choose_symbol(items.flat_map(|item| item.summary(db).functions.iter()).collect(), name)
}

pub fn choose_symbol(mut symbols: Vec<&SmolStr>, name: &str) -> Result<SmolStr> {
    symbols.sort();
    symbols.dedup();
    if let Some(&exact) = symbols.iter().find(|&&symbol| symbol == name) {
        return Ok(exact.clone());
    }
    let matches: Vec<_> =
        symbols.iter().copied().filter(|symbol| demangle::is_called(symbol, name)).collect();
    let list = |symbols: &[&SmolStr]| {
        const LONGEST: usize = 40;
        let line = |symbol: &&SmolStr| match demangle::signature(symbol) {
            signature if signature == symbol.as_str() => format!("\n  {symbol}"),
            signature => format!("\n  {symbol}  {signature}"),
        };
        let rest =
            (symbols.len() > LONGEST).then(|| format!("\n  and {} more", symbols.len() - LONGEST));
        symbols.iter().take(LONGEST).map(line).chain(rest).collect::<String>()
    };
    match matches[..] {
        [only] => Ok(only.clone()),
        [] if symbols.is_empty() => bail!("no function is called `{name}`: the input names none"),
        [] => bail!("no function is called `{name}`; there are:{}", list(&symbols)),
        _ => bail!("`{name}` is ambiguous; it could be:{}", list(&matches)),
    }
}
