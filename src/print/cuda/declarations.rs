//! Declares each variable in the smallest block that holds all its uses, at its first assignment if it can.

use smallvec::SmallVec;

use super::ctype::CType;
use crate::print::page::Line;

const INDENT: &str = "    ";

/// Something that is declared: a variable, a vector or an array.
pub(super) struct Unit {
    pub name: String,
    pub ty: CType,
    pub length: Option<usize>,
    /// Whether some way reads it without having written it, which C++ does not allow.
    pub starts_cleared: bool,
    /// Whether a loop may keep its value from one round to the next without assigning it first.
    pub is_outermost: bool,
}

/// A line, with what it says about variables.
pub(super) struct Piece {
    pub line: Line,
    pub indent: usize,
    pub scope: usize,
    pub mentions: SmallVec<[usize; 4]>,
    /// The unit that it assigns without reading it, and where in the text a type can go to declare that.
    pub assigns: Option<(usize, usize)>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Scope {
    pub parent: usize,
    pub depth: usize,
    /// The first piece of the statement that it belongs to.
    pub statement: usize,
    /// Whether it is only the heading of a `for`, where no statement can be added.
    pub is_heading: bool,
}

/// With `has_goto` everything is declared first, since no jump may pass a declaration.
pub(super) fn declare(
    mut pieces: Vec<Piece>,
    scopes: &[Scope],
    units: &[Unit],
    has_goto: bool,
) -> Vec<Line> {
    // For each unit, the scope that holds its uses, and the first piece there that is or leads to one.
    let mut homes: Vec<Option<(usize, usize)>> =
        units.iter().map(|it| (has_goto || it.is_outermost).then_some((0, 0))).collect();
    let outward = |(scope, _): (usize, usize)| (scopes[scope].parent, scopes[scope].statement);
    for (index, piece) in pieces.iter().enumerate() {
        for &unit in &piece.mentions {
            let (mut home, mut own) =
                (homes[unit].unwrap_or((piece.scope, index)), (piece.scope, index));
            while home.0 != own.0 {
                let deeper =
                    if scopes[home.0].depth >= scopes[own.0].depth { &mut home } else { &mut own };
                *deeper = outward(*deeper);
            }
            homes[unit] = Some(home);
        }
    }
    let mut added = Vec::new();
    for (index, (unit, home)) in units.iter().zip(homes).enumerate() {
        let Some((scope, first)) = home else { continue };
        let piece = &mut pieces[first];
        match piece.assigns {
            Some((own, at)) if own == index && piece.scope == scope && !has_goto => {
                piece.line.text.insert_str(at, &unit.ty.declare(""))
            }
            _ => added.push((
                if scopes[scope].is_heading { scopes[scope].statement } else { first },
                unit,
            )),
        }
    }
    added.sort_by_key(|it| it.0);
    let (mut lines, mut added) = (Vec::new(), added.into_iter().peekable());
    for (index, Piece { mut line, indent, .. }) in pieces.into_iter().enumerate() {
        while let Some((_, first)) = added.next_if(|it| it.0 == index) {
            let mut text =
                format!("{}{}", INDENT.repeat(indent), first.ty.declare(&declarator(first)));
            let fits = |text: &String, other: &Unit| {
                other.ty == first.ty && !first.ty.is_pointer && text.len() < 90
            };
            while let Some((_, other)) = added.next_if(|it| it.0 == index && fits(&text, it.1)) {
                text = format!("{text}, {}", declarator(other));
            }
            lines.push(Line::from(text + ";"));
        }
        line.text.insert_str(0, &INDENT.repeat(indent));
        lines.push(line);
    }
    lines
}

fn declarator(unit: &Unit) -> String {
    match (unit.length, unit.starts_cleared) {
        (Some(length), is_cleared) => {
            format!("{}[{length}]{}", unit.name, if is_cleared { " = {}" } else { "" })
        }
        (None, true) => format!(
            "{} = {}",
            unit.name,
            if unit.ty.lanes > 1 && !unit.ty.is_pointer { "{}" } else { "0" }
        ),
        (None, false) => unit.name.clone(),
    }
}
