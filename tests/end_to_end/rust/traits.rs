//! Methods, traits, generic types, operators and derives.

use super::same_as_rust;
use crate::Outcome;
use wavesmith::prelude::*;

same_as_rust! {
    methods_take_self_in_three_ways {
        #[derive(Clone, Copy, Default)]
        struct Mean { sum: u32, count: u32 }

        impl Mean {
            const START: u32 = 5;
            fn new() -> Self { Self { sum: Self::START, ..Default::default() } }
            fn push(&mut self, x: u32) -> &mut Self {
                self.sum += x;
                self.count += 1;
                self
            }
            fn get(&self) -> u32 { self.sum / self.count }
            fn doubled(mut self) -> Self {
                self.sum *= 2;
                self
            }
        }

        fn f(n: u32) -> u32 {
            let mut mean = Mean::new();
            mean.push(n).push(7);
            for i in 0..n % 5 {
                Mean::push(&mut mean, i);
            }
            mean.doubled().get() * 100 + mean.get()
        }
    }

    traits_have_constants_types_and_defaults {
        trait Monoid {
            type Value: Copy;
            const EMPTY: Self::Value;
            const TIMES: u32 = 3;
            fn join(a: Self::Value, b: Self::Value) -> Self::Value;
            fn repeated(x: Self::Value) -> Self::Value {
                let mut all = Self::EMPTY;
                for _ in 0..Self::TIMES {
                    all = Self::join(all, x);
                }
                all
            }
        }
        struct Sum;
        struct Extremes;

        impl Monoid for Sum {
            type Value = u32;
            const EMPTY: u32 = 0;
            const TIMES: u32 = 4;
            fn join(a: u32, b: u32) -> u32 { a + b }
        }
        impl Monoid for Extremes {
            type Value = (u8, u8);
            const EMPTY: (u8, u8) = (50, 20);
            fn join(a: (u8, u8), b: (u8, u8)) -> (u8, u8) { (a.0.min(b.0), a.1.max(b.1)) }
        }

        fn twice<M>(x: M::Value) -> M::Value where M: Monoid { M::join(M::repeated(x), x) }

        fn f(n: u32) -> u32 {
            let (least, most) = twice::<Extremes>((n as u8, n as u8));
            twice::<Sum>(n) << 16 | u32::from(least) << 8 | (most as u32 + <Sum as Monoid>::TIMES)
        }
    }

    operators_and_conversions_are_overloaded {
        use std::ops::{Add, AddAssign, Index, IndexMut, Mul, Neg};

        #[derive(Clone, Copy, PartialEq, PartialOrd)]
        struct Vector<T, const N: usize>([T; N]);

        impl<T: Add<Output = T> + Copy, const N: usize> Add for Vector<T, N> {
            type Output = Self;
            fn add(self, other: Self) -> Self { Self(std::array::from_fn(|i| self.0[i] + other.0[i])) }
        }
        impl<const N: usize> AddAssign<i32> for Vector<i32, N> {
            fn add_assign(&mut self, x: i32) { self.0.iter_mut().for_each(|own| *own += x) }
        }
        impl<const N: usize> Mul<Vector<i32, N>> for i32 {
            type Output = Vector<i32, N>;
            fn mul(self, v: Vector<i32, N>) -> Self::Output { Vector(v.0.map(|x| x * self)) }
        }
        impl<const N: usize> Neg for Vector<i32, N> {
            type Output = Self;
            fn neg(self) -> Self { -1 * self }
        }
        impl<T, const N: usize> Index<u32> for Vector<T, N> {
            type Output = T;
            fn index(&self, i: u32) -> &T { &self.0[i as usize % N] }
        }
        impl<T, const N: usize> IndexMut<u32> for Vector<T, N> {
            fn index_mut(&mut self, i: u32) -> &mut T { &mut self.0[i as usize % N] }
        }
        impl From<u32> for Vector<i32, 3> {
            fn from(n: u32) -> Self { Vector([n as i32 % 3, n as i32 - 50, 9]) }
        }

        fn f(n: u32) -> u32 {
            let a: Vector<i32, 3> = n.into();
            let mut b = -a + 3 * Vector::from(n / 2);
            b += 4;
            b[n + 1] ^= 5;
            (b[n] + b[n + 1]) as u32 ^ ((a < b) as u32) << 20 ^ ((a == Vector([1, -1, 9])) as u32) << 21
        }
    }

    a_trait_extends_numbers_and_arrays {
        trait Weight {
            fn weight(&self) -> u32;
        }
        impl Weight for u32 {
            fn weight(&self) -> u32 { self.count_ones() }
        }
        impl Weight for bool {
            fn weight(&self) -> u32 { if *self { 100 } else { 0 } }
        }
        impl<A: Weight, B: Weight> Weight for (A, B) {
            fn weight(&self) -> u32 { self.0.weight() + self.1.weight() }
        }
        impl<T: Weight, const N: usize> Weight for [T; N] {
            fn weight(&self) -> u32 { self.iter().map(Weight::weight).sum() }
        }

        fn heavier(a: &impl Weight, b: &impl Weight) -> u32 { a.weight().max(b.weight()) }

        fn f(n: u32) -> u32 { heavier(&[(n, n > 90), (n * 7, false)], &(n * n)) }
    }
}
