//! The part of scalarisation that handles printing: takes a `Print`, whose operands' types are known by now, and gives
//! its template for the host, and the `Append`s of its values.
//!
//! All that Rust's `Debug` writes around the numbers is the same in every run, so it becomes the template's text:
//!
//! ```text
//! print "p = {:?}" of P { at: %1 }    %1: [f32; 2]    =>    template "p = P { at: [", word 0, ", ", word 1, "] }"
//!                                                           append %10, %11
//! ```

use super::rewrite::{Outcome, Rewriter};
use crate::ir::*;
use crate::object::printing::{Piece, Template, words_of};

pub fn lower(r: &mut Rewriter, data: &NodeData, format: &Format) -> Outcome {
    let (mut scalars, mut tiles, mut words, mut operands) = (Values::new(), Values::new(), 0, Vec::new());
    for &operand in &data.operands {
        let (ty, parts) = (&r.old.values[operand].ty, r.flatten(&[operand]));
        if items(ty) > MAX_ARRAY {
            let message = format!("`{ty}` is too long to print: the limit is {MAX_ARRAY} elements");
            return Err(Diagnostic::new(data.origin.location, message));
        } else if innermost(ty).as_tile().is_some() {
            operands.push((ty, 1 + tiles.len() as u32));
            tiles.extend(parts);
        } else {
            operands.push((ty, words));
            words += parts.len() as u32 * words_of(ty.scalar());
            scalars.extend(parts);
        }
    }
    let source = &r.builder.graph.declarations.source;
    let line = source.position(data.origin.location).line;
    let place = format!("{}:{}", source.path(line), line.number);
    let mut writer =
        TemplateWriter { operands, pieces: Vec::new(), sealed: 0, style: Style::default(), depth: 0 };
    for segment in &format.segments {
        match segment {
            Segment::Text(text) => writer.text(text),
            Segment::Place => writer.text(&place),
            Segment::Value(shown, style) => {
                writer.style = style.map_counts(|operand| Count::Given(writer.operands[operand as usize].1));
                writer.shown(shown);
            }
        }
    }

    let b = &mut r.builder;
    let templates = &mut b.graph.declarations.templates;
    let template = Template { place, stream: format.stream, pieces: writer.pieces };
    // The copies of an unrolled loop's body share a template.
    let template = templates.iter().rposition(|known| *known == template).unwrap_or_else(|| {
        templates.push(template);
        templates.len() - 1
    }) as u32;
    b.operation(Operation::Append(Entry { template, part: 0 }), &scalars, &[]);
    for (part, &tile) in (1..).zip(&tiles) {
        b.tile(TileOp::Append(Entry { template, part }), &[tile], None);
    }
    if format.stream == Stream::Failure {
        // The trap that follows stops every wave. So the records must have reached the host by then, and with them the
        // other waves' shares of a tile.
        b.operation(Operation::Fence(Ordering::Release, Scope::System), &[], &[]);
        let is_shared =
            |&tile: &Value| b.graph.values[tile].ty.as_tile().is_some_and(|it| it.spread == Spread::Group);
        if tiles.iter().any(is_shared) {
            b.operation(Operation::Barrier, &[], &[]);
        }
    }
    Ok(())
}

/// As [`Type::count`], but an empty array counts too, since it is shown.
fn items(ty: &Type) -> u64 {
    ty.as_array().map_or(1, |(element, length)| items(element).saturating_mul(length.into()).max(1))
}

fn innermost(ty: &Type) -> &Type {
    ty.as_array().map_or(ty, |(element, _)| innermost(element))
}

struct TemplateWriter<'a> {
    /// Each operand's type, with its first word in the payload or, if it holds tiles, its first part.
    operands: Vec<(&'a Type, u32)>,
    pieces: Vec<Piece>,
    /// How many pieces can take no more text, because an `OnlyIf` counts them.
    sealed: usize,
    style: Style,
    /// How many brackets are open, which `{:#?}` indents by.
    depth: usize,
}

