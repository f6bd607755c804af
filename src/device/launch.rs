//! Checks a launch's arguments against the compiled kernel, and lays them out for it.

use super::buffer::sealed::Bytes;
use super::loan::Claim;
use super::matrix::Geometry;
use super::{Buffer, Device, Element, Matrix, MatrixElement, Tensor};
use crate::compiled::inner;
use crate::{Compiled, Error};
use std::sync::{Mutex, PoisonError};
use wavesmith_runtime::ir::{ArgumentData, ArgumentKind, Type};
use wavesmith_runtime::object::DataType;
use wavesmith_runtime::object::parameter::{Parameter, check_grid, parameters};

/// How many workgroups to launch: `n`, `(x, y)` or `(x, y, z)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Groups {
    pub(crate) counts: [u32; 3],
    lds_bytes: Option<usize>,
}

impl Groups {
    /// Gives each workgroup that many bytes of LDS beyond the kernel's own, for its
    /// [`lds_dynamic`](crate::lang::lds_dynamic): `Groups::from(n).with_lds_bytes(4 * len)`.
    #[must_use]
    pub fn with_lds_bytes(self, bytes: usize) -> Self {
        Groups { lds_bytes: Some(bytes), ..self }
    }

    /// The bytes of dynamic LDS, once [`check`](Self::check) has passed.
    #[cfg(any(feature = "hip", feature = "sim"))]
    pub(crate) fn dynamic_lds(self) -> u32 {
        self.lds_bytes.unwrap_or(0) as u32
    }

    /// Says why the kernel cannot run on these groups, if it cannot.
    fn check(self, compiled: &Compiled) -> Result<(), String> {
        let (declarations, target) = (&inner(compiled).declarations, compiled.target());
        check_grid(target, self.counts, compiled.workgroup())?;
        let (own, limit) = (compiled.stats().lds_bytes, target.caps().lds_bytes);
        match (self.lds_bytes, declarations.dynamic_lds) {
            (None, Some(lds)) => Err(format!(
                "`{}` is dynamic LDS, so give its size with `Groups::with_lds_bytes`",
                declarations.lds[lds].name
            )),
            (Some(bytes), _) if bytes > (limit - own) as usize => Err(format!(
                "it has {own} bytes of LDS and the launch adds {bytes}, but {target} has {limit}"
            )),
            _ => Ok(()),
        }
    }
}

impl From<u32> for Groups {
    fn from(x: u32) -> Self {
        (x, 1, 1).into()
    }
}

impl From<(u32, u32)> for Groups {
    fn from((x, y): (u32, u32)) -> Self {
        (x, y, 1).into()
    }
}

impl From<(u32, u32, u32)> for Groups {
    fn from((x, y, z): (u32, u32, u32)) -> Self {
        Groups { counts: [x, y, z], lds_bytes: None }
    }
}

/// One argument of a launch.
pub struct Arg<'a> {
    /// A value's type, or that of the elements.
    ty: DataType,
    /// A scalar's bits, or an address.
    bits: u64,
    form: Form<'a>,
    /// The caller lent it with `&`, so no kernel may write it.
    is_shared: bool,
}

enum Form<'a> {
    /// With its bytes.
    Value(Vec<u8>),
    Buffer(&'a Device, usize),
    Matrix(&'a Device, Geometry, &'a Claim),
    /// With its shape and strides.
    Tensor(&'a Device, &'a [u32], &'a [u64]),
    /// `None`, for an optional slice, matrix or tensor of any type.
    Absent,
}

/// A scalar's bits, zero-extended.
pub fn bits<T: Bytes>(value: T) -> i128 {
    let mut bytes = Vec::new();
    value.put(&mut bytes);
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | i128::from(byte))
}

impl<'a> Arg<'a> {
    fn new<T: Bytes>(bits: u64, form: Form<'a>) -> Self {
        Arg { ty: T::kernel_type(), bits, form, is_shared: false }
    }

    /// For a slice or a pointer.
    pub fn buffer<T: Element>(buffer: &'a Buffer<T>) -> Self {
        Arg::new::<T>(buffer.address, Form::Buffer(&buffer.device, buffer.len()))
    }

    /// For a matrix.
    pub fn matrix<T: MatrixElement>(matrix: &'a Matrix<T>) -> Self {
        Arg::new::<T>(matrix.address(), Form::Matrix(matrix.device(), matrix.geometry, &matrix.claim))
    }

    /// For a tensor.
    pub fn tensor<T: MatrixElement, const RANK: usize>(tensor: &'a Tensor<T, RANK>) -> Self {
        let Tensor { storage, shape, strides, .. } = tensor;
        Arg::new::<T>(storage.address, Form::Tensor(&storage.device, shape, strides))
    }

    /// For anything that is passed by value.
    pub fn value<T: Bytes>(value: T) -> Self {
        let mut bytes = Vec::new();
        value.put(&mut bytes);
        Arg::new::<T>(bits(value) as u64, Form::Value(bytes))
    }

    /// For an `Option` of a slice, a matrix or a tensor.
    pub fn optional(argument: Option<Self>) -> Self {
        argument.unwrap_or_else(|| Arg::new::<u8>(0, Form::Absent))
    }

    /// Marks memory that the caller lent with `&`.
    #[must_use]
    pub fn shared(self) -> Self {
        Arg { is_shared: true, ..self }
    }

    fn exercise_claim(&self) -> Result<(), String> {
        let Form::Matrix(_, _, claim) = self.form else { return Ok(()) };
        claim.exercise().map_err(|misuse| misuse.to_string())
    }

