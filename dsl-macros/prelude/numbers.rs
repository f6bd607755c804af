//! The methods of numbers that are made of other operations.

/// These three hold of the number types that they name.
trait Number {}
trait Integer {}
trait Float {}

impl<T: Number> T {
    fn to_le_bytes(self) -> _ { bit_cast::<[u8; size_of::<T>()]>(self) }
    fn to_ne_bytes(self) -> _ { self.to_le_bytes() }
    fn to_be_bytes(self) -> _ { reversed(self.to_le_bytes()) }
    fn from_le_bytes(bytes: [u8; size_of::<T>()]) -> T { bit_cast::<T>(bytes) }
    fn from_ne_bytes(bytes: [u8; size_of::<T>()]) -> T { T::from_le_bytes(bytes) }
    fn from_be_bytes(bytes: [u8; size_of::<T>()]) -> T { T::from_le_bytes(reversed(bytes)) }
}

fn reversed<T, const N: u32>(mut array: [T; N]) -> [T; N] {
    array.reverse();
    array
}

/// By squaring, as Rust's library does it.
fn power(mut base: _, mut exponent: u32) -> _ {
    let mut result = 1u8 as _;
    loop {
        if exponent & 1 == 1 {
            result = base * result;
        }
        exponent >>= 1;
        if exponent == 0 {
            return result;
        }
        base *= base;
    }
}

impl<T: Integer> T {
    fn pow(self, exponent: u32) -> T { power(self, exponent) }
    fn wrapping_pow(self, exponent: u32) -> T { power(self, exponent) }
    fn wrapping_div(self, other: T) -> T { if is_minus_one(other) { self.wrapping_neg() } else { self / other } }
    fn wrapping_rem(self, other: T) -> T { if is_minus_one(other) { 0 } else { self % other } }

    fn overflowing_add(self, other: T) -> (T, bool) {
        let sum = self.wrapping_add(other);
        (sum, (sum < self) != (other < 0))
    }
    fn overflowing_sub(self, other: T) -> (T, bool) {
        let difference = self.wrapping_sub(other);
        (difference, (difference > self) != (other < 0))
    }
    fn overflowing_mul(self, other: T) -> (T, bool) {
        let product = self.wrapping_mul(other);
        let overflows = if size_of::<T>() <= 4 {
            (self as i64).wrapping_mul(other as i64) != product as i64
        } else if is_minus_one(other) {
            self != 0 && product == self
        } else {
            other != 0 && product / other != self
        };
        (product, overflows)
    }

    fn checked_add(self, other: T) -> Option<T> { unless_overflowed(self.overflowing_add(other)) }
    fn checked_sub(self, other: T) -> Option<T> { unless_overflowed(self.overflowing_sub(other)) }
    fn checked_mul(self, other: T) -> Option<T> { unless_overflowed(self.overflowing_mul(other)) }
    fn checked_neg(self) -> Option<T> { T::checked_sub(0, self) }
    fn checked_div(self, other: T) -> Option<T> { divides(self, other).then(|| self / other) }
    fn checked_rem(self, other: T) -> Option<T> { divides(self, other).then(|| self % other) }
    fn checked_shl(self, count: u32) -> Option<T> { (count < 8 * size_of::<T>()).then_some(self.wrapping_shl(count)) }
    fn checked_shr(self, count: u32) -> Option<T> { (count < 8 * size_of::<T>()).then_some(self.wrapping_shr(count)) }
    fn saturating_mul(self, other: T) -> T {
        self.checked_mul(other).unwrap_or(if (self < 0) != (other < 0) { T::MIN } else { T::MAX })
    }
}

fn unless_overflowed((value, overflows): (_, bool)) -> Option<_> { (!overflows).then_some(value) }
fn is_minus_one(x: _) -> bool { x < 0 && !x == 0 }
fn divides(a: _, b: _) -> bool { b != 0 && !(is_minus_one(b) && a != 0 && a.wrapping_neg() == a) }

impl<T: Float> T {
    fn powi(self, exponent: i32) -> T {
        let result: T = power(self, exponent.unsigned_abs());
        if exponent < 0 { result.recip() } else { result }
    }
    fn to_radians(self) -> T { self * (3.141592653589793 / 180.0) }
    fn to_degrees(self) -> T { self * 57.29577951308232 }
    fn total_cmp(&self, other: &T) -> Ordering {
        let key = |x: T| if x.is_sign_negative() { !x.to_bits() } else { (-x).to_bits() };
        key(*self).cmp(&key(*other))
    }
}
