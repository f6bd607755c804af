fn run(x: &[u32], y: &mut [u64], r: &mut [u32]) {
    let odd = |it: &u32| (*it % 2 == 1).then_some(*it);
    let mut resumed = x.iter().map_while(odd);
    let mut fused = x.iter().copied().take_while(|it| *it % 2 == 1);
    let mut chained = x.iter().map_while(odd).chain([2, 4]);
    for i in 0..4 {
        y[i] = resumed.next().unwrap_or(6) as u64;
        y[4 + i] = fused.next().unwrap_or(6) as u64;
        y[8 + i] = chained.next().unwrap_or(6) as u64;
    }
    r[0] = chained.sum();
}
