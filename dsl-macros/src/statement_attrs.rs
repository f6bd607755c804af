//! Gives each statement its own attributes.
//!
//! In `#[cache(..)] y[i] = x[i];` syn attaches the attribute to `y[i]`, as Rust's grammar does. A kernel's
//! annotation covers the whole statement.

use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Expr, Item, Stmt};

/// A match on an expression, with one arm for all that a kernel can annotate.
macro_rules! with_attributes {
    ($expr:expr, $attrs:ident => $found:expr, $otherwise:expr) => {
        with_attributes!($expr, $attrs => $found, $otherwise; Array Assign Binary Block Break Call Cast Closure Const
            Continue Field ForLoop Group If Index Lit Loop Macro Match MethodCall Paren Path Reference Repeat Return Struct
            Try Tuple Unary Unsafe While)
    };
    ($expr:expr, $attrs:ident => $found:expr, $otherwise:expr; $($variant:ident)*) => {
        match $expr {
            $(Expr::$variant($attrs) => $found,)*
            _ => $otherwise,
        }
    };
}

pub fn attributes(expr: &Expr) -> &[Attribute] {
    with_attributes!(expr, inner => &inner.attrs, &[])
}

pub fn attributes_mut(expr: &mut Expr) -> Option<&mut Vec<Attribute>> {
    with_attributes!(expr, inner => Some(&mut inner.attrs), None)
}

pub fn hoist(body: &mut Block) {
    Hoister.visit_block_mut(body);
}

pub fn hoist_item(item: &mut Item) {
    Hoister.visit_item_mut(item);
}

/// Those that [`hoist`] would give the statement.
pub fn leading_attributes(mut expr: &Expr) -> &[Attribute] {
    while attributes(expr).is_empty() {
        expr = match expr {
            Expr::Assign(assign) => &assign.left,
            Expr::Binary(binary) => &binary.left,
            Expr::Cast(cast) => &cast.expr,
            _ => break,
        };
    }
    attributes(expr)
}

struct Hoister;

impl VisitMut for Hoister {
    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        if let Stmt::Expr(whole, _) = statement {
            let mut leftmost = &mut *whole;
            while attributes(leftmost).is_empty() {
                leftmost = match leftmost {
                    Expr::Assign(assign) => &mut assign.left,
                    Expr::Binary(binary) => &mut binary.left,
                    Expr::Cast(cast) => &mut cast.expr,
                    _ => return visit_mut::visit_stmt_mut(self, statement),
                };
            }
            let taken = with_attributes!(leftmost, inner => std::mem::take(&mut inner.attrs), Vec::new());
            with_attributes!(whole, inner => inner.attrs = taken, ());
        }
        visit_mut::visit_stmt_mut(self, statement);
    }
}
