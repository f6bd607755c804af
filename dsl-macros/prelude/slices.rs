//! The methods of slices and arrays. As with an index, what is out of range loads zero or drops its store.

impl<T> [T] {
    fn get(&self, index: _) -> Option<&T> { (as_index(index) < self.len()).then(|| &self[index]) }
    fn get_mut(&mut self, index: _) -> Option<&mut T> { (as_index(index) < self.len()).then_some(&mut self[index]) }
    fn first(&self) -> Option<&T> { self.get(0) }
    fn first_mut(&mut self) -> Option<&mut T> { self.get_mut(0) }
    fn last(&self) -> Option<&T> { self.get(self.len() - 1) }
    fn last_mut(&mut self) -> Option<&mut T> { self.get_mut(self.len() - 1) }
    fn as_slice(&self) -> &[T] { self }
    fn as_mut_slice(&mut self) -> &mut [T] { self }
    fn split_at(&self, middle: _) -> (&[T], &[T]) { (&self[..middle], &self[middle..]) }
    fn split_at_mut(&mut self, middle: _) -> (&mut [T], &mut [T]) { (&mut self[..middle], &mut self[middle..]) }
    fn split_first(&self) -> Option<(&T, &[T])> { (!self.is_empty()).then(|| (&self[0], &self[1..])) }
    fn contains(&self, value: &T) -> bool { self.iter().any(|x| x == value) }

    fn swap(&mut self, a: _, b: _) { (self[a], self[b]) = (self[b], self[a]); }
    fn fill(&mut self, value: T) { self.iter_mut().for_each(|x| *x = cloned(value)) }
    fn copy_from_slice(&mut self, from: &[T]) {
        assert!(self.len() == from.len(), "`copy_from_slice` needs slices of one length");
        self.iter_mut().zip(from).for_each(|(to, from)| *to = *from)
    }
    fn reverse(&mut self) {
        for i in 0..self.len() / 2 {
            self.swap(i, self.len() - 1 - i);
        }
    }

    fn iter(&self) -> _ { items(self.len(), |i| &self[i]) }
    fn iter_mut(&mut self) -> _ { items(self.len(), |i| &mut self[i]) }
    fn windows(&self, size: _) -> _ {
        let size = piece_size(size);
        items(self.len().saturating_sub(size - 1), |i| &self[i..][..size])
    }
    fn chunks(&self, size: _) -> _ {
        let size = piece_size(size);
        items(self.len().div_ceil(size), |i| &self[i * size..][..size])
    }
    fn chunks_mut(&mut self, size: _) -> _ {
        let size = piece_size(size);
        items(self.len().div_ceil(size), |i| &mut self[i * size..][..size])
    }
    fn chunks_exact(&self, size: _) -> _ {
        let size = piece_size(size);
        items(self.len() / size, |i| whole_piece(self, i * size, size))
    }
    fn chunks_exact_mut(&mut self, size: _) -> _ {
        let size = piece_size(size);
        items(self.len() / size, |i| whole_piece(self, i * size, size))
    }
}

fn piece_size(size: _) -> u32 {
    let size = as_index(size);
    assert!(size != 0, "the size of a step, a chunk or a window must not be 0");
    size
}

impl<T, const N: usize> [T; N] {
    fn map(self, mut f: _) -> [_; N] { from_fn(|i| f(self[i])) }
}

impl<T, const N: usize> IntoIterator for [T; N] {
    type Item = T;
    fn into_iter(self) -> _ { items(self.len(), |i| self[i]) }
}

impl<T> IntoIterator for &[T] {
    type Item = &T;
    fn into_iter(self) -> _ { self.iter() }
}

impl<T> IntoIterator for &mut [T] {
    type Item = &mut T;
    fn into_iter(self) -> _ { self.iter_mut() }
}

impl<T, const N: usize> IntoIterator for &[T; N] {
    type Item = &T;
    fn into_iter(self) -> _ { self.iter() }
}

impl<T, const N: usize> IntoIterator for &mut [T; N] {
    type Item = &mut T;
    fn into_iter(self) -> _ { self.iter_mut() }
}

impl<T> IntoIterator for Option<T> {
    type Item = T;
    fn into_iter(self) -> _ { items(self.is_some() as u32, |_| self.unwrap_or(zeroed::<T>())) }
}

pub fn once<T>(value: T) -> _ { items(1, |_| value) }
pub fn repeat<T>(value: T) -> _ { items(u32::MAX, |_| cloned(value)) }
pub fn repeat_n<T>(value: T, count: _) -> _ { items(as_count(count), |_| cloned(value)) }

/// The iterator over what a function without effects gives for each index in a range.
struct Items<F> {
    front: u32,
    back: u32,
    item: F,
}

fn items<F>(count: u32, item: F) -> Items<F> { Items { front: 0, back: count, item } }

impl<F> Iterator for Items<F> {
    type Item = F::Output;
    fn next(&mut self) -> Option<_> {
        (self.front < self.back).then(|| {
            self.front += 1;
            (self.item)(self.front - 1)
        })
    }
    fn next_back(&mut self) -> Option<_> {
        (self.front < self.back).then(|| {
            self.back -= 1;
            (self.item)(self.back)
        })
    }
}

impl<F> Indexed for Items<F> {
    fn size(&self) -> u32 { self.back - self.front }
    fn at(&mut self, index: u32) -> _ { (self.item)(self.front + index) }
}

impl<F> Pure for Items<F> {}
