//! Where GPGPU-Sim's converter changes the meaning: the whole difference between the two styles.
//!
//! A rule that meets one asks [`Faults::is_reproduced`], and writes the converter's form if so.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Style {
    #[default]
    Faithful,
    /// The result is what GPGPU-Sim's converter writes, with its faults.
    Compatible,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Saturation,
    Inversion,
    OffsetUnit,
    Sign,
    Rounding,
    RoundingToInteger,
    DoubleInOneRegister,
    UnnamedAbsolute,
    ComparisonResult,
    NarrowProduct,
    CarryOrSubtraction,
    CarryIn,
    CarryOut,
    ByteExtension,
    DroppedMove,
    HalfSize,
    TextureShape,
    TextureName,
    Vote,
    BreakTarget,
    LocalSize,
    InitialData,
    StrayType,
}

impl Fault {
    /// Completes "The converter …".
    pub fn loss(self) -> &'static str {
        match self {
            Fault::Saturation => "drops the saturation",
            Fault::Inversion => "drops the inversion of an operand",
            Fault::OffsetUnit => {
                "scales the offset by the wrong size, and so reaches another address"
            }
            Fault::Sign => "gets the sign of the type wrong",
            Fault::Rounding => "always writes `.rz`, and any other rounding after it",
            Fault::RoundingToInteger => "does not say how to round to a whole number",
            Fault::DoubleInOneRegister => "takes one register for a double, which is a pair",
            Fault::UnnamedAbsolute => "does not say which operand's absolute value is compared",
            Fault::ComparisonResult => "writes 1.0 for true, not 0xffffffff",
            Fault::NarrowProduct => "types the 32-bit result as 16 bits",
            Fault::CarryOrSubtraction => "takes the carry or the subtraction for a guard",
            Fault::CarryIn => "writes `addp`, which adds 4 for a carry in the simulator",
            Fault::CarryOut => "writes a form whose carry the simulator can get wrong",
            Fault::ByteExtension => "converts the whole source, not its low byte",
            Fault::DroppedMove => "drops the move",
            Fault::HalfSize => "leaves out `.half`, so later addresses shift by 4",
            Fault::TextureShape => {
                "reads one channel of a one-dimensional texture, whatever the shape"
            }
            Fault::TextureName => {
                "numbers textures by module, not by kernel, and so names another texture"
            }
            Fault::Vote => "takes the vote's source for a guard",
            Fault::BreakTarget => "leaves for the end of an inner loop",
            Fault::LocalSize => "declares no bytes of local memory",
            Fault::InitialData => "drops the initial values of globals",
            Fault::StrayType => {
                "adds a texture's type to the last parameter of the kernel above it"
            }
        }
    }
}

pub struct Faults {
    style: Style,
    pub(super) met: Vec<Fault>,
}

impl Faults {
    pub fn new(style: Style) -> Faults {
        Faults { style, met: Vec::new() }
    }

    pub fn is_reproduced(&mut self, fault: Fault) -> bool {
        let is_reproduced = self.style == Style::Compatible;
        if is_reproduced && !self.met.contains(&fault) {
            self.met.push(fault);
        }
        is_reproduced
    }

    /// Gives `wrong` in the compatible style, and else `right`.
    pub fn choose<T: PartialEq>(&mut self, fault: Fault, right: T, wrong: T) -> T {
        if right != wrong && self.is_reproduced(fault) { wrong } else { right }
    }
}
