//! Lowers the declaration of LDS: `let mut s = lds::<[f32; 256]>()`, and likewise `lds_dynamic`, `lds_tile` and
//! `lds_ring`. The name stands for the memory itself, and not for a value.

use crate::lower::Lowerer;
use crate::lower::place::{Mutability, Place, Root};
use crate::resolve::Namespace;
use crate::syntax::{Generic, name_of, significant, ungroup};
use syn::{Expr, GenericArgument, Ident, PatIdent};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::Shape;

const FUNCTIONS: [&str; 4] = ["lds", "lds_dynamic", "lds_tile", "lds_ring"];

impl Lowerer<'_> {
    /// The function's name, if the expression is a call that declares LDS.
    pub(in crate::lower) fn lds_function<'a>(&mut self, expr: &'a Expr) -> Option<Generic<'a>> {
        let Expr::Call(call) = ungroup(expr) else { return None };
        let Expr::Path(callee) = ungroup(&call.func) else { return None };
        let [function] = significant(&callee.path)[..] else { return None };
        let is_ours = call.args.is_empty()
            && FUNCTIONS.iter().any(|name| function.ident == name)
            && (callee.path.segments.len() > 1 || self.find_local(&name_of(&function.ident)).is_none())
            && self.program.find(self.frame.scope, &callee.path, Namespace::Values, self.spans).is_none();
        is_ours.then(|| function.into())
    }

    /// `written` is the type in the `let`.
    pub(in crate::lower) fn declare_lds(
        &mut self,
        name: &PatIdent,
        function: Generic,
        written: Option<&syn::Type>,
        call: &Expr,
    ) -> Place {
        let (location, text) = (self.locate(call), name_of(&name.ident));
        let place = match function.name == "lds" {
            true => self.lds_array(text, function, written, location),
            false if function.name == "lds_dynamic" => self.lds_slice(text, function, location),
            false => self.lds_tiles(text, function, location),
        };
        let mutability = if name.mutability.is_some() { Mutability::Mutable } else { Mutability::Immutable };
        place.map_or_else(|_| self.mistaken_place(location), |place| Place { mutability, ..place })
    }

    pub(in crate::lower) fn bind_lds(&mut self, name: &Ident, place: Place) {
        let lds = place.lds();
        let local = self.bind_place(name, place);
        self.events.owners.extend(lds.map(|lds| (lds, local)));
    }

    fn lds_slice(&mut self, name: String, function: Generic, location: Location) -> Result<Place, Value> {
        let &[GenericArgument::Type(written)] = &function.given()[..] else {
            return Err(self.error_at(
                location,
                "`lds_dynamic` takes the type of an element, as in `lds_dynamic::<f32>()`",
            ));
        };
        if let Some(first) = self.graph.declarations.dynamic_lds {
            let first = &self.graph.declarations.lds[first].name;
            let problem =
                format!("a kernel has one dynamic LDS array, and that is `{first}`; take subslices of it");
            return Err(self.error_at(location, problem));
        }
        let lds = self.graph.declarations.lds.next_key();
        let element = self.stored_type(written, Memory::Lds(lds));
        let ty = Type::array(self.settled(element, crate::spans::Extent::of(written))?, Static::Number(0));
        let declarations = &mut self.graph.declarations;
        let lds = declarations.lds.push(LdsData { name, ty, synchronised: false, location });
        declarations.dynamic_lds = Some(lds);
        Ok(Place::new(
            Root::Memory(Memory::Lds(lds)),
            self.slice_type(element),
            Mutability::Mutable,
            location,
        ))
    }

    fn lds_array(
        &mut self,
        name: String,
        function: Generic,
        declared: Option<&syn::Type>,
        location: Location,
    ) -> Result<Place, Value> {
        let written = match (&function.given()[..], declared) {
            (&[GenericArgument::Type(ty)], None) | ([], Some(ty)) => Some(ty),
            _ => None,
        };
        let memory = Memory::Lds(self.graph.declarations.lds.next_key());
        match written.map(|written| (written, self.stored_type(written, memory))) {
            Some((written, ty)) if matches!(self.shape(ty), Shape::Array(..)) || self.is_error(ty) => {
                let data = LdsData {
                    name,
                    ty: self.settled(ty, crate::spans::Extent::of(written))?,
                    synchronised: false,
                    location,
                };
                let memory = Memory::Lds(self.graph.declarations.lds.push(data));
                Ok(Place::new(Root::Memory(memory), ty, Mutability::Mutable, location))
            }
            _ => Err(self.error_at(location, "`lds` takes one array type, as in `lds::<[f32; 256]>()`")),
        }
    }
}
