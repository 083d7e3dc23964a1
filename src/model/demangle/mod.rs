//! C++ symbols as people read them.

mod spelling;

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

use self::spelling::{Signature, split_outside_brackets};

/// Far above any real name. Longer ones can take the demangler exponential time.
const LONGEST: usize = 4096;

/// The demangler takes several steps for each level of nested templates, and its own limit allows
/// fewer levels than expression templates have.
const DEEPEST_RECURSION: u32 = 512;

/// How well a name that a user typed or pasted fits a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// The name and any template arguments agree, but the parameters are another overload's.
    OtherParameters,
    Whole,
}

/// Stops the demangler, whose output can be exponentially longer than its input.
struct Bounded(String);

impl std::fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.push_str(text);
        if self.0.len() > 16 * LONGEST { Err(std::fmt::Error) } else { Ok(()) }
    }
}

/// Separate compilation makes a private symbol unique, as `__nv_static_LENGTH_MODULE_SYMBOL`.
fn without_module(symbol: &str) -> Option<&str> {
    let (length, rest) = symbol.strip_prefix("__nv_static_")?.split_once('_')?;
    rest.get(length.parse().ok()?..)?.strip_prefix('_')
}

fn demangle_with(symbol: &str, options: DemangleOptions) -> Option<String> {
    let symbol = without_module(symbol).unwrap_or(symbol);
    if !symbol.starts_with("_Z") || symbol.len() > LONGEST {
        return None;
    }
    let mut output = Bounded(String::new());
    let parsing = ParseOptions::default().recursion_limit(DEEPEST_RECURSION);
    let parsed = Symbol::new_with_options(symbol, &parsing).ok()?;
    parsed.structured_demangle(&mut output, &options.recursion_limit(DEEPEST_RECURSION)).ok()?;
    Some(output.0)
}

/// `image::blur(Params, float*)`, or the symbol itself if it is not mangled.
pub fn signature(symbol: &str) -> String {
    demangle_with(symbol, DemangleOptions::new()).unwrap_or_else(|| symbol.to_owned())
}

/// `image::blur`, or `saxpy<float, 1>`. Some tools give a signature in place of a symbol.
pub fn qualified_name(symbol: &str) -> String {
    demangle_with(symbol, DemangleOptions::new().no_params().no_return_type())
        .unwrap_or_else(|| Signature::parse(symbol).name.to_owned())
}

/// `blur`, or `saxpy`; for a function's static variable, the variable's name.
pub fn short_name(symbol: &str) -> String {
    last_component(&qualified_name(symbol))
}

/// The signature for a narrow list, which shows only its start: `blur · image::blur(Params, float*)`.
pub fn heading(symbol: &str) -> String {
    let (short, signature) = (short_name(symbol), signature(symbol));
    let is_first = signature
        .strip_prefix(&short)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['(', '<']));
    if is_first { signature } else { format!("{short} · {signature}") }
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
    let whole = demangle_with(symbol, DemangleOptions::new().no_return_type());
    let types = Signature::parse(whole.as_deref().unwrap_or(symbol)).parameters?;
    Some(types.into_iter().map(str::to_owned).collect())
}

/// `None` if whoever wrote `name` cannot mean `symbol`. One instance of a template never fits another.
pub fn fit(symbol: &str, name: &str) -> Option<Fit> {
    if symbol == name {
        return Some(Fit::Whole);
    }
    // Two symbols are compared as they are, since only a tool's own demangling loses anything.
    if symbol.starts_with("_Z") && name.starts_with("_Z") {
        return None;
    }
    let [own, typed] = [symbol, name].map(signature);
    let [own, typed] = [&own, &typed].map(|text| Signature::parse(text));
    let fit = if own.has_parameters_of(&typed) { Fit::Whole } else { Fit::OtherParameters };
    own.is_named(&typed).then_some(fit)
}

/// Whether a user who typed `name` may mean `symbol`.
pub fn is_called(symbol: &str, name: &str) -> bool {
    fit(symbol, name) == Some(Fit::Whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_shortened() {
        assert_eq!(signature("_ZN5image4blurE6ParamscPf"), "image::blur(Params, char, float*)");
        assert_eq!(heading("_ZN5image4blurEPf"), "blur · image::blur(float*)");
        assert_eq!(["_Z4blurPf", "plain"].map(heading), ["blur(float*)", "plain"]);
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

    #[test]
    fn an_instance_is_found_in_each_tools_spelling_and_no_other_is() {
        let instances = [
            "_Z6spreadIfLi128EEvPKT_PS0_",
            "_Z6spreadIdLi64EEvPKT_PS0_",
            "_Z6spreadIKfLi128EEvPKT_PS1_",
        ];
        for (name, expected) in [
            ("void spread<float, (int)128>(const T1 *, T1 *)", [true, false, false]),
            ("spread<double, 64>(double const*, double*)", [false, true, false]),
            ("void spread<const float, (int)128>(const T1 *, T1 *)", [false, false, true]),
            ("spread<float, 64>", [false; 3]),
            ("spread", [true; 3]),
        ] {
            assert_eq!(instances.map(|symbol| is_called(symbol, name)), expected, "{name}");
        }
        let (lambda, name) = (
            "_ZN12_GLOBAL__N_14eachILb1EZ4mainEUliE0_EEvT0_",
            "void <unnamed>::each<(bool)1, main::[lambda(int) (instance 2)]>(T2)",
        );
        assert!(is_called(lambda, name));
        assert!(!is_called(lambda, &name.replace("instance 2", "instance 1")));
        assert_eq!(fit("_Z1kPf", "k(int *)"), Some(Fit::OtherParameters));
    }

    #[test]
    fn older_tools_put_a_values_type_before_an_equals_sign() {
        let symbol = "_ZN3app3redIfLb1EL2Op1ELj128EEEvPKT_PS2_m";
        let name =
            "void app::red<float,bool=1,Op=1,unsigned int=128>(float const *,float*,unsigned long)";
        assert!(is_called(symbol, name));
        assert!(!is_called(symbol, &name.replace("Op=1", "Op=0")));
    }

    #[test]
    fn a_private_kernel_of_separate_compilation_has_its_own_name() {
        let symbol = "__nv_static_25__0e1bbca2_4_k_cu_c41692bf__ZN3app36_GLOBAL__N__0e1bbca2_4_k_cu_c41692bf6hiddenEPf";
        assert_eq!(short_name(symbol), "hidden");
        assert!(is_called(symbol, "app::<unnamed>::hidden(float *)"));
        assert!(is_called(symbol, "app::_GLOBAL__N__0e1bbca2_4_k_cu_c41692bf::hidden(float*)"));
    }

    #[test]
    fn a_signature_stands_for_a_symbol() {
        let pasted = "void scale<(int)64>(float *, const float *, int)";
        assert_eq!(short_name(pasted), "scale");
        assert_eq!(parameter_types(pasted).unwrap(), ["float *", "const float *", "int"]);
        assert!(is_called(pasted, "_Z5scaleILi64EEvPfPKfi"));
    }

    #[test]
    fn nesting_is_demangled_up_to_a_limit_and_never_overflows_the_stack() {
        let nested = |depth| format!("_Z1kI{}i{}EvT_", "1AI".repeat(depth), "E".repeat(depth));
        assert_eq!(short_name(&nested(60)), "k");
        assert_eq!(short_name(&nested(1000)), nested(1000));
    }
}