    /// Says what is wrong with passing this for that parameter, completing "argument `x` …".
    fn check(
        &self,
        device: &Device,
        declared: &ArgumentData,
        ty: &DataType,
        parameter: &Parameter,
    ) -> Result<(), String> {
        let [value, buffer, matrix] = ["a", "a buffer of", "a matrix of"];
        let tensor = |rank: usize| {
            ["a 2-D tensor of", "a 3-D tensor of", "a 4-D tensor of", "a 5-D tensor of"][rank - 2]
        };
        let expected = match declared.kind {
            ArgumentKind::Tensor { rank, .. } => tensor(rank.into()),
            ArgumentKind::Matrix { .. } => matrix,
            ArgumentKind::Slice { .. } | ArgumentKind::Value(Type::Pointer { .. }) => buffer,
            ArgumentKind::Value(_) => value,
        };
        let (found, owner) = match self.form {
            Form::Absent if declared.optional => return Ok(()),
            Form::Absent => return Err(format!("must be {expected} `{ty:#}`, and is `None`")),
            Form::Value(_) => (value, device),
            Form::Buffer(owner, _) => (buffer, owner),
            Form::Matrix(owner, ..) => (matrix, owner),
            Form::Tensor(owner, shape, _) => (tensor(shape.len()), owner),
        };
        if (expected, ty) != (found, &self.ty) {
            return Err(format!("must be {expected} `{ty}`, and is {found} `{}`", self.ty));
        }
        if owner.0.address_space() != device.0.address_space() {
            return Err(format!("is {found} another device"));
        }
        if parameter.is_mutable() && self.is_shared {
            return Err("is lent with `&`, and this code may write it".into());
        }
        self.exercise_claim()?;
        parameter.check(&self.numbers(parameter))
    }

    /// One for each of the parameter's fields. A pointer has no length, and a tensor's last stride is not passed.
    fn numbers(&self, parameter: &Parameter) -> Vec<u64> {
        let mut numbers = vec![self.bits];
        match self.form {
            Form::Value(_) | Form::Absent => {}
            Form::Buffer(_, len) => numbers.push(len as u64),
            Form::Matrix(_, Geometry { rows, cols, stride, .. }, _) => {
                numbers.extend([rows, cols, stride].map(u64::from));
            }
            Form::Tensor(_, shape, strides) => {
                numbers.extend(shape.iter().map(|&size| u64::from(size)).chain(strides.iter().copied()));
            }
        }
        numbers.resize(parameter.fields.len(), 0);
        numbers
    }

    /// Writes an argument that has passed [`check`](Self::check) into the kernarg segment.
    fn lay_out(&self, declared: &ArgumentData, parameter: &Parameter, kernarg: &mut [u8]) {
        let mut numbers = self.numbers(parameter);
        match &self.form {
            Form::Value(bytes) => {
                return kernarg[parameter.fields[0].offset as usize..][..bytes.len()].copy_from_slice(bytes);
            }
            Form::Absent => {}
            // An empty buffer may be null, and is still `Some`. Any aligned address will do, since it has no element.
            _ if declared.optional && self.bits == 0 => {
                numbers[0] = self.ty.align().max(parameter.promises.aligned.into());
            }
            _ => {}
        }
        parameter.lay_out(&numbers, kernarg);
    }
}

/// Nothing runs unless every argument suits the kernel.
pub fn launch(device: &Device, compiled: &Compiled, groups: Groups, arguments: &[Arg]) -> Result<(), Error> {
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
    groups.check(compiled).map_err(refuse)?;
    let blame = |declared: &ArgumentData, why: String| refuse(format!("argument `{}` {why}", declared.name));
    // Using one matrix may end the loan of another, so all are used once before any is checked.
    for (declared, argument) in declarations.arguments.values().zip(arguments) {
        argument.exercise_claim().map_err(|why| blame(declared, why))?;
    }
    let kernel = &inner(compiled).kernel;
    let parameters = parameters(kernel.arguments.as_slice(), &kernel.source);
    let mut bytes = vec![0; kernel.arguments.end() as usize];
    for ((declared, parameter), argument) in declarations.arguments.values().zip(&parameters).zip(arguments) {
        let ty = declarations.passed_type(&declared.kind);
        argument.check(device, declared, &ty, parameter).map_err(|why| blame(declared, why))?;
        argument.lay_out(declared, parameter, &mut bytes);
    }
    if !groups.counts.contains(&0) {
        device.run(compiled, groups, bytes)?;
        compiled.note_launch();
    }
    Ok(())
}

/// For a safe `launch_with`, which may be handed any kernel's code.
pub fn launch_safely(
    device: &Device,
    compiled: &Compiled,
    groups: Groups,
    arguments: &[Arg],
) -> Result<(), Error> {
    let declarations = &inner(compiled).declarations;
    if declarations.is_unsafe {
        let (symbol, name) = (compiled.symbol(), &declarations.name);
        return Err(Error::usage(format!(
            "cannot launch `{symbol}` as a safe kernel; call `{name}::launch_with`"
        )));
    }
    launch(device, compiled, groups, arguments)
}

/// One kernel, compiled for each target that it has been launched on.
#[derive(Default)]
pub struct Cache(Mutex<Vec<Compiled>>);

impl Cache {
    /// With no target yet.
    pub const fn new() -> Self {
        Cache(Mutex::new(Vec::new()))
    }

    /// Compiles the kernel for the device, the first time, and launches it.
    pub fn launch(
        &self,
        kernel: fn() -> crate::Kernel,
        device: &Device,
        groups: Groups,
        arguments: &[Arg],
    ) -> Result<(), Error> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let compiled = match known.iter().find(|compiled| compiled.target() == device.target()) {
            Some(compiled) => compiled.clone(),
            None => known.push_mut(kernel().compile(device.target())?).clone(),
        };
        drop(known);
        launch(device, &compiled, groups, arguments)
    }
}
