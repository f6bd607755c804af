//! Desugars surface operations: replaces each by operators that give exactly its result, and that trap where Rust
//! panics. It also makes implicit broadcasts of tiles explicit.
//!
//! ```text
//! x.ilog2()   =>   assert x > 0;  31 - x.leading_zeros()
//! ```
//!
//! Works in place on a graph whose reachable values all have types.

use super::literal::float_bits;
use crate::ir::Comparison::{Eq, Gt, Le, Lt};
use crate::ir::*;
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

/// `decided` are the type constraints that hold whatever the parameters are. They are removed.
pub fn replace_surface(graph: &mut Graph, decided: &EntitySet<Node>) {
    let mut pending = vec![graph.body()];
    // The conversions that turn out to change nothing. A region is visited after those that it can see into.
    let mut same: FxHashMap<Value, Value> = FxHashMap::default();
    let rename = |values: &mut Values, same: &FxHashMap<Value, Value>| {
        for value in values.iter_mut().filter(|_| !same.is_empty()) {
            *value = same.get(value).copied().unwrap_or(*value);
        }
    };
    while let Some(region) = pending.pop() {
        let old = std::mem::take(&mut graph.regions[region].nodes);
        let mut nodes = Vec::with_capacity(old.len());
        for node in old {
            rename(&mut graph.nodes[node].operands, &same);
            let data = &graph.nodes[node];
            pending.extend(&data.regions);
            let gives_tile =
                data.results.first().is_some_and(|&result| graph.values[result].ty.as_tile().is_some());
            match data.operation {
                Operation::Surface(_) if decided.contains(node) => continue,
                Operation::Surface(_) if data.results.is_empty() => {}
                Operation::Surface(Surface::Index | Surface::Count | Surface::Origin | Surface::Size)
                    if graph.values[data.operands[0]].ty == graph.values[data.results[0]].ty
                        && !graph.declarations.constants.contains(node) =>
                {
                    same.insert(data.results[0], data.operands[0]);
                    continue;
                }
                Operation::Surface(Surface::Splat | Surface::Broadcast) => {
                    graph.nodes[node].operation = Operation::Tile(Box::new(TileOp::Broadcast));
                }
                Operation::Surface(_) => rewrite(graph, node, &mut nodes),
                Operation::Assign(Operator::Reinterpret) if gives_tile => {
                    let keeps_width =
                        graph.scalar(data.operands[0]).bits() == graph.scalar(data.results[0]).bits();
                    graph.nodes[node].operation = if keeps_width {
                        Operation::Assign(Operator::Bitcast)
                    } else {
                        Operation::Tile(TileOp::Repack.into())
                    };
                }
                Operation::Assign(operator) if gives_tile && operator != Operator::Extract => {
                    rewrite(graph, node, &mut nodes)
                }
                Operation::Tile(_) if data.operation.apply().is_some() => {
                    stretch_operands(graph, node, &mut nodes)
                }
                _ => {}
            }
            nodes.push(node);
        }
        graph.regions[region].nodes = nodes;
        rename(&mut graph.regions[region].exit.values, &same);
    }
}

/// Turns the node into an `Assign` whose tile operands all have one shape. The nodes that it needs first are
/// appended to `nodes`.
fn rewrite(graph: &mut Graph, node: Node, nodes: &mut Vec<Node>) {
    let NodeData { operation, operands, results, origin, .. } = graph.nodes[node].clone();
    let (scalar, result) = (graph.scalar(operands[0]), graph.scalar(results[0]));
    let frame = graph.values[results[0]].ty.as_tile().cloned();
    let mut composer = Composer { graph, nodes, origin, scalar, frame };
    let mut operands: Values = operands.into_iter().map(|operand| composer.stretched(operand)).collect();
    if let Operation::Surface(surface) = operation {
        let operator;
        (operator, operands) = composer.compose(surface, &operands, result);
        if composer.frame.is_some() && !composer.any_tile(&operands) {
            operands[0] = composer.broadcast(operands[0]);
        }
        graph.nodes[node].operation = Operation::Assign(operator);
    }
    graph.nodes[node].operands = operands;
}

