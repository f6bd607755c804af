use wavesmith::prelude::*;

#[kernel]
fn heap(y: &mut [u32]) {
    static COUNT: u32 = 0;
    mod inner {}
    let list = vec![1, 2];
    let boxed: Box<u32>;
    let all = (0..4).collect();
    let wide: u128;
    let name: &str;
}

#[kernel]
fn dispatch(y: &mut [u32]) {
    trait Shape {}
    let shape: &dyn Shape;
    let bare: Shape;
    let expanded: some_type!();
    let future = async || 1;
    let address = &raw const y[0];
}

struct Plain;

#[kernel]
fn plain_rust() {
    let plain: Plain;
}

#[kernel]
fn destructor() {
    struct Guard;
    impl Drop for Guard {
        fn drop(&mut self) {}
    }
    let guard = Guard;
}

fn main() {}
