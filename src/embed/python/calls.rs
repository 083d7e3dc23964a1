//! The calls that make inline assembly, and their arguments.

use ptxls_syntax::TextRange;

use super::bindings::Bindings;
use super::lexer::{Token, inside, range_of, split, tokens};
use super::strings::string_of;
use crate::embed::mapped::{Mapped, span};
use crate::embed::marks::{Dialect, HOLE};
use crate::embed::statement::{Access, Operand, Qualifier, Site, Statement, Truth, tie};

/// An argument's position and its keyword.
type Parameter = (usize, &'static str);

/// For an argument that can only be given by its keyword.
const NO_POSITION: usize = usize::MAX;

/// A call inside more calls than this is not read, since each is searched to its end.
const DEEPEST_CALL: usize = 8;

struct Callee {
    name: &'static str,
    template: Parameter,
    constraints: Parameter,
    inputs: Option<Parameter>,
    /// The argument that says whether there are side effects, and the value with which it says so.
    side_effects: (Parameter, &'static str),
}

const CALLEES: [Callee; 3] = [
    // Triton.
    Callee {
        name: "inline_asm_elementwise",
        template: (0, "asm"),
        constraints: (1, "constraints"),
        inputs: Some((2, "args")),
        side_effects: ((4, "is_pure"), "False"),
    },
    // CuTe DSL, through MLIR.
    Callee {
        name: "inline_asm",
        template: (2, "asm_string"),
        constraints: (3, "constraints"),
        inputs: Some((1, "operands_")),
        side_effects: ((NO_POSITION, "has_side_effects"), "True"),
    },
    // Numba, through llvmlite.
    Callee {
        name: "InlineAsm",
        template: (1, "asm"),
        constraints: (2, "constraint"),
        inputs: None,
        side_effects: ((3, "side_effect"), "True"),
    },
];

struct Call<'t, 'a> {
    callee: &'static Callee,
    arguments: Vec<&'t [Token<'a>]>,
    range: TextRange,
}

pub(in crate::embed) fn statements(host: &str) -> Vec<Statement> {
    if !CALLEES.iter().any(|callee| host.contains(callee.name)) {
        return Vec::new();
    }
    let tokens = tokens(host);
    let bindings = Bindings::new(&tokens);
    let mut open_ends: Vec<usize> = Vec::new();
    let calls = tokens.windows(2).enumerate().filter_map(|(index, pair)| {
        let callee = CALLEES.iter().find(|it| it.name == pair[0].text && pair[1].text == "(")?;
        open_ends.retain(|&end| end > index);
        let list = (open_ends.len() < DEEPEST_CALL).then(|| inside(&tokens[index + 1..]))?;
        open_ends.push(index + 2 + list.len());
        let arguments = split(list, ",").filter(|argument| !argument.is_empty()).collect();
        Some(Call { callee, arguments, range: pair[0].range.cover(range_of(list)?) })
    });
    calls.filter_map(|call| call.statement(&bindings)).collect()
}

impl<'t, 'a> Call<'t, 'a> {
    fn argument(&self, (position, keyword): Parameter) -> Option<&'t [Token<'a>]> {
        let is_keyed = |argument: &[Token]| argument.get(1).is_some_and(|sign| sign.text == "=");
        let keyed = self
            .arguments
            .iter()
            .find(|it| is_keyed(it) && it[0].text == keyword)
            .map(|it| &it[2..]);
        let mut plain = self.arguments.iter().take_while(|it| !is_keyed(it) && it[0].text != "*");
        keyed.or_else(|| plain.nth(position).copied())
    }

    fn statement(&self, bindings: &Bindings) -> Option<Statement> {
        let template = string_of(self.argument(self.callee.template)?, bindings);
        let constraints = self.argument(self.callee.constraints).map(|it| string_of(it, bindings));
        let mut operands = constraints.as_ref().map(operands_of).unwrap_or_default();
        let constraints = constraints.filter(|it| !it.text.contains(HOLE));
        tie(&mut operands);
        if constraints.is_some() {
            self.name_inputs(&mut operands);
        }
        Some(Statement {
            range: self.range,
            template,
            dialect: Dialect::Dollar,
            operands,
            has_unknown_operands: constraints.is_none(),
            volatile: self.side_effects(),
            memory_clobber: constraints.as_ref().map_or(Qualifier::Unknown, |it| {
                memory_clobber(it, self.argument(self.callee.constraints))
            }),
            site: Site { function: bindings.function_at(self.range.start()), ..Site::default() },
            targets: Truth::unknown(),
            is_variant: false,
            directives: None,
            refusals: Vec::new(),
            is_ptx: false,
        })
    }

    /// Gives each input its expression, if a list has exactly one for each.
    fn name_inputs(&self, operands: &mut [Operand]) -> Option<()> {
        let list = self
            .argument(self.callee.inputs?)
            .filter(|list| list.len() == inside(list).len() + 2)?;
        let expressions: Vec<&[Token]> =
            split(inside(list), ",").filter(|it| !it.is_empty()).collect();
        let inputs: Vec<&mut Operand> =
            operands.iter_mut().filter(|it| it.access == Access::Input).collect();
        let is_plain =
            |tokens: &&[Token]| tokens[0].text != "*" && split(tokens, "for").nth(1).is_none();
        (inputs.len() == expressions.len() && expressions.iter().all(is_plain)).then(|| {
            inputs
                .into_iter()
                .zip(expressions)
                .for_each(|(input, tokens)| input.expression = range_of(tokens));
        })
    }

    fn side_effects(&self) -> Qualifier {
        let (parameter, yes) = self.callee.side_effects;
        match self.argument(parameter) {
            Some([value]) if value.text == yes => Qualifier::Present,
            Some([value]) if matches!(value.text, "True" | "False") => {
                Qualifier::Absent(Some((value.range, yes.to_owned())))
            }
            None if self.arguments.iter().all(|argument| argument[0].text != "*") => {
                let end = self.arguments.last().and_then(|last| range_of(last)).map(TextRange::end);
                Qualifier::Absent(
                    end.map(|end| (TextRange::empty(end), format!(", {}={yes}", parameter.1))),
                )
            }
            _ => Qualifier::Unknown,
        }
    }
}

