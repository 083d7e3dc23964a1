//! Declares a kernel's parameters, its shared memory and its stack.

use std::collections::BTreeSet;
use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::ctype::CType;
use super::names::c_name;
use super::typing::declared_type;
use super::writer::{Context, Parameter};
use crate::ir::Content;
use crate::isa::Space;
use crate::model::demangle;
use crate::model::launch_settings::Shape;
use crate::print::program::{Base, Id, Op};

/// A parameter of which only the size is known, as a structure is.
const BYTES: &str = "template <int size, int alignment> struct alignas(alignment) Bytes { unsigned char bytes[size]; \
    template <class T> __device__ T at(int offset) const { T part; memcpy(&part, bytes + offset, sizeof part); return part; } };";

impl Context<'_> {
    /// Names the parameters. The result is `None` for a function that is no kernel.
    pub(super) fn kernel_heading(&mut self, helpers: &mut BTreeSet<String>) -> Option<String> {
        let (subject, function, graph) =
            (self.subject, self.subject.function, &self.subject.program.graph);
        function.is_kernel.then_some(())?;
        let read: FxHashMap<u32, Id> = subject
            .program
            .live_nodes()
            .filter_map(|id| {
                if let Op::Parameter(offset) = graph[id].op { Some((offset, id)) } else { None }
            })
            .collect();
        let described: Vec<_> = match subject.program.parameter_block {
            Some(_) => vec![("parameters".to_owned(), 0, subject.parameter_bytes(), None)],
            None => (function.parameters().enumerate())
                .map(|(position, (id, parameter))| {
                    let is_numbered = function[id].name.ends_with(&format!("param_{position}"));
                    let name = if is_numbered {
                        format!("param{position}")
                    } else {
                        c_name(&function[id].name)
                    };
                    (name, parameter.offset, parameter.size, Some(parameter.content))
                })
                .collect(),
        };
        let (mut declared, base) =
            (Vec::new(), subject.layout.parameter_start().map_or(0, |start| start.1));
        let mut end = base;
        for (name, offset, size, content) in described.into_iter().filter(|it| it.2 > 0) {
            let lands = |alignment: &u64| {
                end.next_multiple_of(*alignment) == base + offset && size.is_multiple_of(*alignment)
            };
            let is_number = matches!(size, 1 | 2 | 4 | 8) && content.is_some();
            let ty = is_number.then(|| match read.get(&(offset as u32)) {
                Some(&id) => self.typing.of(graph, id),
                None if let Some(ty) = declared_type(subject, offset as u32) => ty,
                None if content == Some(Content::Pointer) => CType::unsigned(8).pointer(),
                None => CType::unsigned(size as u32 * 8),
            });
            let (name, ty) = (self.names.claim(&name), ty.filter(|_| lands(&size)));
            let fixed = if subject.uses(Base::Variable(Space::Param, offset as u32)) {
                "const __grid_constant__ "
            } else {
                ""
            };
            declared.push(match ty {
                Some(ty) if ty.is_pointer && !fixed.is_empty() => {
                    format!("__grid_constant__ {ty}const {name}")
                }
                Some(ty) => format!("{fixed}{}", ty.declare(&name)),
                None => {
                    helpers.insert(BYTES.to_owned());
                    let alignment =
                        [8, 4, 2, 1, 16, 32, 64, 128].into_iter().find(lands).unwrap_or(1);
                    format!("{fixed}Bytes<{size}, {alignment}> {name}")
                }
            });
            self.parameters.insert(offset as u32, Parameter { name, ty });
            end = base + offset + size;
        }
        let block = subject.layout.info.and_then(|info| info.required_block.or(info.largest_block));
        let bounds = block.map(|shape| {
            format!(
                "__launch_bounds__({}) ",
                shape.0.iter().map(|&it| u64::from(it)).product::<u64>()
            )
        });
        let cluster = subject.layout.info.and_then(|info| info.required_cluster);
        let cluster = cluster.map(|Shape([x, y, z])| format!("__cluster_dims__({x}, {y}, {z}) "));
        Some(format!(
            "extern \"C\" __global__ void {}{}{}({})",
            bounds.unwrap_or_default(),
            cluster.unwrap_or_default(),
            self.routine_names[0],
            declared.join(", ")
        ))
    }

    /// The declarations of shared memory and the stack: those before the function, and those inside it.
    pub(super) fn declare_memory(&mut self) -> (String, String) {
        let (subject, mut outer, mut inner) = (self.subject, String::new(), String::new());
        let program = &subject.program;
        let array = |ty: CType, name: &str, bytes: u64| {
            format!("__align__(16) {}[{}];", ty.declare(name), bytes.div_ceil(ty.bytes() as u64))
        };
        if subject.uses(Base::Stack) {
            let name = self.names.claim("stack");
            let _ = writeln!(
                inner,
                "    {}",
                array(
                    self.typing.of_area((Base::Stack, 0)),
                    &name,
                    subject.function.stack_size.max(16)
                )
            );
            self.areas.insert((Base::Stack, 0), name);
        }
        let mut uses =
            program.live_nodes().filter(|&id| program.graph[id].op == Op::Address(Base::Shared));
        let Some(last_use) = uses.next_back() else { return (outer, inner) };
        let is_for_callees =
            !program.routines[0].blocks.contains(&(program.graph[last_use].home as usize));
        let (size, reserved) =
            (subject.static_shared_bytes(), u64::from(program.graph.reserved_shared));
        let mut named = vec![(0, "shared".to_owned())];
        for region in subject.layout.regions(Space::Shared).iter() {
            let start = region.start.saturating_sub(reserved) as i64;
            named.retain(|other| other.0 != start);
            named.push((start, c_name(&demangle::last_component(&region.label))));
        }
        let prefix =
            if is_for_callees { format!("{}_", self.routine_names[0]) } else { String::new() };
        if let ([(_, name)], 1.., false) = (&named[..], size, is_for_callees) {
            let name = self.names.claim(name);
            let _ = writeln!(
                inner,
                "    __shared__ {}",
                array(self.typing.of_area((Base::Shared, 0)), &name, size)
            );
            self.areas.insert((Base::Shared, 0), name);
            return (outer, inner);
        }
        // The code may reach one variable from another's address, so they are parts of one array.
        let storage = self.names.claim(&format!(
            "{prefix}{}",
            if size == 0 { "dynamic_memory" } else { "shared_memory" }
        ));
        let (text, indent) = if is_for_callees { (&mut outer, "") } else { (&mut inner, "    ") };
        let _ = match size {
            0 => {
                writeln!(text, "{indent}extern __shared__ __align__(16) unsigned char {storage}[];")
            }
            _ => {
                writeln!(text, "{indent}__shared__ __align__(16) unsigned char {storage}[{size}];")
            }
        };
        for (start, name) in named {
            let ty = self.typing.of_area((Base::Shared, start)).pointer();
            let pointer = if start == 0 {
                format!("({ty}){storage}")
            } else {
                format!("({ty})({storage} + {start})")
            };
            let name =
                if is_for_callees { format!("({pointer})") } else { self.names.claim(&name) };
            if !is_for_callees {
                let _ = writeln!(text, "{indent}{ty}const {name} = {pointer};");
            }
            self.areas.insert((Base::Shared, start), name);
        }
        (outer, inner)
    }
}
