//! The iterators that are made from others. `iterator.rs` explains the traits.

struct Map<I, F> { inner: I, f: F }

impl<I, F> Iterator for Map<I, F> {
    type Item = F::Output;
    fn next(&mut self) -> Option<_> { Some((self.f)(self.inner.next()?)) }
    fn next_back(&mut self) -> Option<_> { Some((self.f)(self.inner.next_back()?)) }
}

impl<I: Indexed, F> Indexed for Map<I, F> {
    fn size(&self) -> u32 { self.inner.size() }
    fn at(&mut self, index: u32) -> _ { (self.f)(self.inner.at(index)) }
}

impl<I, F> Drive for Map<I, F> {
    fn drive(mut self, body: _) {
        for x in self.inner {
            body((self.f)(x));
        }
    }
}

/// What references refer to.
struct Copied<I> { inner: I }

impl<I> Iterator for Copied<I> {
    type Item = _;
    fn next(&mut self) -> Option<_> { self.inner.next().copied() }
    fn next_back(&mut self) -> Option<_> { self.inner.next_back().copied() }
}

impl<I: Indexed> Indexed for Copied<I> {
    fn size(&self) -> u32 { self.inner.size() }
    fn at(&mut self, index: u32) -> _ { *self.inner.at(index) }
}

impl<I> Drive for Copied<I> {
    fn drive(self, body: _) {
        for x in self.inner {
            body(*x);
        }
    }
}

impl<I: Pure> Pure for Copied<I> {}

/// The values in the `Some`s that a function gives.
struct FilterMap<I, F> { inner: I, f: F }

impl<I, F> Iterator for FilterMap<I, F> {
    type Item = _;
    fn next(&mut self) -> Option<_> {
        loop {
            if let Some(y) = (self.f)(self.inner.next()?) {
                return Some(y);
            }
        }
    }
    fn next_back(&mut self) -> Option<_> {
        loop {
            if let Some(y) = (self.f)(self.inner.next_back()?) {
                return Some(y);
            }
        }
    }
}

impl<I, F> Drive for FilterMap<I, F> {
    fn drive(mut self, body: _) {
        for x in self.inner {
            if let Some(y) = (self.f)(x) {
                body(y);
            }
        }
    }
}

/// The same, until it gives `None`. As in Rust, only `take_while` is *fused*: the others go on if they are asked again.
struct MapWhile<I, F> { inner: I, f: F, is_fused: bool, is_done: bool }

impl<I, F> Iterator for MapWhile<I, F> {
    type Item = _;
    fn next(&mut self) -> Option<_> {
        let next = if self.is_done { None } else { (self.f)(self.inner.next()?) };
        self.is_done = self.is_fused & next.is_none();
        next
    }
}

impl<I, F> Drive for MapWhile<I, F> {
    fn drive(mut self, body: _) {
        if !self.is_done {
            for x in self.inner {
                let Some(y) = (self.f)(x) else { break };
                body(y);
            }
        }
    }
}

struct Enumerate<I> { inner: I, count: u32 }

impl<I> Iterator for Enumerate<I> {
    type Item = (_, I::Item);
    fn next(&mut self) -> Option<_> {
        let x = self.inner.next()?;
        self.count += 1;
        Some((as_size(self.count - 1), x))
    }
    fn next_back(&mut self) -> Option<_> {
        let x = self.inner.next_back()?;
        Some((as_size(self.count + self.inner.size()), x))
    }
}

impl<I: Indexed> Indexed for Enumerate<I> {
    fn size(&self) -> u32 { self.inner.size() }
    fn at(&mut self, index: u32) -> _ { (as_size(self.count + index), self.inner.at(index)) }
}

impl<I: Pure> Pure for Enumerate<I> {}

struct Zip<A, B> { a: A, b: B }

impl<A, B> Iterator for Zip<A, B> {
    type Item = (A::Item, B::Item);
    fn next(&mut self) -> Option<_> { Some((self.a.next()?, self.b.next()?)) }
    fn next_back(&mut self) -> Option<_> {
        while self.a.size() > self.b.size() {
            self.a.next_back();
        }
        while self.b.size() > self.a.size() {
            self.b.next_back();
        }
        Some((self.a.next_back()?, self.b.next_back()?))
    }
}

