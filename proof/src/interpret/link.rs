//! Builds the program of one kernel: its module's variables, its body, and each function that those name.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use ptxls_syntax::Token;
use ptxls_syntax::ptx::{self, Block, Declaration, Directive, Statement};

use super::decode::decode;
use super::memory::Memory;
use super::program::{Action, Function, Instruction, Operand, Program, Slot};
use super::scope::{Scope, Symbol};
use super::thread::Spaces;
use super::types::{Space, Type};
use super::{Launch, Module};

/// From sm_90 the system keeps the first bytes of shared memory.
const RESERVED_SHARED_BYTES: u64 = 1024;

/// Dynamic shared memory is aligned so.
const DYNAMIC_ALIGNMENT: u64 = 16;

/// Where a shared variable lies depends on which others the kernel uses, so those are found first.
pub(super) fn link(module: &Module, kernel: &str, launch: Launch) -> Result<(Program, Spaces)> {
    let is_shared = |statement| matches!(statement, Statement::Declaration(it) if it.qualifier(".shared").is_some());
    let mut layout = SharedLayout::default();
    if ptx::statements(&module.tree).any(is_shared) {
        layout.code = link_with(module, kernel, launch, &layout)?
            .0
            .instructions
            .into_iter()
            .map(|it| it.text)
            .collect();
        layout.dynamic = link_with(module, kernel, launch, &layout)?
            .0
            .shared_bytes
            .next_multiple_of(DYNAMIC_ALIGNMENT);
    }
    let (mut program, spaces) = link_with(module, kernel, launch, &layout)?;
    if launch.dynamic_shared_bytes > 0 {
        program.shared_bytes = program.shared_bytes.next_multiple_of(DYNAMIC_ALIGNMENT);
    }
    Ok((program, spaces))
}

#[derive(Default)]
struct SharedLayout {
    /// The statements of the kernel and its callees, once they are known.
    code: Vec<String>,
    dynamic: u64,
}

impl SharedLayout {
    fn leaves_out(&self, declaration: &Declaration) -> bool {
        let mut words =
            self.code.iter().flat_map(|text| text.split([' ', ',', ';', '[', ']', '+']));
        let is_shared = declaration.qualifier(".shared").is_some() && !self.code.is_empty();
        is_shared && !words.any(|word| declaration.variables.iter().any(|it| it.name.text == word))
    }
}

fn link_with(
    module: &Module,
    kernel: &str,
    launch: Launch,
    layout: &SharedLayout,
) -> Result<(Program, Spaces)> {
    let scope = Scope {
        multiplies_matrices: launch.multiplies_matrices,
        dynamic_shared: layout.dynamic,
        ..Scope::default()
    };
    let mut linker = Linker { module, scope, program: Program::default() };
    linker.scope.blocks.push(HashMap::new());
    let mut declarations = Vec::new();
    for statement in ptx::statements(&module.tree) {
        match statement {
            Statement::Function(function) => {
                if let (Some(name), Some(_)) = (function.name, function.body) {
                    linker.scope.definitions.insert(name.text, function);
                }
            }
            Statement::Declaration(declaration) if layout.leaves_out(&declaration) => {}
            Statement::Declaration(declaration) => declarations.push(declaration),
            Statement::Directive(directive) => {
                check_directive(&directive)?;
                if directive.keyword.text == ".target" {
                    let number = directive.arguments.iter().find_map(sm_number).unwrap_or(u32::MAX);
                    linker.scope.spaces.windows.are_low = number < 60;
                    // PTXPlus counts the reserved bytes among its own.
                    if number >= 90 && !module.is_ptxplus() {
                        linker.scope.shared_bytes = RESERVED_SHARED_BYTES;
                    }
                }
            }
            _ => {}
        }
    }
    linker
        .scope
        .function_address(kernel)
        .with_context(|| format!("there is no kernel `{kernel}`"))?;
    declarations.iter().try_for_each(|it| linker.declare(it, Space::Local))?;
    while let Some(&name) = linker.scope.needed.get(linker.program.functions.len()) {
        linker.function(&linker.scope.definitions[name].clone())?;
        linker.scope.frame_bytes = 0;
    }
    let Linker { mut program, mut scope, .. } = linker;
    program.shared_bytes = scope.shared_bytes;
    scope.spaces.parameters = Memory::single(vec![0; scope.parameter_bytes as usize]);
    Ok((program, scope.spaces))
}

fn sm_number(target: &Token) -> Option<u32> {
    target.text.strip_prefix("sm_")?.trim_end_matches(['a', 'f']).parse().ok()
}

