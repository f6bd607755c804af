fn turned(all: &mut [u32; 3]) -> [u32; 3] {
    let old = *all;
    *all = [old[1], old[2], old[0]];
    old
}

fn run(x: &[u32], y: &mut [u64], r: &mut [u32]) {
    let mut all = [x[0], x[1], x[2]];
    let old = turned(&mut all);
    let [_, rest @ ..] = &mut all;
    let before = *rest;
    *rest = [before[1], x[3]];
    rest[x[4] as usize % 2] += 1;
    let [start @ .., _] = &old;
    r.copy_from_slice(&start.map(|it| it + before[0]));
    for (to, from) in y.iter_mut().zip(all) {
        *to = from as u64;
    }
    y[3] = (x[0] < 3).max(x[1] < 3).min(x[2] > 1) as u64;
}
