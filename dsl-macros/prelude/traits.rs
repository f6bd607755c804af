//! The standard traits.
//!
//! Every type has the defaults of a `#[built_in]` trait, unless an `impl` gives it others. They do what the language itself
//! does for a number, a tuple or a type that derives the trait.

#[built_in] pub trait Copy {}
#[built_in] pub trait Sized {}
#[built_in] pub trait Send {}
#[built_in] pub trait Sync {}
#[built_in] pub trait Eq {}
#[built_in] pub trait Fn {}
#[built_in] pub trait FnMut {}
#[built_in] pub trait FnOnce {}

/// A kernel refuses a type that has it.
pub trait Drop {}

#[derive(PartialEq, PartialOrd, Default)]
pub struct PhantomData<T>;

#[built_in]
pub trait Clone {
    fn clone(&self) -> Self { cloned(*self) }
}

#[built_in]
pub trait Default {
    fn default() -> Self { default_value::<Self>() }
}

#[built_in]
pub trait From<T> {
    fn from(value: T) -> Self { converted::<Self>(value) }
}

#[built_in]
pub trait Into<T> {
    fn into(self) -> T { T::from(self) }
}

#[built_in]
pub trait PartialEq<Other = Self> {
    fn eq(&self, other: &Other) -> bool { self == other }
    fn ne(&self, other: &Other) -> bool { !self.eq(other) }
}

#[derive(PartialEq, PartialOrd)]
#[repr(i8)]
pub enum Ordering {
    Less = -1,
    Equal = 0,
    Greater = 1,
}

impl Ordering {
    fn is_eq(self) -> bool { self as i8 == 0 }
    fn is_ne(self) -> bool { self as i8 != 0 }
    fn is_lt(self) -> bool { (self as i8) < 0 }
    fn is_le(self) -> bool { self as i8 <= 0 }
    fn is_gt(self) -> bool { self as i8 > 0 }
    fn is_ge(self) -> bool { self as i8 >= 0 }
    fn reverse(self) -> Self { 0.cmp(&(self as i8)) }
    fn then(self, other: Self) -> Self { if self.is_eq() { other } else { self } }
    fn then_with(self, other: _) -> Self { if self.is_eq() { other() } else { self } }
}

#[built_in]
pub trait PartialOrd<Other = Self> {
    fn partial_cmp(&self, other: &Other) -> Option<Ordering> {
        let order = if self < other { Ordering::Less } else if self == other { Ordering::Equal } else { Ordering::Greater };
        (self <= other || self > other).then_some(order)
    }
    fn lt(&self, other: &Other) -> bool { self.partial_cmp(other).is_some_and(Ordering::is_lt) }
    fn le(&self, other: &Other) -> bool { self.partial_cmp(other).is_some_and(Ordering::is_le) }
    fn gt(&self, other: &Other) -> bool { self.partial_cmp(other).is_some_and(Ordering::is_gt) }
    fn ge(&self, other: &Other) -> bool { self.partial_cmp(other).is_some_and(Ordering::is_ge) }
}

#[built_in]
pub trait Ord {
    fn cmp(&self, other: &Self) -> Ordering {
        if self < other { Ordering::Less } else if self == other { Ordering::Equal } else { Ordering::Greater }
    }
    fn max(self, other: Self) -> Self { if other < self { self } else { other } }
    fn min(self, other: Self) -> Self { if other < self { other } else { self } }
    fn clamp(self, least: Self, most: Self) -> Self {
        assert!(least <= most, "clamp needs min <= max");
        if self < least { least } else if self > most { most } else { self }
    }
}

pub trait Index<I> {
    type Output;
    fn index(&self, index: I) -> &Self::Output;
}

pub trait IndexMut<I> {
    fn index_mut(&mut self, index: I) -> &mut Self::Output;
}

#[built_in] pub trait Neg { type Output = Self; fn neg(self) -> _ { -self } }
#[built_in] pub trait Not { type Output = Self; fn not(self) -> _ { !self } }
#[built_in] pub trait Add<Other = Self> { type Output = Self; fn add(self, other: Other) -> _ { self + other } }
#[built_in] pub trait Sub<Other = Self> { type Output = Self; fn sub(self, other: Other) -> _ { self - other } }
#[built_in] pub trait Mul<Other = Self> { type Output = Self; fn mul(self, other: Other) -> _ { self * other } }
#[built_in] pub trait Div<Other = Self> { type Output = Self; fn div(self, other: Other) -> _ { self / other } }
#[built_in] pub trait Rem<Other = Self> { type Output = Self; fn rem(self, other: Other) -> _ { self % other } }
#[built_in] pub trait BitAnd<Other = Self> { type Output = Self; fn bitand(self, other: Other) -> _ { self & other } }
#[built_in] pub trait BitOr<Other = Self> { type Output = Self; fn bitor(self, other: Other) -> _ { self | other } }
#[built_in] pub trait BitXor<Other = Self> { type Output = Self; fn bitxor(self, other: Other) -> _ { self ^ other } }
#[built_in] pub trait Shl<Other = Self> { type Output = Self; fn shl(self, other: Other) -> _ { self << other } }
#[built_in] pub trait Shr<Other = Self> { type Output = Self; fn shr(self, other: Other) -> _ { self >> other } }

#[built_in] pub trait AddAssign<Other = Self> { fn add_assign(&mut self, other: Other) { *self += other } }
#[built_in] pub trait SubAssign<Other = Self> { fn sub_assign(&mut self, other: Other) { *self -= other } }
#[built_in] pub trait MulAssign<Other = Self> { fn mul_assign(&mut self, other: Other) { *self *= other } }
#[built_in] pub trait DivAssign<Other = Self> { fn div_assign(&mut self, other: Other) { *self /= other } }
#[built_in] pub trait RemAssign<Other = Self> { fn rem_assign(&mut self, other: Other) { *self %= other } }
#[built_in] pub trait BitAndAssign<Other = Self> { fn bitand_assign(&mut self, other: Other) { *self &= other } }
#[built_in] pub trait BitOrAssign<Other = Self> { fn bitor_assign(&mut self, other: Other) { *self |= other } }
#[built_in] pub trait BitXorAssign<Other = Self> { fn bitxor_assign(&mut self, other: Other) { *self ^= other } }
#[built_in] pub trait ShlAssign<Other = Self> { fn shl_assign(&mut self, other: Other) { *self <<= other } }
#[built_in] pub trait ShrAssign<Other = Self> { fn shr_assign(&mut self, other: Other) { *self >>= other } }
