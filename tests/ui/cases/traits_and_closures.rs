use wavesmith::prelude::*;

#[kernel]
fn members(n: u32) {
    struct Plain(u32);
    trait Left {
        const SIZE: u32;
        fn side(&self) -> u32 {
            0
        }
    }
    trait Right {
        fn side(&self) -> u32 {
            1
        }
    }
    impl Left for Plain {}
    impl Right for Plain {}
    impl std::ops::Mul<u32> for Plain {
        type Output = u32;
        fn mul(self, n: u32) -> u32 {
            n
        }
    }
    impl std::ops::Mul<bool> for Plain {
        type Output = u32;
        fn mul(self, _: bool) -> u32 {
            0
        }
    }
    fn lonely(self) {}

    lonely(n);
    Plain(n).side();
    Plain(n) * 1.5f32;
    Plain(n).mul(1.5f32);
    Plain(n) == Plain(1);
    Plain::from(n);
    Right::side(&n);
    Plain::SIZE;
    let item: Plain::Item;
}

#[kernel]
fn inference<const N: u32>(n: u32) {
    fn largest<T>() -> T {
        T::MAX
    }
    largest().count_ones();
    Default::default().0;
    size_of::<[u32; N]>();
    let mut nested = None;
    nested = Some(nested);
}

#[kernel]
fn closures(n: u32) {
    struct Stage<F> {
        action: F,
    }
    fn apply(f: impl Fn(u32) -> u32) {}

    apply(n);
    (n + 1)(2);
    Stage { action: |x: u32| x }.action(1);
    let either = if n > 0 { |x: u32| x } else { |x: u32| x + 1 };
}

#[kernel]
fn iterators(n: u32) {
    struct Never;
    impl Iterator for Never {
        type Item = u32;
        fn next(&mut self) -> Option<u32> {
            None
        }
    }
    for i in n {}
    #[unroll]
    for i in Never {}
}

#[kernel]
fn hints(a: &Matrix<f32>) {
    let t = a.load::<16, 16>(0, 0);
    t.transpose();
    t.sum();
}

fn main() {}
