//! How texture instructions spread their results and arguments over register operands.

use ptxls_syntax::sass::{Instruction, RegisterClass};
use smallvec::{SmallVec, smallvec};

use crate::isa::Generation;

#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    pub ptx: &'static str,
    /// The count includes the array index, if there is one.
    pub coordinates: u32,
}

impl Geometry {
    pub fn is_array(self) -> bool {
        self.ptx.starts_with('a')
    }

    pub fn dimensions(self) -> u32 {
        self.coordinates - u32::from(self.is_array())
    }
}

/// Reads a texture's `ARRAY_2D` operand, or a surface's `2D_ARRAY` modifier.
pub fn geometry(word: &str) -> Option<Geometry> {
    let (ptx, coordinates) = match word {
        "1D" | "1D_BUFFER" => ("1d", 1),
        "2D" | "RECT" => ("2d", 2),
        "3D" => ("3d", 3),
        "CUBE" => ("cube", 3),
        "ARRAY_1D" | "1D_ARRAY" => ("a1d", 2),
        "ARRAY_2D" | "2D_ARRAY" => ("a2d", 3),
        "ARRAY_CUBE" => ("acube", 4),
        _ => return None,
    };
    Some(Geometry { ptx, coordinates })
}

#[derive(Clone, Debug)]
pub struct Texture {
    pub geometry: Geometry,
    /// A bit for each of red, green, blue and alpha that is fetched.
    pub channels: u32,
    /// Whether the handle is among the arguments.
    pub is_bindless: bool,
    /// Operand indexes and register counts, in the order of the channels.
    pub results: SmallVec<[(usize, u32); 2]>,
    /// Likewise for the layer and coordinates, the handle, the mipmap level, the offsets, and the depth or sample.
    /// `TXD` has the handle, the coordinates and layer, and then the gradients.
    pub arguments: SmallVec<[(usize, u32); 2]>,
}

pub fn texture(instruction: &Instruction, generation: Generation) -> Option<Texture> {
    let operands = &instruction.operands;
    let word = |index: usize| operands.get(index)?.word();
    let shape = (0..operands.len()).find_map(|index| Some((index, geometry(word(index)?)?)));
    let implied = || {
        geometry("2D")
            .filter(|_| instruction.opcode() == "TLD4S")
            .map(|flat| (operands.len(), flat))
    };
    let (shape_index, geometry) = shape.or_else(implied)?;
    let channels = match (word(shape_index + 1), operands.get(shape_index + 1)) {
        (Some(letters), _) => {
            letters.chars().try_fold(0, |mask, letter| Some(mask | 1 << "RGBA".find(letter)?))?
        }
        (None, Some(mask)) => u32::try_from(mask.integer()?).ok().filter(|&mask| mask < 16)?,
        (None, None) => 0xf,
    };

    let is_scalar = instruction.opcode().ends_with('S');
    let mut registers = (0..operands.len()).filter(|&index| {
        operands[index].register().is_some_and(|found| found.class == RegisterClass::General)
    });
    let count = channels.count_ones();
    let results = if is_scalar || generation == Generation::Volta {
        let (upper, lower) = (registers.next()?, registers.next()?);
        let each = if instruction.has_modifier("F16") { 1 } else { 2 };
        let count = count.div_ceil(3 - each);
        smallvec![(lower, count.min(each)), (upper, count.saturating_sub(each))]
    } else {
        smallvec![(registers.next()?, count)]
    };

    // A gather's first letter names a channel.
    let mut letters = instruction.modifiers().filter(|it| matches!(*it, "R" | "G" | "B" | "A"));
    let is_bindless = letters.nth(instruction.opcode().starts_with("TLD4").into()) == Some("B");
    let extras =
        instruction.modifiers().filter(|it| matches!(*it, "LL" | "LB" | "AOFFI" | "DC" | "MS"));
    let mut total = geometry.coordinates + u32::from(is_bindless) + extras.count() as u32;
    let first = if instruction.opcode() == "TXD" {
        // The offsets share the layer's register.
        let first = total - u32::from(geometry.is_array() && instruction.has_modifier("AOFFI"));
        total = first + 2 * geometry.dimensions();
        first
    } else if is_scalar || instruction.has_modifier("SCR") {
        total.div_ceil(2)
    } else {
        geometry.coordinates
    };
    let arguments = registers.zip([first, total - first]).collect();
    Some(Texture { geometry, channels, is_bindless, results, arguments })
}
