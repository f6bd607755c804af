//! The iterator traits, and how a `for` runs.
//!
//! A loop that asks for `next` until `None` hides its count of trips, so it can be neither unrolled nor pipelined. So an
//! iterator is *driven*: it is given the loop's body, and calls that from a `for` over a range wherever it can. Only the
//! user's own iterators, and adaptors that cannot do better, go by `next`.

pub trait IntoIterator {
    type Item;
    fn into_iter(self) -> _;
}

impl<I: Iterator> IntoIterator for I {
    type Item = I::Item;
    fn into_iter(self) -> I { self }
}

trait Drive {
    fn drive(self, body: _);
}

/// An iterator that knows how many items it has, and can give them in any order.
trait Indexed {
    fn size(&self) -> u32;
    fn at(&mut self, index: u32) -> _;
}

/// One that is indexed, and calls nothing of the user's. So its items can be passed over without being made.
trait Pure {}

impl<I: Pure> Drive for I {
    fn drive(self, body: _) { by_index(self, body) }
}

impl<I: Indexed> Drive for Enumerate<I> {
    fn drive(self, body: _) { by_index(self, body) }
}

impl<I> Drive for Enumerate<I> {
    fn drive(mut self, body: _) {
        for x in self.inner {
            self.count += 1;
            body((as_size(self.count - 1), x));
        }
    }
}

impl<A: Indexed, B: Indexed> Drive for Zip<A, B> {
    fn drive(self, body: _) { by_index(self, body) }
}

impl<A, B> Drive for Zip<A, B> {
    fn drive(mut self, body: _) {
        for a in self.a {
            let Some(b) = self.b.next() else { break };
            body((a, b));
        }
    }
}

impl<I: Indexed> Drive for Rev<I> {
    fn drive(self, body: _) { by_index(self, body) }
}

impl<I: Indexed> Drive for Take<I> {
    fn drive(self, body: _) { by_index(self, body) }
}

impl<I> Drive for Take<I> {
    fn drive(mut self, body: _) {
        if self.left > 0 {
            for x in self.inner {
                body(x);
                self.left -= 1;
                if self.left == 0 {
                    break;
                }
            }
        }
    }
}

impl<I> Drive for Stride<I> {
    fn drive(mut self, body: _) {
        for x in self.inner {
            if self.skipped == 0 {
                self.skipped = self.step;
                body(x);
            }
            self.skipped -= 1;
        }
    }
}

impl<I: Iterator> Drive for I {
    fn drive(mut self, body: _) {
        while let Some(x) = self.next() {
            body(x);
        }
    }
}

fn by_index(mut iterator: _, body: _) {
    for index in 0..iterator.size() {
        body(iterator.at(index));
    }
}

impl<I: Iterator> Iterator for &mut I {
    type Item = I::Item;
    fn next(&mut self) -> Option<_> { (**self).next() }
    fn next_back(&mut self) -> Option<_> { (**self).next_back() }
}

#[built_in] pub trait DoubleEndedIterator {}
#[built_in] pub trait ExactSizeIterator {}

impl<I: Indexed> I {
    fn len(&self) -> _ { as_length(self.size()) }
}

pub fn zip(a: _, b: _) -> _ { a.into_iter().zip(b) }

/// A `#[resumable]` method takes `&mut self` in Rust. It is called on a `&mut` to an iterator that has a name, so that the
/// iterator goes on from there. On any other it can drive the iterator itself.
pub trait Iterator {
    type Item;
    fn next(&mut self) -> Option<Self::Item>;