impl<A: Indexed, B: Indexed> Indexed for Zip<A, B> {
    fn size(&self) -> u32 { self.a.size().min(self.b.size()) }
    fn at(&mut self, index: u32) -> _ { (self.a.at(index), self.b.at(index)) }
}

impl<A: Pure, B: Pure> Pure for Zip<A, B> {}

struct Rev<I> { inner: I }

impl<I> Iterator for Rev<I> {
    type Item = I::Item;
    fn next(&mut self) -> Option<_> { self.inner.next_back() }
    fn next_back(&mut self) -> Option<_> { self.inner.next() }
}

impl<I: Indexed> Indexed for Rev<I> {
    fn size(&self) -> u32 { self.inner.size() }
    fn at(&mut self, index: u32) -> _ { self.inner.at(self.inner.size() - 1 - index) }
}

impl<I: Pure> Pure for Rev<I> {}

struct Take<I> { inner: I, left: u32 }

impl<I> Iterator for Take<I> {
    type Item = I::Item;
    fn next(&mut self) -> Option<_> {
        self.left = self.left.checked_sub(1)?;
        self.inner.next()
    }
    fn next_back(&mut self) -> Option<_> {
        while self.inner.size() > self.left {
            self.inner.next_back();
        }
        self.inner.next_back()
    }
}

impl<I: Indexed> Indexed for Take<I> {
    fn size(&self) -> u32 { self.inner.size().min(self.left) }
    fn at(&mut self, index: u32) -> _ { self.inner.at(index) }
}

impl<I: Pure> Pure for Take<I> {}

/// Every `step`th item, after `skipped` are left out.
struct Stride<I> { inner: I, skipped: u32, step: u32 }

impl<I> Iterator for Stride<I> {
    type Item = I::Item;
    fn next(&mut self) -> Option<_> {
        for _ in 0..replace(&mut self.skipped, self.step - 1) {
            self.inner.next()?;
        }
        self.inner.next()
    }
    fn next_back(&mut self) -> Option<_> {
        let last = self.size().checked_sub(1)?;
        while self.inner.size() > self.skipped + last * self.step + 1 {
            self.inner.next_back();
        }
        self.inner.next_back()
    }
}

impl<I: Indexed> Indexed for Stride<I> {
    fn size(&self) -> u32 { self.inner.size().saturating_sub(self.skipped).div_ceil(self.step) }
    fn at(&mut self, index: u32) -> _ { self.inner.at(self.skipped + index * self.step) }
}

impl<I: Pure> Pure for Stride<I> {}

/// Once `a` has given `None`, it is not asked again.
struct Chain<A, B> { a: A, b: B, is_past_a: bool }

impl<A, B> Iterator for Chain<A, B> {
    type Item = A::Item;
    fn next(&mut self) -> Option<_> {
        let next = if self.is_past_a { None } else { self.a.next() };
        self.is_past_a = next.is_none();
        next.or_else(|| self.b.next())
    }
    fn next_back(&mut self) -> Option<_> { self.b.next_back().or_else(|| self.a.next_back()) }
}

impl<A: Indexed, B: Indexed> Indexed for Chain<A, B> {
    fn size(&self) -> u32 { self.a.size().saturating_add(self.b.size()) }
    fn at(&mut self, index: u32) -> _ {
        if index < self.a.size() { self.a.at(index) } else { self.b.at(index - self.a.size()) }
    }
}

impl<A, B> Drive for Chain<A, B> {
    fn drive(self, body: _) {
        if !self.is_past_a {
            for x in self.a {
                body(x);
            }
        }
        for x in self.b {
            body(x);
        }
    }
}

impl<A: Pure, B: Pure> Pure for Chain<A, B> {}

/// It has no `next`, since it would have to hold an iterator whose type only its first item shows.
struct Flatten<I> { inner: I }

impl<I> Iterator for Flatten<I> {
    type Item = _;
}

impl<I> Drive for Flatten<I> {
    fn drive(self, body: _) {
        for part in self.inner {
            for x in part {
                body(x);
            }
        }
    }
}