/// Gives one shape to the tiles to which a function is applied.
fn stretch_operands(graph: &mut Graph, node: Node, nodes: &mut Vec<Node>) {
    let NodeData { operands, origin, .. } = graph.nodes[node].clone();
    let tiles = operands.iter().filter_map(|&operand| graph.values[operand].ty.as_tile().cloned());
    let frame = tiles.reduce(|mut all, tile| {
        let short = all.shape.iter_mut().zip(tile.shape).filter(|(side, _)| **side == Static::Number(1));
        short.for_each(|(side, other)| *side = other);
        all
    });
    let mut composer = Composer { scalar: graph.scalar(operands[0]), graph, nodes, origin, frame };
    let operands = operands.into_iter().map(|operand| composer.stretched(operand)).collect();
    graph.nodes[node].operands = operands;
}

/// Appends to `nodes` the operations that say whether all of a mask is true. A `bool` is returned as it is.
pub fn all_of_mask(graph: &mut Graph, nodes: &mut Vec<Node>, origin: Origin, mask: Value) -> Value {
    let frame = graph.values[mask].ty.as_tile().cloned();
    Composer { graph, nodes, origin, scalar: Scalar::Bool, frame }.all(mask)
}

struct Composer<'a> {
    graph: &'a mut Graph,
    nodes: &'a mut Vec<Node>,
    origin: Origin,
    /// The type of the receiver, or of its elements.
    scalar: Scalar,
    /// The result's type, if that is a tile.
    frame: Option<TileType>,
}

