//! Takes a graph whose types have been inferred, and reports each value that its format string cannot show, by the
//! rules of Rust's formatting traits. A tile goes by its elements.

use super::OperandLocations;
use crate::ir::*;

pub fn check_formats(graph: &Graph, locations: &OperandLocations) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    graph.walk(graph.body(), &mut |node, data| {
        let Operation::Print(format) = &data.operation else { return };
        let mut test = |operand: u32, rule: &dyn Fn(&Type) -> Option<String>| {
            let location = locations[node].get(operand as usize).copied().unwrap_or(data.origin.location);
            let mistake = rule(&graph.values[data.operands[operand as usize]].ty);
            errors.extend(mistake.map(|message| Diagnostic::new(location, message)));
        };
        // The macro takes records apart, so it did not yet know this to be one.
        for operand in 0..data.operands.len() as u32 {
            test(operand, &|ty| {
                ty.has_records()
                    .then(|| "the type of this must be known here; write it where it is declared".into())
            });
        }
        for segment in &format.segments {
            let Segment::Value(shown, style) = segment else { continue };
            if let Shown::Operand(operand) = *shown {
                test(operand, &|ty| mismatch(ty, *style));
            }
            for count in [style.width, style.precision] {
                let Some(Count::Given(operand)) = count else { continue };
                test(operand, &|ty| match ty {
                    Type::Scalar(scalar) if scalar.is_integer() => None,
                    Type::Size(_) | Type::Unknown(_) => None,
                    _ => Some(format!("a width or a precision is an integer, but this is `{ty}`")),
                });
            }
        }
    });
    errors
}

fn mismatch(ty: &Type, style: Style) -> Option<String> {
    use Notation::*;
    let element = ty.as_tile().map_or(ty, |tile| &tile.element);
    let suits = match (element, style.notation) {
        (Type::Unknown(_), _) => true,
        _ if style.debug => true,
        (Type::Size(_), notation) => notation != Pointer,
        (Type::Scalar(_), Decimal) | (Type::Pointer { .. }, Pointer) => true,
        (Type::Scalar(scalar), LowerExp | UpperExp) => *scalar != Scalar::Bool,
        (Type::Scalar(scalar), LowerHex | UpperHex | Octal | Binary) => {
            scalar.is_integer() || scalar.is_nibble()
        }
        _ => false,
    };
    (!suits).then(|| style.refusal(ty))
}
