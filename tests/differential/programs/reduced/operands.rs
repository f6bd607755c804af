#[derive(Clone, Copy)]
struct Sum(u32);

impl std::ops::AddAssign<u32> for Sum {
    fn add_assign(&mut self, other: u32) {
        self.0 += other;
    }
}

fn from_nothing(f: impl Fn((u32, bool)) -> u32) -> u32 {
    f(Default::default())
}

fn run(x: &[u32], y: &mut [u64], r: &mut [u32]) {
    let (mut sums, mut at) = ([Sum(0); 2], x[0] as usize % 2);
    sums[at] += {
        at = 1 - at;
        x[1]
    };
    (r[0], r[1]) = (sums[0].0, sums[1].0);
    y[0] = (x[..1] == [x[1], x[2]][at..]) as u64;
    y[1] = (*x < r[..]) as u64;
    y[2] = from_nothing(|(number, _)| number + x[3]) as u64;
    y[6] = [Some(x[0]), Some(Default::default())][at].unwrap() as u64;
    let _uncalled = || x[..1].len();
    y[5] = (x[0] as i8).max(Default::default()).rotate_left(Default::default()) as u64;
    y[3..5].copy_from_slice(&x.get(at).map_or([1, 2], |it| [*it as u64; 2]));
}