impl Composer<'_> {
    fn constant(&mut self, scalar: Scalar, number: i32) -> Value {
        let bits =
            if scalar.is_float() { float_bits(scalar, number.into()) } else { number as u64 & scalar.mask() };
        self.graph.add_value(scalar.into(), Definition::Constant(bits), self.origin.location)
    }

    fn number(&mut self, number: i32) -> Value {
        self.constant(self.scalar, number)
    }

    fn emit(&mut self, operation: Operation, operands: &[Value], ty: Type) -> Value {
        let node = self.graph.add_node(operation, operands, self.origin);
        self.nodes.push(node);
        self.graph.add_result(node, ty)
    }

    fn any_tile(&self, values: &[Value]) -> bool {
        values.iter().any(|&value| self.graph.values[value].ty.as_tile().is_some())
    }

    /// The type of a tile with the result's shape and spread, and that element.
    fn framed(&self, element: Scalar) -> Type {
        let frame = self.frame.as_ref().expect("an operation on tiles gives a tile");
        Type::tile(element, frame.shape.clone(), frame.spread)
    }

    fn broadcast(&mut self, value: Value) -> Value {
        self.emit(
            Operation::Tile(Box::new(TileOp::Broadcast)),
            &[value],
            self.framed(self.graph.scalar(value)),
        )
    }

    /// The value, broadcast if it is a tile with a side of 1 where the result's is longer.
    fn stretched(&mut self, value: Value) -> Value {
        let is_short =
            self.graph.values[value].ty.as_tile().zip(self.frame.as_ref()).is_some_and(|(tile, frame)| {
                tile.shape
                    .iter()
                    .zip(&frame.shape)
                    .any(|(side, full)| *side == Static::Number(1) && side != full)
            });
        if is_short { self.broadcast(value) } else { value }
    }

    fn typed(&mut self, scalar: Scalar, operator: Operator, operands: &[Value]) -> Value {
        let ty = if self.any_tile(operands) { self.framed(scalar) } else { scalar.into() };
        self.emit(Operation::Assign(operator), operands, ty)
    }

    /// Reduces a mask to one `bool` that says whether all of it is true. A `bool` is returned as it is.
    fn all(&mut self, mask: Value) -> Value {
        let Some(TileType { mut shape, spread, .. }) = self.graph.values[mask].ty.as_tile().cloned() else {
            return mask;
        };
        let mut least = self.typed(Scalar::U32, Operator::Cast, &[mask]);
        for along in Dim::BOTH {
            shape[along as usize] = Static::Number(1);
            let reduce = Operation::Tile(Box::new(TileOp::Reduce(Reduction::Min, along)));
            least = self.emit(reduce, &[least], Type::tile(Scalar::U32, shape.clone(), spread));
        }
        let least = self.emit(Operation::Tile(Box::new(TileOp::Item)), &[least], Scalar::U32.into());
        let zero = self.constant(Scalar::U32, 0);
        self.compare(least, Gt, zero)
    }

    fn op(&mut self, operator: Operator, operands: &[Value]) -> Value {
        self.typed(self.scalar, operator, operands)
    }

    fn compare(&mut self, a: Value, comparison: Comparison, b: Value) -> Value {
        self.typed(Scalar::Bool, Operator::Compare(comparison), &[a, b])
    }

    fn test(&mut self, value: Value, comparison: Comparison, number: i32) -> Value {
        let number = self.number(number);
        self.compare(value, comparison, number)
    }

    fn assert(&mut self, condition: Value, message: &str) {
        let condition = self.all(condition);
        let text = self.graph.declarations.texts.push(message.into());
        self.nodes.push(self.graph.add_node(Operation::Assert(text), &[condition], self.origin));
    }

    /// Exponentiation by squaring.
    fn power(&mut self, base: Value, exponent: u8) -> Value {
        match exponent {
            0 => self.number(1),
            1 => base,
            _ => {
                let root = self.power(base, exponent / 2);
                let square = self.op(Operator::Mul, &[root, root]);
                if exponent % 2 == 1 { self.op(Operator::Mul, &[square, base]) } else { square }
            }
        }
    }

    /// Emits all but the last operation of the expansion. It returns that one, for the caller to put in the
    /// original node.
    fn compose(&mut self, surface: Surface, operands: &[Value], result: Scalar) -> (Operator, Values) {
        use Operator::*;
        let last = |operator, operands: &[Value]| (operator, Values::from_slice(operands));
        let scalar = self.scalar;
        let (x, y) = (operands[0], operands[operands.len().min(2) - 1]);
        match surface {
            Surface::SameType
            | Surface::SameElement
            | Surface::SameSize
            | Surface::Record
            | Surface::Field(_)
            | Surface::WithField(_)
            | Surface::Zero
            | Surface::Read(_)
            | Surface::Write(_)
            | Surface::Rows
            | Surface::Fits
            | Surface::Splat
            | Surface::Broadcast => {
                unreachable!("{surface:?} is no operator")
            }
            Surface::Select => last(Select, operands),
            Surface::Negate | Surface::WrappingNeg => last(Neg, operands),
            Surface::WrappingAdd => last(Add, operands),
            Surface::WrappingSub => last(Sub, operands),
            Surface::WrappingMul => last(Mul, operands),
            Surface::WrappingAbs => last(Abs, operands),
            Surface::WrappingShl => last(Shl, operands),
            Surface::WrappingShr => last(Shr, operands),
            Surface::ToBits => last(Bitcast, operands),
            Surface::From if scalar == Scalar::Bool => {
                last(Select, &[x, self.constant(result, 1), self.constant(result, 0)])
            }
            Surface::Origin if scalar.bits() <= 32 => last(Cast, operands),
            Surface::Origin => {
                let [bias, limit] = [i32::MIN, -1].map(|number| {
                    let word = self.constant(Scalar::U32, number);
                    self.typed(Scalar::U64, Cast, &[word])
                });
                let wide = self.typed(Scalar::U64, Cast, &[x]);
                let [biased, limit] = [wide, limit].map(|it| self.typed(Scalar::U64, Add, &[it, bias]));
                let far = self.constant(Scalar::U32, FAR_ORIGIN.cast_signed());
                last(Select, &[self.compare(biased, Le, limit), self.typed(Scalar::U32, Cast, &[x]), far])
            }
            Surface::Index | Surface::Count if scalar.is_unsigned() && scalar.bits() <= 32 => {
                last(Cast, operands)
            }
            Surface::Index | Surface::Count => {
                let (wide, most) = (self.typed(Scalar::U64, Cast, &[x]), self.constant(Scalar::U32, -1));
                let limit = self.typed(Scalar::U64, Cast, &[most]);
                if surface == Surface::Count {
                    let fits = self.compare(wide, Le, limit);
                    self.assert(fits, "a step or a count must fit in a u32");
                    last(Cast, operands)
                } else if scalar.bits() == 64 {
                    last(Cast, &[self.typed(Scalar::U64, Min, &[wide, limit])])
                } else {
                    last(Select, &[self.test(x, Lt, 0), most, self.typed(Scalar::U32, Cast, &[x])])
                }
            }
            Surface::From | Surface::Widen | Surface::Cast | Surface::Size | Surface::Unsigned => {
                last(Cast, operands)
            }
            Surface::Clamp => {
                let (least, most) = (y, operands[2]);
                let ordered = self.compare(least, Le, most);
                self.assert(ordered, "clamp needs min <= max");
                if scalar.is_integer() {
                    return last(Min, &[self.op(Max, &[x, least]), most]);
                }
                // Unlike `min` and `max`, `clamp` keeps a NaN.
                let (below, above) = (self.compare(x, Lt, least), self.compare(x, Gt, most));
                last(Select, &[above, most, self.op(Select, &[below, least, x])])
            }
            Surface::Signum if scalar.is_float() => {
                let one = self.number(1);
                last(Select, &[self.typed(Scalar::Bool, IsNan, &[x]), x, self.op(CopySign, &[one, x])])
            }
            Surface::Signum => {
                let minus_one = self.number(-1);
                last(Min, &[self.op(Max, &[x, minus_one]), self.number(1)])
            }
            Surface::Before => last(Sub, &[x, self.number(1)]),
            Surface::WholeSteps => {
                let wide = if scalar.bits() == 64 { Scalar::U64 } else { Scalar::U32 };
                let distance = self.typed(scalar.unsigned(), Cast, &[x]);
                let [distance, step] = [distance, y].map(|value| self.typed(wide, Cast, &[value]));
                let steps = self.typed(wide, Div, &[distance, step]);
                last(Cast, &[self.typed(wide, Mul, &[steps, step])])
            }
            Surface::Log => last(Div, &[self.op(Ln, &[x]), self.op(Ln, &[y])]),
            Surface::Recip => last(Div, &[self.number(1), x]),
            Surface::Fract => last(Sub, &[x, self.op(Trunc, &[x])]),
            Surface::IsSignPositive => last(Not, &[self.typed(Scalar::Bool, IsSignNegative, &[x])]),
            Surface::Pow(exponent) | Surface::WrappingPow(exponent) | Surface::Powi(exponent) => {
                last(Cast, &[self.power(x, exponent)])
            }
            Surface::DivEuclid if scalar.is_unsigned() => last(Div, operands),
            Surface::RemEuclid if scalar.is_unsigned() => last(Rem, operands),
            Surface::DivEuclid => {
                let (quotient, remainder) = (self.op(Div, operands), self.op(Rem, operands));
                let quotient = if scalar.is_float() { self.op(Trunc, &[quotient]) } else { quotient };
                let (one, upward) = (self.number(1), self.test(y, Lt, 0));
                let (up, down) = (self.op(Add, &[quotient, one]), self.op(Sub, &[quotient, one]));
                last(Select, &[self.test(remainder, Lt, 0), self.op(Select, &[upward, up, down]), quotient])
            }
            Surface::RemEuclid => {
                let (remainder, modulus) = (self.op(Rem, operands), self.op(Abs, &[y]));
                last(Select, &[self.test(remainder, Lt, 0), self.op(Add, &[remainder, modulus]), remainder])
            }
            Surface::CountZeros => last(CountOnes, &[self.op(Not, &[x])]),
            Surface::LeadingOnes => last(LeadingZeros, &[self.op(Not, &[x])]),
            Surface::TrailingOnes => last(TrailingZeros, &[self.op(Not, &[x])]),
            Surface::Ilog2 => {
                let positive = self.test(x, Gt, 0);
                self.assert(positive, "ilog2 needs a positive number");
                let top = self.constant(Scalar::U32, scalar.bits() as i32 - 1);
                last(Sub, &[top, self.typed(Scalar::U32, LeadingZeros, &[x])])
            }
            Surface::UnsignedAbs => last(Cast, &[self.op(Abs, &[x])]),
            Surface::IsPositive => last(Compare(Gt), &[x, self.number(0)]),
            Surface::IsNegative => last(Compare(Lt), &[x, self.number(0)]),
            Surface::IsPowerOfTwo => {
                last(Compare(Eq), &[self.typed(Scalar::U32, CountOnes, &[x]), self.constant(Scalar::U32, 1)])
            }
            Surface::NextPowerOfTwo => {
                let (one, ones) = (self.number(1), self.number(-1));
                let below = self.op(Sub, &[x, one]);
                let zeros = self.typed(Scalar::U32, LeadingZeros, &[below]);
                let mask = self.op(Shr, &[ones, zeros]);
                last(Select, &[self.test(x, Le, 1), one, self.op(Add, &[mask, one])])
            }
            Surface::IsMultipleOf => {
                // Only zero is a multiple of zero.
                let (by_zero, remainder) = (self.test(y, Eq, 0), self.op(Rem, operands));
                last(Compare(Eq), &[self.op(Select, &[by_zero, x, remainder]), self.number(0)])
            }
            Surface::NextMultipleOf => last(Mul, &[self.op(DivCeil, operands), y]),
        }
    }
}
