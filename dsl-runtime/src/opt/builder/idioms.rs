//! Short sequences that several passes build, as methods of the [`Builder`].

use super::Builder;
use crate::ir::Operator::*;
use crate::ir::*;

impl Builder {
    /// `if condition { arm(true) } else { arm(false) }`. An arm may change the origin for itself.
    pub fn either(&mut self, condition: Value, mut arm: impl FnMut(&mut Self, bool) -> Values) -> Values {
        let origin = self.origin;
        if let Some(truth) = self.ranges[condition].single() {
            let values = arm(self, truth != 0);
            self.origin = origin;
            return values;
        }
        let open = self.open(Operation::Conditional(None), &[condition]);
        for truth in [true, false] {
            self.origin = origin;
            self.enter(&open);
            let values = arm(self, truth);
            self.leave(&values);
        }
        self.close(open)
    }

    /// `if condition { then() } else { otherwise }`.
    pub fn guarded(
        &mut self,
        condition: Value,
        otherwise: &[Value],
        then: impl FnOnce(&mut Self) -> Values,
    ) -> Values {
        let mut then = Some(then);
        self.either(condition, |b, truth| {
            then.take_if(|_| truth).map_or_else(|| otherwise.into(), |then| then(b))
        })
    }

    /// Adds a remark for the user at the current source location.
    pub fn remark(&mut self, text: impl Into<String>) {
        self.graph.declarations.remark(self.origin.location, text);
    }

    /// `major * workgroup size + local_id`, along one axis.
    pub fn scaled_by_group(&mut self, major: Value, axis: Axis) -> Value {
        let size = self.graph.declarations.workgroup_size()[axis as usize];
        let (major, minor) =
            (self.op_constant(Mul, major, size.into()), self.input(Input::LocalId(axis), Scalar::U32.into()));
        self.op(Add, &[major, minor])
    }

    /// How many whole elements of the dynamic LDS array fit in the bytes that the launch gives.
    pub fn dynamic_lds_length(&mut self) -> Value {
        let bytes = self.input(Input::DynamicLdsBytes, Scalar::U32.into());
        self.op_constant(Div, bytes, self.graph.declarations.dynamic_lds_stride())
    }

    /// The work-item's number in its group, x counting fastest.
    pub fn number_in_group(&mut self) -> Value {
        let zero = self.u32(0);
        Axis::ALL.into_iter().rev().fold(zero, |major, axis| self.scaled_by_group(major, axis))
    }

    /// The wave's number in its group. Later calls return the same value, so the first must be made in the kernel's
    /// outermost region.
    pub fn wave_id(&mut self, wave_size: u32) -> Value {
        let id = self.wave_id.unwrap_or_else(|| {
            let number = self.number_in_group();
            let first = self.operation(Operation::Wave(WaveOp::First), &[number], &[Scalar::U32.into()]);
            self.op_constant(Div, first[0], wave_size.into())
        });
        *self.wave_id.insert(id)
    }

    pub fn tile(&mut self, operation: TileOp, operands: &[Value], result: Option<Type>) -> Values {
        self.operation(Operation::Tile(operation.into()), operands, result.as_slice())
    }

    pub fn descriptor(&mut self, address: Value) -> Values {
        self.operation(Operation::BufferDescriptor, &[address], &[const { Type::Scalar(Scalar::U32) }; 4])
    }

    /// Zero as a scalar, or as a tile.
    pub fn zero(&mut self, ty: &Type) -> Value {
        let zero = self.constant(ty.scalar(), 0);
        match ty {
            Type::Array(array) => self.zero(&array.0),
            Type::Tile(_) => self.tile(TileOp::Broadcast, &[zero], Some(ty.clone()))[0],
            _ => zero,
        }
    }

    /// As `select`, but also for tiles.
    pub fn choose(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        match (self.graph.values[yes].ty.clone(), self.ranges[condition].single()) {
            (Type::Tile(_), Some(truth)) => {
                if truth != 0 {
                    yes
                } else {
                    no
                }
            }
            (ty @ Type::Tile(_), None) => {
                self.operation(Operation::Assign(Select), &[condition, yes, no], &[ty])[0]
            }
            _ => self.select(condition, yes, no),
        }
    }
}
