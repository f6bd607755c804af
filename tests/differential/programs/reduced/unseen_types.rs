#[derive(Clone, Copy)]
struct Count(u32);

impl From<Count> for u32 {
    fn from(count: Count) -> Self {
        count.0 + 1
    }
}

impl From<Count> for u64 {
    fn from(count: Count) -> Self {
        let narrow: u32 = count.into();
        narrow as u64
    }
}

fn of_large(f: &mut impl FnMut(u32) -> u32) -> u32 {
    f(2147483648)
}

fn flipped(mut all: [u32; 2], at: usize) -> [u32; 2] {
    let ref mut one = all[at];
    *one = !*one;
    all
}

fn run(x: &[u32], y: &mut [u64], r: &mut [u32]) {
    r.copy_from_slice(&flipped([x[0], of_large(&mut |it| it + x[1])], x[2] as usize % 2));
    let _uncalled = || {
        let pair;
        pair = (x[0], x[1]);
        pair.0
    };
    y[0] = Count(x[3]).into();
}
