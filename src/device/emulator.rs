//! The emulator as a device.

use super::{Driver, Groups};
use crate::{Compiled, Error, ErrorKind, Target};
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use wavesmith_runtime::object::CodeObject;
use wavesmith_sim::check::{Checker, rule_names};
use wavesmith_sim::emulate::{Config, Launch, Memory, Program};

pub struct Emulator {
    target: Target,
    memory: RwLock<Memory>,
    /// The checker's rules that launches go on past.
    ignored: Vec<&'static str>,
}

fn device_error(error: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Device, error)
}

impl Emulator {
    pub fn new(target: Target) -> Self {
        Emulator { target, memory: RwLock::new(Memory::new()), ignored: Vec::new() }
    }

    pub fn ignoring(target: Target, rules: &[&str]) -> Result<Self, Error> {
        let known = rule_names();
        let find = |&rule: &&str| {
            known.get(rule).copied().ok_or_else(|| {
                Error::usage(format!(
                    "the checker has no rule {rule:?}; a finding names its rule in brackets"
                ))
            })
        };
        Ok(Emulator { ignored: rules.iter().map(find).collect::<Result<_, _>>()?, ..Emulator::new(target) })
    }

    fn memory(&self) -> RwLockReadGuard<'_, Memory> {
        self.memory.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn memory_mut(&self) -> RwLockWriteGuard<'_, Memory> {
        self.memory.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Driver for Emulator {
    fn target(&self) -> Target {
        self.target
    }

    fn allocate(&self, bytes: u64) -> Result<u64, Error> {
        self.memory_mut().allocate(bytes).map_err(device_error)
    }

    fn free(&self, address: u64) {
        self.memory_mut().free(address).expect("each buffer is freed once, by its owner");
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        self.memory().write(address, bytes).map_err(device_error)
    }

    fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        self.memory().read(address, bytes).map_err(device_error)
    }

    /// From the code object's bytes, as a GPU's loader would.
    fn run(&self, compiled: &Compiled, groups: Groups, arguments: &[u8]) -> Result<(), Error> {
        let fault = |error: &dyn std::fmt::Display| Error::new(ErrorKind::Fault, error);
        let object = CodeObject::read(compiled.code_object()).map_err(device_error)?;
        let kernel = object
            .kernel(compiled.symbol())
            .ok_or_else(|| device_error("the code object lacks its kernel"))?;
        let checker = Checker::new(&object, kernel).map_err(device_error)?;
        let checker = self.ignored.iter().copied().fold(checker, Checker::ignoring);
        if let Some(finding) = checker.findings().next() {
            return Err(fault(&finding));
        }
        let (workgroup, dynamic_lds) = (compiled.workgroup(), groups.dynamic_lds());
        let launch = Launch { groups: groups.counts, workgroup, arguments, dynamic_lds };
        let program = Program::new(&object, kernel);
        checker
            .launch(&self.memory(), &program, &launch, &Config::default())
            .map_err(|error| fault(&error))?;
        Ok(())
    }
}
