//! Lowers the declaration of LDS: `let mut s = lds::<[f32; 256]>()`, and likewise `lds_tile` and `lds_ring`. The name
//! stands for the memory itself, and not for a value.

use crate::lower::Lowerer;
use crate::lower::place::{Mutability, Place, Root};
use crate::resolve::Namespace;
use crate::syntax::{Generic, name_of, significant, ungroup};
use syn::{Expr, GenericArgument, Ident, PatIdent};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::Shape;

const FUNCTIONS: [&str; 3] = ["lds", "lds_tile", "lds_ring"];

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
