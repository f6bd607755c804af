//! What a kernel's skeleton uses to have rustc confirm which local each name means.

/// The type of one local variable, and of no other.
#[derive(Clone, Copy, Debug)]
pub struct Local<const SERIAL: usize>;

/// Holds of that one local's type.
#[diagnostic::on_unimplemented(
    message = "two variables of this name come from different macro expansions",
    label = "a kernel cannot tell them apart",
    note = "rename one of them"
)]
pub trait Is<const SERIAL: usize> {}

impl<const SERIAL: usize> Is<SERIAL> for Local<SERIAL> {}

/// Compiles only if it is given that local.
pub fn same_local<const SERIAL: usize>(_: impl Is<SERIAL>) {}
