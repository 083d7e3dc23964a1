//! What a declaration says about a variable or a function, apart from where it stands.

use ptxls_syntax::ptx as ast;
use smallvec::SmallVec;

use crate::isa::Space;
use crate::isa::ptx::Type;

/// A part that is missing or wrong is `None`, and then fits every use.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variable {
    pub space: Option<Space>,
    pub ty: Option<Type>,
    /// The 4 of `.v4`.
    pub vector: Option<u8>,
    /// `None` for a `[]` that no initialiser sizes.
    pub dimensions: SmallVec<[Option<u64>; 1]>,
    /// The 100 of `%r<100>`.
    pub count: Option<u64>,
    pub align: Option<u64>,
    pub linkage: Linkage,
    /// What `.ptr` says that a kernel parameter points to.
    pub pointee: Option<Space>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Linkage {
    #[default]
    Private,
    Extern,
    Visible,
    Weak,
    Common,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    pub is_kernel: bool,
    pub linkage: Linkage,
    pub results: Vec<Variable>,
    pub parameters: Vec<Variable>,
    pub is_variadic: bool,
    pub never_returns: bool,
    pub has_body: bool,
    /// The header has a syntax error, so the lists may be incomplete.
    pub is_broken: bool,
}

impl Linkage {
    fn of(qualifiers: &[ast::Qualifier]) -> Linkage {
        let linkage = qualifiers.iter().find_map(|qualifier| match qualifier.keyword.text {
            ".extern" => Some(Linkage::Extern),
            ".visible" => Some(Linkage::Visible),
            ".weak" => Some(Linkage::Weak),
            ".common" => Some(Linkage::Common),
            _ => None,
        });
        linkage.unwrap_or_default()
    }
}

impl Variable {
    pub fn new(declaration: &ast::Declaration, variable: &ast::Variable) -> Variable {
        let mut declared = Variable {
            linkage: Linkage::of(&declaration.qualifiers),
            count: variable.count.map(|(count, _)| count),
            ..Variable::default()
        };
        for qualifier in &declaration.qualifiers {
            let word = &qualifier.keyword.text[1..];
            match word {
                "ptr" => declared.pointee = Some(Space::Generic),
                _ if declared.pointee.is_some() => {
                    declared.pointee = Space::from_name(word).or(declared.pointee);
                }
                "align" => declared.align = qualifier.number,
                "v2" => declared.vector = Some(2),
                "v4" => declared.vector = Some(4),
                _ if let Some(space) = Space::from_name(word) => {
                    declared.space = declared.space.or(Some(space))
                }
                _ => declared.ty = Type::from_name(word).or(declared.ty),
            }
        }
        let size = |size: &Option<ast::Expr>| u64::try_from(size.as_ref()?.integer()?).ok();
        variable.dimensions.iter().for_each(|own| declared.dimensions.push(size(own)));
        if let Some(first @ (None | Some(0))) = declared.dimensions.first_mut() {
            *first = variable.initial_value().and_then(|value| Some(value.count()? as u64));
        }
        declared
    }

    pub fn is_array(&self) -> bool {
        !self.dimensions.is_empty()
    }

    pub fn element_bytes(&self) -> Option<u64> {
        Some(u64::from(self.ty?.bytes()) * u64::from(self.vector.unwrap_or(1)))
    }

    /// `None` for an array of unknown size.
    pub fn bytes(&self) -> Option<u64> {
        self.dimensions
            .iter()
            .try_fold(self.element_bytes()?, |bytes, size| bytes.checked_mul((*size)?))
    }

    /// The bytes that an access must stay within. An external or an empty array may have more than it declares.
    pub fn certain_bytes(&self) -> Option<u64> {
        self.bytes().filter(|&length| length > 0 && self.linkage != Linkage::Extern)
    }

    pub fn alignment(&self) -> u64 {
        self.align.or(self.element_bytes()).unwrap_or(1).max(1)
    }

    /// Such as `.param .align 8 .b8[16]`.
    pub fn describe(&self) -> String {
        let words = [
            self.space.map(|space| format!(".{}", space.name())),
            self.align.map(|align| format!(".align {align}")),
            self.vector.map(|length| format!(".v{length}")),
            self.ty.map(|ty| ty.to_string()),
        ];
        let sizes = self.dimensions.iter().map(|size| match size {
            Some(size) => format!("[{size}]"),
            None => "[]".to_owned(),
        });
        words.into_iter().flatten().collect::<Vec<_>>().join(" ") + &sizes.collect::<String>()
    }
}

impl Function {
    pub fn new(function: &ast::Function) -> Function {
        let variables = |declarations: &[ast::Declaration]| {
            let mut all = Vec::with_capacity(declarations.len());
            for declaration in declarations {
                all.extend(declaration.variables.iter().map(|own| Variable::new(declaration, own)));
            }
            all
        };
        Function {
            is_kernel: function.is_kernel(),
            linkage: Linkage::of(&function.qualifiers),
            results: variables(&function.results),
            parameters: variables(&function.parameters),
            is_variadic: function.is_variadic,
            never_returns: function.directives.iter().any(|own| own.keyword.text == ".noreturn"),
            has_body: function.body.is_some(),
            is_broken: function.is_broken,
        }
    }
}

/// Splits `%r12` into `%r` and 12, as a member of `%r<N>`.
#[inline]
pub fn split_numbered(name: &str) -> Option<(&str, u64)> {
    const MOST_DIGITS: usize = 19;
    let (mut prefix, mut number, mut weight) = (name.as_bytes(), 0u64, 1u64);
    while let [rest @ .., digit @ b'0'..=b'9'] = prefix {
        number = number.wrapping_add(weight.wrapping_mul(u64::from(digit - b'0')));
        (prefix, weight) = (rest, weight.wrapping_mul(10));
    }
    (1..=MOST_DIGITS)
        .contains(&(name.len() - prefix.len()))
        .then(|| (&name[..prefix.len()], number))
}
