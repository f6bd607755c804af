//! Ranges as values. A `for` that is written over a range does not come here.

#[derive(PartialEq)]
pub struct Range<T> {
    start: T,
    end: T,
}

impl<T> Range<T> {
    fn contains(&self, x: &T) -> bool { (self.start <= *x) & (*x < self.end) }
    fn is_empty(&self) -> bool { !(self.start < self.end) }
}

impl<T> Iterator for Range<T> {
    type Item = T;
    fn next(&mut self) -> Option<T> {
        (self.start < self.end).then(|| {
            self.start += 1;
            self.start - 1
        })
    }
    fn next_back(&mut self) -> Option<T> {
        (self.start < self.end).then(|| {
            self.end -= 1;
            self.end
        })
    }
}

impl<T> Indexed for Range<T> {
    fn size(&self) -> u32 { distance(self.start, self.end.max(self.start)) }
    fn at(&mut self, index: u32) -> T { self.start + index as T }
}

impl<T> Drive for Range<T> {
    fn drive(self, body: _) {
        for x in self.start..self.end {
            body(x);
        }
    }
}

impl<T> Pure for Range<T> {}

/// `end` is not less than `start`.
fn distance<T>(start: T, end: T) -> u32 { as_count(unsigned(end - start)) }

#[derive(PartialEq)]
pub struct RangeInclusive<T> {
    start: T,
    end: T,
    is_exhausted: bool,
}

impl<T> RangeInclusive<T> {
    fn start(&self) -> &T { &self.start }
    fn end(&self) -> &T { &self.end }
    fn contains(&self, x: &T) -> bool { (self.start <= *x) & (*x <= self.end) & !self.is_exhausted }
    fn is_empty(&self) -> bool { self.is_exhausted | !(self.start <= self.end) }
}

impl<T> Iterator for RangeInclusive<T> {
    type Item = T;
    fn next(&mut self) -> Option<T> {
        (!self.is_empty()).then(|| {
            self.is_exhausted = self.start == self.end;
            let next = self.start + !self.is_exhausted as T;
            replace(&mut self.start, next)
        })
    }
    fn next_back(&mut self) -> Option<T> {
        (!self.is_empty()).then(|| {
            self.is_exhausted = self.start == self.end;
            let next = self.end - !self.is_exhausted as T;
            replace(&mut self.end, next)
        })
    }
}

impl<T> Indexed for RangeInclusive<T> {
    fn size(&self) -> u32 { if self.is_empty() { 0 } else { as_count(distance(self.start, self.end) as u64 + 1) } }
    fn at(&mut self, index: u32) -> T { self.start + index as T }
}

impl<T> Drive for RangeInclusive<T> {
    fn drive(self, body: _) {
        if !self.is_exhausted {
            for x in self.start..=self.end {
                body(x);
            }
        }
    }
}

impl<T> Pure for RangeInclusive<T> {}

pub struct RangeFrom<T> {
    start: T,
}

impl<T> RangeFrom<T> {
    fn contains(&self, x: &T) -> bool { self.start <= *x }
}

impl<T> Iterator for RangeFrom<T> {
    type Item = T;
    fn next(&mut self) -> Option<T> {
        self.start += 1;
        Some(self.start - 1)
    }
}

impl<T> Indexed for RangeFrom<T> {
    fn size(&self) -> u32 { u32::MAX }
    fn at(&mut self, index: u32) -> T { self.start + index as T }
}

impl<T> Drive for RangeFrom<T> {
    fn drive(mut self, body: _) {
        loop {
            body(self.start);
            self.start += 1;
        }
    }
}