/// Reads `=r,r,~{memory}`, up to its first hole.
fn operands_of(constraints: &Mapped) -> Vec<Operand> {
    let parts = constraints.text.split(',').take_while(|part| !part.contains(HOLE)).map(str::trim);
    let operand = |part: &str| {
        let start = part.as_ptr() as usize - constraints.text.as_ptr() as usize;
        let range = constraints.origin(span(start, start + part.len())).unwrap_or_default();
        let marker =
            constraints.editable_origin(span(start, start + 1)).filter(|_| part.starts_with('='));
        let is_tie = part.starts_with(|c: char| c.is_ascii_digit());
        let tie = constraints.editable_origin(span(start, start + part.len())).filter(|_| is_tie);
        Operand { marker, tie, ..Operand::new(part, range) }
    };
    parts.filter(|part| !part.is_empty() && !part.starts_with('~')).map(operand).collect()
}

fn memory_clobber(constraints: &Mapped, argument: Option<&[Token]>) -> Qualifier {
    if constraints.text.contains("~{memory}") {
        return Qualifier::Present;
    }
    // An f-string would need the braces doubled.
    let is_plain = matches!(argument, Some([literal]) if literal.text.starts_with(['"', '\'']));
    let end = constraints
        .editable_origin(span(constraints.text.len(), constraints.text.len()))
        .filter(|_| is_plain);
    let comma = if constraints.text.is_empty() { "" } else { "," };
    Qualifier::Absent(end.map(|end| (end, format!("{comma}~{{memory}}"))))
}
