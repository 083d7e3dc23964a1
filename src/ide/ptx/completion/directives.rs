//! Directives and their arguments, the words of a declaration, and the skeleton of a kernel.

use ptxls_syntax::{SyntaxKind as K, TextRange, TextSize};

use super::super::typing::Typing;
use super::menu::Menu;
use crate::ide::CompletionKind;
use crate::ide::markdown::prose;
use crate::isa::ptx::{Directive, Placement, Type, TypeClass, known_targets, lowest_version_for};
use crate::isa::{Space, Version};

const HEADER: &str = ".version ${1:8.0}\n.target ${2:sm_80}\n.address_size 64\n\n";

/// Leaves the thread's index in `%r0`, the count in `%r1` and the data's global address in `%rd1`.
const KERNEL: &str = ".visible .entry ${3:kernel}(
    .param .u64 data,
    .param .u32 count
)
{
    .reg .pred %p<4>;
    .reg .b32 %r<16>;
    .reg .b64 %rd<8>;
    .reg .f32 %f<8>;

    ld.param.u64 %rd0, [data];
    ld.param.u32 %r1, [count];
    cvta.to.global.u64 %rd1, %rd0;
    mov.u32 %r2, %ctaid.x;
    mov.u32 %r3, %ntid.x;
    mov.u32 %r4, %tid.x;
    mad.lo.u32 %r0, %r2, %r3, %r4;
    $0
    ret;
}
";

pub(super) fn complete(menu: &mut Menu, typing: &Typing) {
    match &typing.before.iter().map(|token| token.text).collect::<Vec<_>>()[..] {
        [".version"] => return versions(menu),
        [".target"] => return targets(menu),
        [".address_size"] => {
            return ["64", "32"]
                .into_iter()
                .for_each(|bits| _ = menu.add(bits.to_owned(), CompletionKind::Modifier));
        }
        _ => {}
    }
    // The words of a declaration may touch, as in `.reg.b32`.
    let (touching, typed) = typing.typed.split_at(typing.typed.rfind('.').unwrap_or(0));
    menu.range = TextRange::new(typing.word.start() + TextSize::of(touching), typing.word.end());
    let mut words: Vec<&str> = typing.before.iter().map(|token| token.text).collect();
    let open = typing
        .before
        .iter()
        .rposition(|token| matches!(token.kind, K::LeftParen | K::Comma | K::RightParen));
    let keyword = words.iter().copied().find(|word| matches!(*word, ".entry" | ".func"));
    let has_name =
        typing.before[open.map_or(0, |open| open + 1)..].iter().any(|token| token.kind == K::Name);
    let is_in_list = open.is_some_and(|open| words[open] != ")");
    if let Some(keyword) = keyword.filter(|_| !is_in_list) {
        let is_named = has_name
            || open.is_some_and(|open| {
                open > 0
                    && typing.before[..open]
                        .windows(2)
                        .any(|pair| pair[0].kind == K::Name && pair[1].kind == K::LeftParen)
            });
        let placement = if keyword == ".entry" { Placement::Kernel } else { Placement::Function };
        return add_directives(menu, |own| {
            is_named && own.may_stand_in(placement) && !words.contains(&own.name)
        });
    }
    if has_name || (open.is_some() && keyword.is_none()) {
        return;
    }
    words.drain(..open.map_or(0, |open| open + 1));
    let mut words: Vec<&str> = words.iter().map(|word| word.trim_start_matches('.')).collect();
    words.extend(touching.split('.').skip(1));
    let has_space = words.iter().any(|word| Space::from_name(word).is_some());
    match (keyword, &words[..]) {
        _ if words.iter().any(|word| Type::from_name(word).is_some()) => {
            add_directives(menu, |own| {
                keyword == Some(".entry") && own.name == ".ptr" && !words.contains(&"ptr")
            });
        }
        (_, [.., "align"]) => {}
        _ if has_space => types(menu, &words),
        (Some(keyword), []) => add_directives(menu, |own| {
            own.name == ".param" || (own.name == ".reg" && keyword == ".func")
        }),
        (None, ["visible" | "extern" | "weak" | "common"]) => {
            add_directives(menu, |own| starts_module_declaration(own.name))
        }
        (None, []) if typing.scope.is_some() => add_directives(menu, |own| {
            let needs_label = own.name.contains("targets") || own.name == ".callprototype";
            (own.may_stand_in(Placement::Body) && !needs_label && own.name != ".target")
                || matches!(own.name, ".reg" | ".shared" | ".local" | ".param")
        }),
        (None, []) => module_level(menu, typed),
        _ => {}
    }
}

fn starts_module_declaration(name: &str) -> bool {
    matches!(name, ".entry" | ".func" | ".global" | ".shared" | ".const")
}

fn module_level(menu: &mut Menu, typed: &str) {
    let module = menu.module;
    let header = if module.version_place.is_none() { HEADER } else { "" };
    let skeleton = menu.add(
        if typed.starts_with('.') { ".entry kernel" } else { "kernel" }.to_owned(),
        CompletionKind::Snippet,
    );
    skeleton.detail = "A kernel that finds its thread's index".to_owned();
    skeleton.snippet = Some(format!("{header}{KERNEL}"));
    add_directives(menu, |own| match own.name {
        // The one that is being typed may already count.
        name if name == typed => true,
        ".version" => module.version_place.is_none(),
        ".target" => module.target_place.is_none(),
        ".address_size" => module.address_bits.is_none(),
        ".visible" | ".extern" | ".weak" | ".common" => true,
        name => starts_module_declaration(name) || own.may_stand_in(Placement::Module),
    });
}

fn add_directives(menu: &mut Menu, is_wanted: impl Fn(&Directive) -> bool) {
    for directive in Directive::all() {
        if is_wanted(directive) && menu.allows(&directive.requirement) {
            menu.add(directive.name.to_owned(), CompletionKind::Directive).documentation =
                prose(directive.explanation);
        }
    }
}

fn types(menu: &mut Menu, words: &[&str]) {
    let is_register = words.contains(&"reg");
    let is_declarable = |ty: &Type| match ty.class() {
        TypeClass::Predicate => is_register,
        TypeClass::Handle => words.contains(&"global"),
        class => class != TypeClass::Format,
    };
    Type::all()
        .filter(is_declarable)
        .for_each(|ty| _ = menu.add(ty.to_string(), CompletionKind::Modifier));
    let has_vector = words.contains(&"v2") || words.contains(&"v4");
    add_directives(menu, |own| match own.name {
        ".align" => !is_register && !has_vector && !words.contains(&"align"),
        name => matches!(name, ".v2" | ".v4") && !has_vector && !words.contains(&"param"),
    });
}

fn versions(menu: &mut Menu) {
    let lowest = menu.module.platform.target.and_then(lowest_version_for).unwrap_or_default();
    let versions: Vec<_> = Version::all().filter(|version| *version >= lowest).collect();
    for (version, release) in
        versions.into_iter().rev().filter_map(|own| Some((own, own.cuda_release()?)))
    {
        menu.add(version.to_string(), CompletionKind::Modifier).detail = format!("CUDA {release}");
    }
}

fn targets(menu: &mut Menu) {
    let version = menu.module.platform.version.unwrap_or(Version::LATEST);
    let targets: Vec<_> =
        known_targets().filter(|target| lowest_version_for(*target) <= Some(version)).collect();
    targets
        .into_iter()
        .rev()
        .for_each(|target| _ = menu.add(target.to_string(), CompletionKind::Modifier));
}