fn check_directive(directive: &Directive) -> Result<()> {
    match directive.keyword.text {
        ".version" | ".target" | ".file" | ".loc" | ".pragma" => Ok(()),
        // This names a part of a bank for readers; statements use the bank.
        ".constptr" => Ok(()),
        ".address_size" if directive.number(0) == Some(64) => Ok(()),
        keyword => bail!("this `{keyword}` is unknown"),
    }
}

struct Linker<'t> {
    module: &'t Module,
    scope: Scope<'t>,
    program: Program,
}

impl Linker<'_> {
    fn declare(&mut self, declaration: &Declaration, parameter_space: Space) -> Result<()> {
        let name = declaration.variables.first().map_or("", |it| it.name.text);
        self.scope
            .declare(declaration, parameter_space)
            .with_context(|| format!("declaring `{name}`"))
    }

    fn function(&mut self, function: &ptx::Function) -> Result<()> {
        self.module.refuse_untranslated(function)?;
        let start = self.program.instructions.len();
        self.scope.blocks.push(HashMap::new());
        self.scope.register_count = 1;
        let space = if function.is_kernel() { Space::Parameter } else { Space::Local };
        let parameters = self.slots(&function.parameters, space)?;
        let results = self.slots(&function.results, space)?;
        self.block(function.body.context("the function has no body")?)?;
        self.scope.blocks.pop();
        let end =
            Instruction { text: "}".to_owned(), offset: 0, guard: None, action: Action::Return };
        self.program.instructions.push(end);
        let Scope { register_count, frame_bytes, .. } = self.scope;
        self.program.functions.push(Function {
            start,
            register_count,
            frame_bytes,
            parameters,
            results,
        });
        Ok(())
    }

    fn slots(&mut self, declarations: &[Declaration], space: Space) -> Result<Vec<Slot>> {
        declarations.iter().try_for_each(|it| self.declare(it, space))?;
        let variables = declarations.iter().flat_map(|it| &it.variables);
        variables.map(|it| self.scope.slot_named(it.name.text)).collect()
    }

    fn block(&mut self, block: Block) -> Result<()> {
        self.scope.blocks.push(HashMap::new());
        let statements: Vec<_> = block.statements().collect();
        self.define_labels(&statements)?;
        for statement in &statements {
            match statement {
                Statement::Instruction(instruction) => {
                    let text = &self.module.text[instruction.range()];
                    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
                    let decoded = self.instruction(instruction);
                    let (guard, action) = decoded.with_context(|| format!("in `{text}`"))?;
                    self.program.instructions.push(Instruction {
                        text,
                        offset: instruction.range().start().into(),
                        guard,
                        action,
                    });
                }
                Statement::Declaration(declaration) => self.declare(declaration, Space::Local)?,
                Statement::Block(inner) => self.block(*inner)?,
                Statement::Directive(directive) => check_directive(directive)?,
                Statement::Label(_) | Statement::TargetList(_) | Statement::Prototype(_) => {}
                _ => bail!("a statement in a function is unknown"),
            }
        }
        self.scope.blocks.pop();
        Ok(())
    }

    fn define_labels(&mut self, statements: &[Statement]) -> Result<()> {
        let mut position = self.program.instructions.len();
        for statement in statements {
            if let Statement::Label(name) = statement {
                self.scope.define(name.text, Symbol::Label(position));
            }
            position += instruction_count(statement);
        }
        for statement in statements {
            if let Statement::TargetList(list) = statement
                && list.keyword.text == ".branchtargets"
            {
                let targets = list.targets.iter().map(|it| self.scope.label_named(it.name.text));
                let targets = targets.collect::<Result<_>>()?;
                self.scope.define(list.label.text, Symbol::BranchTargets(targets));
            }
        }
        Ok(())
    }

    fn instruction(&mut self, instruction: &ptx::Instruction) -> Result<(Option<Operand>, Action)> {
        let action = decode(&instruction.mnemonic(), &instruction.operands, &mut self.scope)?;
        let Some(guard) = instruction.guard else { return Ok((None, action)) };
        ensure!(guard.condition.is_none(), "guards on Tesla's flags are unknown");
        let predicate = self.scope.named(guard.predicate.text, Type::Predicate)?;
        let guard =
            if guard.is_negated { Operand::Inverted(Box::new(predicate)) } else { predicate };
        Ok((Some(guard), action))
    }
}

fn instruction_count(statement: &Statement) -> usize {
    match statement {
        Statement::Instruction(_) => 1,
        Statement::Block(block) => block.statements().map(|it| instruction_count(&it)).sum(),
        _ => 0,
    }
}
