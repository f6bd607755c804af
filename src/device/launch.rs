//! Checks a launch's arguments against the compiled kernel, and lays them out for it.

use super::{Buffer, Device, Element};
use crate::compiled::inner;
use crate::{Compiled, Error};
use std::sync::{Arc, Mutex, PoisonError};
use wavesmith_runtime::graph::{ArgumentData, ArgumentKind, Setting, Type, max_slice_length};
use wavesmith_runtime::machine::abi::{LENGTH_OFFSET, Layout};

/// How many workgroups to launch: `n`, `(x, y)` or `(x, y, z)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Groups([u32; 3]);

impl From<u32> for Groups {
    fn from(x: u32) -> Self {
        Groups([x, 1, 1])
    }
}

impl From<(u32, u32)> for Groups {
    fn from((x, y): (u32, u32)) -> Self {
        Groups([x, y, 1])
    }
}

impl From<(u32, u32, u32)> for Groups {
    fn from((x, y, z): (u32, u32, u32)) -> Self {
        Groups([x, y, z])
    }
}

/// One argument of a launch.
pub struct Arg<'a> {
    ty: Type,
    /// A scalar's bits, or a buffer's address.
    bits: u64,
    /// For a buffer, its device and length.
    buffer: Option<(&'a Device, usize)>,
}

impl<'a> Arg<'a> {
    /// For a slice or a pointer.
    pub fn buffer<T: Element>(buffer: &'a Buffer<T>) -> Self {
        Arg { ty: T::kernel_type(), bits: buffer.address, buffer: Some((&buffer.device, buffer.len())) }
    }

    /// For a number or a `bool`.
    pub fn scalar<T: Element>(value: T) -> Self {
        let mut bytes = Vec::new();
        value.put(&mut bytes);
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Arg { ty: T::kernel_type(), bits, buffer: None }
    }

    /// Says what is wrong with passing this for that parameter, completing "argument `x` …".
    fn check(&self, device: &Device, declared: &ArgumentData) -> Result<(), String> {
        let (expected, is_buffer) = match &declared.kind {
            ArgumentKind::Matrix { .. } => unreachable!("no signature has one"),
            ArgumentKind::Slice { element, .. } => (element, true),
            ArgumentKind::Value(Type::Pointer { element, .. }) => (&**element, true),
            ArgumentKind::Value(ty) => (ty, false),
        };
        let describe = |ty: &Type, is_buffer| {
            if is_buffer { format!("a buffer of `{ty}`") } else { format!("a `{ty}`") }
        };
        if (expected, is_buffer) != (&self.ty, self.buffer.is_some()) {
            return Err(format!(
                "must be {}, and is {}",
                describe(expected, is_buffer),
                describe(&self.ty, self.buffer.is_some())
            ));
        }
        let broken = |promise: &Option<Setting>, number: i128| {
            promise
                .as_ref()
                .map(|factor| factor.value.known())
                .filter(|&factor| number % i128::from(factor.max(1)) != 0)
        };
        let Some((owner, len)) = self.buffer else {
            let number = self.ty.scalar().integer(self.bits);
            return broken(&declared.multiple_of, number).map_or(Ok(()), |factor| {
                Err(format!("is {number}, and is declared `#[multiple_of({factor})]`"))
            });
        };
        let limit = max_slice_length(expected.bytes());
        if !Arc::ptr_eq(&owner.0, &device.0) {
            Err("is a buffer of another device".into())
        } else if matches!(declared.kind, ArgumentKind::Slice { .. }) && len as u64 > limit.into() {
            Err(format!(
                "has {len} elements, and a slice of `{expected}` at most {limit} (under 4 GiB); a pointer has no limit"
            ))
        } else if let Some(factor) = broken(&declared.multiple_of, len as i128) {
            Err(format!("has {len} elements, and is declared `#[multiple_of({factor})]`"))
        } else if let Some(factor) = broken(&declared.aligned, self.bits.into()) {
            Err(format!("is at {:#x}, and is declared `#[aligned({factor})]`", self.bits))
        } else {
            Ok(())
        }
    }
}

/// Nothing runs unless every argument suits the kernel.
pub fn launch(
    device: &Device,
    compiled: &Compiled,
    Groups(groups): Groups,
    arguments: &[Arg],
) -> Result<(), Error> {
    let (declarations, target) = (&inner(compiled).declarations, compiled.target());
    let refuse = |why: String| Error::usage(format!("cannot launch `{}`: {why}", compiled.symbol()));
    if target != device.target() {
        return Err(refuse(format!("it was compiled for {target}, and the device is a {}", device.target())));
    }
    if arguments.len() != declarations.arguments.len() {
        return Err(refuse(format!(
            "it takes {} arguments, and was given {}",
            declarations.arguments.len(),
            arguments.len()
        )));
    }
    for (count, size) in groups.into_iter().zip(compiled.workgroup()) {
        if count.checked_mul(size).is_none() {
            return Err(refuse(format!(
                "{count} groups of {size} is more work-items along one axis than a `u32` counts"
            )));
        }
    }
    let layout = Layout::of(declarations, target).map_err(|error| refuse(error.message))?;
    let mut bytes = vec![0; layout.arguments.end() as usize];
    for ((declared, &offset), argument) in
        declarations.arguments.values().zip(layout.offsets.values()).zip(arguments)
    {
        argument
            .check(device, declared)
            .map_err(|why| refuse(format!("argument `{}` {why}", declared.name)))?;
        let size = if argument.buffer.is_some() { 8 } else { argument.ty.bytes() as usize };
        bytes[offset as usize..][..size].copy_from_slice(&argument.bits.to_le_bytes()[..size]);
        if let (ArgumentKind::Slice { .. }, Some((_, len))) = (&declared.kind, argument.buffer) {
            bytes[(offset + LENGTH_OFFSET) as usize..][..4].copy_from_slice(&(len as u32).to_le_bytes());
        }
    }
    if groups.contains(&0) { Ok(()) } else { device.0.run(compiled, groups, &bytes) }
}

/// One kernel, compiled for each target that it has been launched on.
#[derive(Default)]
pub struct Cache(Mutex<Vec<Compiled>>);

impl Cache {
    /// With no target yet.
    pub const fn new() -> Self {
        Cache(Mutex::new(Vec::new()))
    }

    /// Compiles the graph for the device, the first time, and launches it.
    pub fn launch(
        &self,
        graph: &[u8],
        device: &Device,
        groups: Groups,
        arguments: &[Arg],
    ) -> Result<(), Error> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let compiled = match known.iter().find(|compiled| compiled.target() == device.target()) {
            Some(compiled) => compiled.clone(),
            None => known.push_mut(crate::kernel::kernel(graph).compile(device.target())?).clone(),
        };
        drop(known);
        launch(device, &compiled, groups, arguments)
    }
}
