//! Follows braces closely enough to tell which function a statement is in.

use ptxls_syntax::TextSize;

use super::lexer::{Kind, Token};
use crate::embed::statement::Site;

#[derive(Clone, Copy, Default)]
pub(super) struct Scopes {
    braces: u32,
    parentheses: u32,
    /// How many braces were open before the current function's.
    function_depth: Option<u32>,
    /// Outside a function, the declaration that is being read. Inside, the function's own.
    header: Header,
    is_after_list_sign: bool,
}

#[derive(Clone, Copy, Default)]
struct Header {
    start: Option<TextSize>,
    has_parentheses: bool,
    is_type: bool,
    is_kernel: bool,
    is_device: bool,
    is_host: bool,
    has_loop: bool,
    /// Whether C++ itself may leave out some of the function's code for some targets.
    may_select: bool,
}

impl Scopes {
    #[inline]
    pub fn read(&mut self, token: Token) {
        match (token.kind, self.function_depth) {
            (Kind::Sign(b'('), _) => self.parentheses += 1,
            (Kind::Sign(b')'), _) => self.parentheses = self.parentheses.saturating_sub(1),
            (Kind::Sign(b'{'), None) if self.header.has_parentheses && !self.header.is_type => {
                self.function_depth = Some(self.braces);
            }
            (Kind::Word, Some(_)) => {
                self.header.may_select |= matches!(token.text, "constexpr" | "__CUDA_ARCH__");
                self.header.has_loop |= matches!(token.text, "for" | "while" | "do");
            }
            _ => {}
        }
        self.braces =
            (self.braces + u32::from(token.is(b'{'))).saturating_sub(token.is(b'}').into());
        self.function_depth.take_if(|depth| *depth >= self.braces);
        if self.function_depth.is_none() {
            self.read_header(token);
        }
    }

    fn read_header(&mut self, token: Token) {
        let header = &mut self.header;
        header.start.get_or_insert(token.range.start());
        match token.text {
            ";" | "{" | "}" => *header = Header::default(),
            ")" => header.has_parentheses = true,
            // After `<`, `(` or `,` these words only describe a parameter.
            "struct" | "class" | "union" | "enum" | "namespace" => {
                header.is_type |= !self.is_after_list_sign
            }
            "template" => header.may_select = true,
            "__global__" => header.is_kernel = true,
            "__device__" => header.is_device = true,
            "__host__" => header.is_host = true,
            // Libraries wrap those words in macros such as `CUTLASS_DEVICE`.
            word if word.contains("_DEVICE")
                && self.parentheses == 0
                && !word.contains(char::is_lowercase) =>
            {
                (header.is_device, header.is_host) = (true, header.is_host || word.contains("HOST"))
            }
            _ => {}
        }
        self.is_after_list_sign = matches!(token.kind, Kind::Sign(b'<' | b'(' | b','));
    }

    pub fn site(&self) -> Site {
        let header = self.function_depth.map(|_| self.header).unwrap_or_default();
        Site {
            function: header.start,
            is_kernel: header.is_kernel,
            is_device: header.is_kernel || (header.is_device && !header.is_host),
            may_be_in_loop: header.has_loop,
            is_file_scope: self.braces == 0,
        }
    }

    /// Whether a template, an `if constexpr` or a macro such as `NV_IF_TARGET` may keep code here from being compiled.
    pub fn may_be_left_out(&self) -> bool {
        self.parentheses > 0 || self.header.may_select
    }
}
