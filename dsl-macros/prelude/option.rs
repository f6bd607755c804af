//! `Option` and `Result`.
//!
//! The prelude is written in the kernels' language, in which `_` may stand for any type of a signature and a generic
//! function needs no bounds. Its functions mean what those of Rust's library do.

#[derive(PartialEq, PartialOrd, Default)]
pub enum Option<T> {
    #[default]
    None,
    Some(T),
}

impl<T> Option<T> {
    fn is_some(&self) -> bool { if let Some(_) = self { true } else { false } }
    fn is_none(&self) -> bool { !self.is_some() }
    fn is_some_and(self, test: _) -> bool { self.map_or(false, test) }
    fn is_none_or(self, test: _) -> bool { self.map_or(true, test) }
    fn expect(self, message: _) -> T { match self { Some(x) => x, None => trap(message) } }
    fn unwrap(self) -> T { self.expect("called `unwrap` on `None`") }
    fn unwrap_or(self, default: T) -> T { match self { Some(x) => x, None => default } }
    fn unwrap_or_else(self, default: _) -> T { match self { Some(x) => x, None => default() } }
    fn unwrap_or_default(self) -> T { match self { Some(x) => x, None => default_value::<T>() } }
    fn map(self, f: _) -> Option<_> { match self { Some(x) => Some(f(x)), None => None } }
    fn map_or<U>(self, default: U, f: _) -> U { match self { Some(x) => f(x), None => default } }
    fn map_or_else(self, default: _, f: _) -> _ { match self { Some(x) => f(x), None => default() } }
    fn and<U>(self, other: Option<U>) -> Option<U> { if self.is_some() { other } else { None } }
    fn and_then(self, f: _) -> Option<_> { match self { Some(x) => f(x), None => None } }
    fn filter(self, test: _) -> Self { match self { Some(x) if test(&x) => Some(x), _ => None } }
    fn or(self, other: Self) -> Self { if self.is_some() { self } else { other } }
    fn or_else(self, other: _) -> Self { if self.is_some() { self } else { other() } }
    fn xor(self, other: Self) -> Self { if self.is_some() == other.is_some() { None } else { self.or(other) } }
    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> { Some((self?, other?)) }
    fn ok_or<E>(self, error: E) -> Result<T, E> { match self { Some(x) => Ok(x), None => Err(error) } }
    fn as_ref(&self) -> Option<&T> { match self { Some(x) => Some(x), None => None } }
    fn as_mut(&mut self) -> Option<&mut T> { match self { Some(x) => Some(x), None => None } }
    fn copied(self) -> Option<_> { match self { Some(x) => Some(*x), None => None } }
    fn cloned(self) -> Option<_> { match self { Some(x) => Some(cloned(*x)), None => None } }
    fn flatten(self) -> T { self? }
    fn take(&mut self) -> Self { replace(self, None) }
    fn replace(&mut self, value: T) -> Self { replace(self, Some(value)) }
}

#[derive(PartialEq, PartialOrd)]
pub enum Result<T, E> {
    Ok(T),
    Err(E),
}

impl<T, E> Result<T, E> {
    fn is_ok(&self) -> bool { if let Ok(_) = self { true } else { false } }
    fn is_err(&self) -> bool { !self.is_ok() }
    fn ok(self) -> Option<T> { match self { Ok(x) => Some(x), Err(_) => None } }
    fn err(self) -> Option<E> { match self { Ok(_) => None, Err(error) => Some(error) } }
    fn expect(self, message: _) -> T { self.ok().expect(message) }
    fn unwrap(self) -> T { self.expect("called `unwrap` on `Err`") }
    fn unwrap_or(self, default: T) -> T { self.ok().unwrap_or(default) }
    fn unwrap_or_default(self) -> T { self.ok().unwrap_or_default() }
    fn unwrap_or_else(self, f: _) -> T { match self { Ok(x) => x, Err(error) => f(error) } }
    fn map(self, f: _) -> Result<_, E> { match self { Ok(x) => Ok(f(x)), Err(error) => Err(error) } }
    fn map_or<U>(self, default: U, f: _) -> U { self.ok().map_or(default, f) }
    fn map_or_else(self, default: _, f: _) -> _ { match self { Ok(x) => f(x), Err(error) => default(error) } }
    fn map_err(self, f: _) -> Result<T, _> { match self { Ok(x) => Ok(x), Err(error) => Err(f(error)) } }
    fn and_then(self, f: _) -> Result<_, E> { match self { Ok(x) => f(x), Err(error) => Err(error) } }
}

/// What `?` returns for an error.
fn converted_error<T, F>(error: _) -> Result<T, F> {
    Err(F::from(error))
}

impl bool {
    fn then(self, f: _) -> Option<_> { if self { Some(f()) } else { None } }
    fn then_some<T>(self, value: T) -> Option<T> { if self { Some(value) } else { None } }
}
