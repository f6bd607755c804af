//! Notes the type of each expression and variable of the user's, for the host's copy of a function and for editors.

use super::Lowerer;
use super::types::Other;
use crate::syntax::name_of;
use crate::typed::{Named, Site, Ty, Types};
use wavesmith_runtime::ir::{RecordKind, Static};
use wavesmith_runtime::typeck::{Shape, Term, Terms};

/// The types of iterators nest, each holding those before it. Nothing needs to know more of them than this.
const MAX_DEPTH: usize = 12;

impl Lowerer<'_> {
    pub(super) fn observe(&mut self, site: impl FnOnce() -> Option<Site>, ty: Term) {
        if let (Some(observed), None) = (&mut self.observed, self.frame.site) {
            observed.extend(site().map(|site| (site, ty)));
        }
    }

    /// Inference must have finished.
    pub(super) fn observed_types(&mut self) -> Types {
        self.observed.take().into_iter().flatten().map(|(site, ty)| (site, self.spell(ty, 0))).collect()
    }

    fn spell(&mut self, ty: Term, depth: usize) -> Ty {
        let all =
            |this: &mut Self, terms: &[Term]| terms.iter().map(|&term| this.spell(term, depth + 1)).collect();
        let inner = |this: &mut Self, term| Box::new(this.spell(term, depth + 1));
        let own = |name: &str, arguments| {
            Ty::Named(Named { name: name.into(), home: None, arguments, fields: Vec::new() })
        };
        match self.shape(ty) {
            _ if depth > MAX_DEPTH => Ty::Unknown,
            Shape::Unknown(class) => {
                Terms::default_of(class).map_or(Ty::Unknown, |default| self.spell(default, depth))
            }
            Shape::Scalar(scalar) if self.terms().root(ty) == scalar.into() => Ty::Scalar(scalar),
            Shape::Scalar(scalar) => Ty::Size(scalar),
            Shape::Side(Static::Unknown) => Ty::Unknown,
            Shape::Side(number) => Ty::Number(number.to_string()),
            Shape::Array(element, length) => Ty::Array(inner(self, element), inner(self, length)),
            Shape::Pointer { element, mutable } => Ty::Pointer { to: inner(self, element), mutable },
            Shape::Prng => own("Prng", Vec::new()),
            Shape::Tile(element, frame) => {
                let name = if self.terms().describe(ty).starts_with("Wave") { "WaveTile" } else { "Tile" };
                own(name, all(self, &[element, frame.sides[0], frame.sides[1]]))
            }
            Shape::Record(instance) => {
                let (arguments, fields) = (&instance.arguments[..], Vec::from_iter(instance.fields()));
                match (instance.record.kind, self.other(ty)) {
                    (RecordKind::Tuple, _) => Ty::Tuple(all(self, &fields)),
                    (RecordKind::Reference { mutable }, _) => {
                        Ty::Reference { to: inner(self, arguments[0]), mutable }
                    }
                    (RecordKind::Struct(identity) | RecordKind::Enum(identity), _) => {
                        let adt = self.program.adt(identity);
                        let home = self.program.module_id(adt.scope);
                        let fields =
                            if adt.is_enum || home.is_none() { Vec::new() } else { all(self, &fields) };
                        Ty::Named(Named {
                            name: name_of(&adt.name),
                            home,
                            arguments: all(self, arguments),
                            fields,
                        })
                    }
                    (_, Some(Other::Slice)) => Ty::Slice(inner(self, arguments[0])),
                    (_, Some(Other::Closure(_))) => Ty::Callable,
                    (_, Some(Other::Position(_))) => own("Axes", Vec::new()),
                    (_, Some(Other::Strided | Other::LdsTile | Other::LdsRing)) => {
                        let name = &instance.record.name;
                        own(
                            name.split('<').next().unwrap_or(name),
                            all(self, &arguments[..name.matches("{}").count()]),
                        )
                    }
                    _ => Ty::Unknown,
                }
            }
        }
    }
}