    fn by_ref(&mut self) -> &mut Self { self }
    fn map(self, f: _) -> _ { Map { inner: self, f } }
    fn copied(self) -> _ { Copied { inner: self } }
    fn cloned(self) -> _ { self.map(|x| cloned(*x)) }
    fn inspect(self, mut f: _) -> _ { self.map(move |x| { f(&x); x }) }
    fn filter_map(self, f: _) -> _ { FilterMap { inner: self, f } }
    fn filter(self, mut test: _) -> _ { self.filter_map(move |x| test(&x).then_some(x)) }
    fn skip_while(self, mut test: _) -> _ {
        let mut skips = true;
        self.filter(move |x| { skips = skips && test(x); !skips })
    }
    fn map_while(self, f: _) -> _ { MapWhile { inner: self, f, is_fused: false, is_done: false } }
    fn take_while(self, mut test: _) -> _ {
        MapWhile { inner: self, f: move |x| test(&x).then_some(x), is_fused: true, is_done: false }
    }
    fn scan(self, mut state: _, mut f: _) -> _ { self.map_while(move |x| f(&mut state, x)) }
    fn enumerate(self) -> _ { Enumerate { inner: self, count: 0 } }
    fn zip(self, other: _) -> _ { Zip { a: self, b: other.into_iter() } }
    fn chain(self, other: _) -> _ { Chain { a: self, b: other.into_iter(), is_past_a: false } }
    fn rev(self) -> _ { Rev { inner: self } }
    fn take(self, count: _) -> _ { Take { inner: self, left: as_index(count) } }
    fn skip(self, count: _) -> _ { Stride { inner: self, skipped: as_index(count), step: 1 } }
    fn step_by(self, step: _) -> _ { Stride { inner: self, skipped: 0, step: piece_size(step) } }
    fn flatten(self) -> _ { Flatten { inner: self } }
    fn flat_map(self, f: _) -> _ { self.map(f).flatten() }

    fn for_each(self, mut f: _) {
        for x in self {
            f(x);
        }
    }
    fn fold<B, F>(self, mut so_far: B, mut f: F) -> B {
        for x in self {
            so_far = f(so_far, x);
        }
        so_far
    }
    fn reduce(self, mut f: _) -> Option<_> {
        let mut so_far = None;
        for x in self {
            so_far = Some(if let Some(earlier) = same_as(so_far, x) { f(earlier, x) } else { x });
        }
        so_far
    }
    /// As in Rust, that of no floats is -0.
    fn sum<S>(self) -> S { self.fold(negated(zeroed::<S>()), |sum, x| sum + x) }
    fn product<P>(self) -> P { self.fold(1u8 as P, |product, x| product * x) }
    fn count(self) -> _ { as_size(self.fold(0u32, |count, _| count + 1)) }
    fn last(self) -> Option<_> { self.fold(None, |_, x| Some(x)) }
    fn max(self) -> Option<_> { self.reduce(|a, b| if b < a { a } else { b }) }
    fn min(self) -> Option<_> { self.reduce(|a, b| if b < a { b } else { a }) }
    fn max_by(self, mut order: _) -> Option<_> { self.reduce(|a, b| if order(&a, &b).is_gt() { a } else { b }) }
    fn min_by(self, mut order: _) -> Option<_> { self.reduce(|a, b| if order(&a, &b).is_gt() { b } else { a }) }
    fn max_by_key(self, mut key: _) -> Option<_> {
        self.map(|x| (key(&x), x)).reduce(|a, b| if b.0 < a.0 { a } else { b }).map(|(_, x)| x)
    }
    fn min_by_key(self, mut key: _) -> Option<_> {
        self.map(|x| (key(&x), x)).reduce(|a, b| if b.0 < a.0 { b } else { a }).map(|(_, x)| x)
    }

    #[resumable]
    fn find_map(self, mut f: _) -> Option<_> {
        for x in self {
            if let Some(y) = f(x) {
                return Some(y);
            }
        }
        None
    }
    #[resumable]
    fn any(self, mut test: _) -> bool {
        for x in self {
            if test(x) {
                return true;
            }
        }
        false
    }
    #[resumable]
    fn all(self, mut test: _) -> bool { !self.any(|x| !test(x)) }
    #[resumable]
    fn find(self, mut test: _) -> Option<_> { self.find_map(|x| test(&x).then_some(x)) }
    #[resumable]
    fn position(self, mut test: _) -> Option<_> { self.enumerate().find_map(|(i, x)| test(x).then_some(i)) }
    #[resumable]
    fn nth(self, n: _) -> Option<_> { self.skip(n).find_map(Some) }
}

/// Gives an `Option` that is still `None` the type of what will be put in it.
fn same_as(option: _, value: _) -> _ {
    if true { option } else { Some(value) }
}