impl TemplateWriter<'_> {
    fn text(&mut self, text: &str) {
        match self.pieces[self.sealed..].last_mut() {
            Some(Piece::Text(last)) => *last += text,
            _ => self.pieces.push(Piece::Text(text.into())),
        }
    }

    fn shown(&mut self, shown: &Shown) {
        match shown {
            &Shown::Operand(index) => {
                let (ty, mut next) = self.operands[index as usize];
                self.operand(ty, &mut next);
            }
            Shown::Str(text) if self.style.debug => self.text(&format!("{text:?}")),
            Shown::Str(text) => self.pieces.push(Piece::Str(text.clone(), self.style)),
            Shown::List(items) => self.list(["[", "]"], items.len(), |writer, i| writer.shown(&items[i])),
            // Rust pads `()` as it does a string.
            Shown::Tuple(name, fields) if fields.is_empty() && name.is_empty() => {
                self.pieces.push(Piece::Str("()".into(), self.style))
            }
            Shown::Tuple(name, fields) if fields.is_empty() => self.text(name),
            Shown::Tuple(name, fields) => {
                let needs_comma = name.is_empty() && fields.len() == 1 && !self.style.alternate;
                self.text(name);
                self.list(["(", if needs_comma { ",)" } else { ")" }], fields.len(), |writer, i| {
                    writer.shown(&fields[i])
                });
            }
            Shown::Struct(name, fields) if fields.is_empty() => self.text(name),
            Shown::Struct(name, fields) => {
                self.text(name);
                let braces = if self.style.alternate { [" {", "}"] } else { [" { ", " }"] };
                self.list(braces, fields.len(), |writer, i| {
                    writer.text(&format!("{}: ", fields[i].0));
                    writer.shown(&fields[i].1);
                });
            }
            Shown::Enum(operand, variants) => {
                for (tag, variant) in (0..).zip(variants) {
                    let start = self.pieces.len();
                    self.sealed = start;
                    self.shown(variant);
                    let (word, pieces) =
                        (self.operands[*operand as usize].1, (self.pieces.len() - start) as u32);
                    self.pieces.insert(start, Piece::OnlyIf { word, tag, pieces });
                    self.sealed = self.pieces.len();
                }
            }
        }
    }

    /// `next` is the word or the part at which the value starts, and is moved past it.
    fn operand(&mut self, ty: &Type, next: &mut u32) {
        if let Some((element, length)) = ty.as_array() {
            return self.list(["[", "]"], length as usize, |writer, _| writer.operand(element, next));
        }
        let notation = if let Type::Pointer { .. } = ty { Notation::Pointer } else { self.style.notation };
        let (style, scalar) = (Style { notation, ..self.style }, ty.scalar());
        self.pieces.push(match ty.as_tile() {
            Some(tile) => Piece::Tile {
                part: *next,
                ty: scalar,
                size: tile.size(),
                per_wave: tile.spread == Spread::Wave,
                style,
            },
            None => Piece::Number { word: *next, ty: scalar, style },
        });
        *next += if ty.as_tile().is_some() { 1 } else { words_of(scalar) };
    }

    /// Items between brackets: on one line, or under `{:#?}` each on its own.
    fn list(&mut self, [open, close]: [&str; 2], length: usize, mut item: impl FnMut(&mut Self, usize)) {
        let new_line = |depth: usize| format!("\n{}", "    ".repeat(depth));
        self.text(open);
        self.depth += 1;
        for index in 0..length {
            if index > 0 {
                self.text(if self.style.alternate { "," } else { ", " });
            }
            if self.style.alternate {
                self.text(&new_line(self.depth));
            }
            item(self, index);
        }
        self.depth -= 1;
        if self.style.alternate && length > 0 {
            self.text(&format!(",{}", new_line(self.depth)));
        }
        self.text(close);
    }
}
