//! Says in words what an operand must be, and what an instruction needs of its module.

use super::{Flag, OperandSpec, Requirement, Shape, Signature, Type, TypeClass};

/// The registers that can hold a type, such as "`.f32` or `.b32`".
fn register_types(ty: Type, may_be_wider: bool) -> String {
    let bits = ty.bits().max(8);
    let wider =
        if may_be_wider && bits < 64 && ty.class() != TypeClass::Format { " or wider" } else { "" };
    match ty.class() {
        TypeClass::Predicate => "`.pred`".into(),
        TypeClass::Bits => format!("{bits}-bit{wider}"),
        TypeClass::Signed | TypeClass::Unsigned | TypeClass::Handle => {
            format!("{bits}-bit{wider} integer")
        }
        TypeClass::Float => format!("`{ty}` or `.b{bits}`"),
        TypeClass::Format => format!("`.b{bits}`"),
    }
}

impl OperandSpec {
    /// Completes "it expects …".
    pub fn expectation(&self) -> String {
        let types = register_types(self.ty, self.has(Flag::Wider));
        let article = if types.starts_with(['8']) || types.starts_with("`.f") { "an" } else { "a" };
        match &self.shape {
            _ if self.has(Flag::Paired) => "a register and a predicate (`d|p`)".into(),
            Shape::Scalar if self.ty.class() == TypeClass::Handle => {
                format!("a `{}` or a 64-bit handle", self.ty)
            }
            Shape::Scalar
                if self.role.writes()
                    || self.has(Flag::Register)
                    || self.ty.class() == TypeClass::Format =>
            {
                format!("{article} {types} register")
            }
            Shape::Scalar => format!("{article} {types} value"),
            Shape::Constant => "an integer constant".into(),
            Shape::Vector(length) => {
                format!(
                    "a vector of {length} {types} register{}",
                    if *length == 1 { "" } else { "s" }
                )
            }
            Shape::Address(_) => "an address in brackets".into(),
            Shape::Tuple(_) => format!("`{self}`"),
            Shape::TensorMap => "the address of a tensor map".into(),
            Shape::Label if self.name == "targets" => "the label of a `.branchtargets`".into(),
            Shape::Label => "a label".into(),
            Shape::Sink => "`_`".into(),
            Shape::Any => "a list in parentheses".into(),
        }
    }
}

impl Signature {
    /// The highest version among its needs, and the fewest targets.
    pub fn requirement(&self) -> Requirement {
        let all = || self.needs.iter().map(|need| need.requirement());
        let strictest = all().filter_map(|own| Some((own.targets.first()?, own)));
        let strictest = strictest.max_by_key(|(first, _)| (first.suffix, first.number));
        Requirement {
            version: all().map(|own| own.version).max().unwrap_or_default(),
            targets: strictest.map(|(_, own)| own.targets.clone()).unwrap_or_default(),
            ..self.form.requirement.clone()
        }
    }
}
