//! Kernels that the macro accepts, and what it makes of them.

use wavesmith::prelude::*;
use wavesmith_runtime::ir::{self, CachePolicy, Graph, Hint, Operation};

fn graph(bytes: &[u8]) -> Graph {
    Graph::from_bytes(bytes).unwrap()
}

fn operations(graph: &Graph) -> Vec<Operation> {
    let mut operations = Vec::new();
    graph.walk(graph.body(), &mut |_, node| operations.push(node.operation.clone()));
    operations
}

fn policies(bytes: &[u8]) -> Vec<CachePolicy> {
    operations(&graph(bytes))
        .iter()
        .filter_map(Operation::access)
        .map(|access| access.cache.clone())
        .collect()
}

/// Defines a test that the block gives the same `u32` in a kernel as on the host, for each `u32` up to 100.
macro_rules! same_as_rust {
    ($($name:ident($n:ident) $body:block)*) => {$(
        #[test]
        fn $name() {
            #[kernel(workgroup = 64)]
            fn run(output: &mut [u32]) {
                let $n = global_id().x;
                output[global_id().x] = $body;
            }
            // The blocks are written to exercise the language, not to be good Rust.
            #[allow(unused, clippy::all)]
            fn host($n: u32) -> u32 $body

            for &target in Target::ALL {
                let device = Device::emulator(target);
                let mut output = device.upload(&[0; 100]).unwrap();
                run::launch(&device, 2, &mut output).unwrap();
                assert_eq!(output.download().unwrap(), (0..100).map(host).collect::<Vec<_>>(), "{target}");
            }
        }
    )*};
}

same_as_rust! {
    shadowing_hides_only_inside(n) {
        let mut a = n;
        let mut b = 1;
        for i in 0..n % 5 {
            b += a;
            let mut a = a + i;
            a *= 2;
            b += a;
        }
        { let b = 7; a += b; }
        a * 1000 + b
    }
    right_side_runs_before_the_place(n) {
        let mut a = n;
        let mut pair = [1, 2];
        a += { a = 5; 3 };
        pair[{ a += 1; 0 }] = a;
        let sum = a + { a = 100; a };
        sum + pair[0] * 1000
    }
    conditions_short_circuit(n) {
        let mut calls = 0;
        let chosen = n % 2 == 0 && { calls += 1; n % 3 == 0 } || { calls += 10; n > 50 };
        calls * 2 + chosen as u32
    }
    while_tests_again_after_continue(n) {
        let mut x = n;
        let mut tests = 0;
        while { tests += 1; x > 1 } {
            if x % 2 == 0 {
                x /= 2;
                continue;
            }
            x = 3 * x + 1;
        }
        tests
    }
    labels_leave_outer_loops(n) {
        let mut count = 0;
        'rows: for row in 1..=n % 7 {
            for column in (0..20).step_by(3) {
                if column > row * 2 { continue 'rows; }
                if count > n { break 'rows; }
                count += column + 1;
            }
            count += 1000;
        }
        count
    }
    loops_and_blocks_have_values(n) {
        let mut root = 0;
        let found;
        let square = loop {
            if root * root >= n {
                found = root * root == n;
                break root * root;
            }
            root += 1;
        };
        'size: {
            if found { break 'size 1; }
            square + root
        }
    }
    variables_may_wait_for_a_value(n) {
        let class;
        let mut late;
        if n < 10 { class = 1; } else if n < 50 { class = 2; } else { class = 3; }
        for i in 0..2 { late = i; late += 1; }
        late = class * 2;
        late
    }
    ranges_reach_the_end_of_their_type(n) {
        let mut sum = 0;
        for i in 250 + (n % 6) as u8..=255 { sum += i as u32; }
        for i in (u32::MAX - n..u32::MAX).step_by(40) { sum += i % 7; }
        for i in -3..n as i8 - 95 { sum += i.unsigned_abs() as u32; }
        sum
    }
    ranges_run_backwards(n) {
        let mut hash = 0u32;
        for i in (3..n).rev() { hash = hash.wrapping_mul(31) ^ i; }
        for i in (0..=n % 9).rev() { if i == 4 { continue; } hash = hash.wrapping_mul(31) ^ i; }
        for i in (1..n).rev().step_by(7) { hash = hash.wrapping_mul(31) ^ i; }
        for i in (1..n).step_by(7).rev() { hash = hash.wrapping_mul(31) ^ i; }
        for i in (-128..=n as i8).step_by(100).rev() { hash = hash.wrapping_mul(31) ^ i as u32; }
        for i in (0..200u8).step_by(300).rev() { hash = hash.wrapping_mul(31) ^ (i as u32 + 1); }
        for i in (i64::MAX - n as i64..=i64::MAX).rev().step_by(3) { hash = hash.wrapping_mul(31) ^ i as u32; }
        for i in (u32::MAX - n..u32::MAX).step_by(4).rev() { if i % 5 == 0 { break; } hash ^= i; }
        let (digits, none) = ([n, 7, 9], 0);
        for i in (0..3).rev() { hash = hash.wrapping_mul(31) ^ digits[i]; }
        for i in (0..none).step_by(2).rev() { hash ^= i + 1; }
        hash
    }
    arrays_are_values(n) {
        let mut grid = [[n, 1], [2, 3], [4, 5]];
        let before = grid;
        grid[1][0] += 10;
        let [mut a, mut b] = grid[1];
        [a, b] = [b, a];
        let [_, [c, _], _] = before;
        a * 10000 + b * 100 + c + grid[0][0] + grid.len() as u32
    }
    literals_are_inferred(n) {
        let wide = 1 << 40;
        let scaled: u64 = wide + n as u64;
        let tenth = 0.1;
        let narrow = 200;
        let _byte: u8 = narrow;
        const SHIFT: u32 = 38;
        (scaled >> SHIFT) as u32 + (tenth * 3.0 > 0.3) as u32 + (!0 as u8) as u32 + (-1 as i64 >> 60) as u8 as u32
            + narrow.leading_zeros() + (4_000_000_000 as u64 / 1000) as u32 + b'a' as u32 + u16::BITS
    }
    constants_are_rusts(n) {
        (std::f32::consts::PI * n as f32) as u32 ^ f32::MIN_POSITIVE.to_bits() ^ i16::MIN as u32
            ^ (f64::EPSILON.to_bits() >> 32) as u32 ^ u32::from(f16::LN_2.to_bits()) ^ u32::max(n, 9)
    }
}

#[test]
fn cache_words_merge_and_scope_is_never_weakened() {
    #[kernel]
    fn k(#[cache(scope = device, hint = ht)] x: &[f32], y: &mut [f32]) {
        let mut s = lds::<[f32; 4]>();
        #[cache(nontemporal, scope = workgroup)]
        {
            #[cache(hint = nt)]
            s[0] = x[0];
            y.atomic_add(0, 1.0);
        }
        #[cache(coherent)]
        y[1] += 1.0;
        y[2] = x[1];
    }
    let (plain, scope) = (CachePolicy::default, Some(ir::Scope::Device));
    let coherent = || CachePolicy { coherent: true, ..plain() };
    let merged = CachePolicy { nontemporal: true, scope, hint: Some(Hint::Nt), ..plain() };
    let outermost = CachePolicy { scope, hint: Some(Hint::Ht), ..plain() };
    assert_eq!(policies(k::GRAPH), [merged, plain(), plain(), coherent(), coherent(), outermost, plain()]);
}

#[test]
fn an_arguments_policy_follows_its_pointer() {
    #[kernel]
    unsafe fn k(#[cache(nontemporal)] from: *const u32, to: *mut u32, n: u32) {
        let mut p = from;
        for i in 0..n {
            to.add(i).write(*p);
            p = if i % 2 == 0 { p.add(3) } else { p.sub(1) };
        }
        *to = p.read();
    }
    let nontemporal: Vec<_> = policies(k::GRAPH).iter().map(|policy| policy.nontemporal).collect();
    assert_eq!(nontemporal, [true, false, true, false]);
}

#[test]
fn the_graph_keeps_names_and_source_lines() {
    let line = line!();
    #[kernel]
    fn k(y: &mut [u32]) {
        for row in 0..4 {
            if row < y.len() {
                assert!(y[row] != 7);
            }
        }
    }
    let graph = graph(k::GRAPH);
    let text = |operation: &Operation| match *operation {
        Operation::ForLoop { name: Some(text), .. }
        | Operation::Conditional(Some(text))
        | Operation::Assert(text) => Some(graph.declarations.texts[text].as_str()),
        _ => None,
    };
    assert_eq!(
        operations(&graph).iter().filter_map(text).collect::<Vec<_>>(),
        ["row", "row < y.len()", "y[row] != 7"]
    );
    let source = &graph.declarations.source;
    assert_eq!(source.files[0].path, file!());
    assert_eq!(source.text(ir::Line { file: 0, number: line + 2 }), Some("    fn k(y: &mut [u32]) {"));
    assert_eq!(source.text(ir::Line { file: 0, number: line + 4 }), Some("            if row < y.len() {"));
}

#[test]
fn any_name_will_do_for_an_argument() {
    #[kernel(workgroup = 1)]
    fn scale(device: &mut [u32], groups: u32, compiled: u32, _: u8, scale: u32, mut cache: u32, r#type: u32) {
        cache += r#type;
        device[0] = (groups + compiled) * scale + cache;
    }
    let device = Device::emulator(Target::Gfx942);
    let mut output = device.upload(&[0]).unwrap();
    scale::launch(&device, 1, &mut output, 1, 2, 0, 10, 3, 4).unwrap();
    assert_eq!(output.download().unwrap(), [37]);
}

#[test]
fn lengths_that_wait_for_parameters_are_checked_at_compile() {
    #[kernel(workgroup = WAVE_SIZE)]
    fn k<const M: u32 = 2, const N: u32 = { M * 2 }>(x: &[[u32; N]], y: &mut [u32]) {
        let row: [u32; M + M] = x[0];
        y.store_uniform(0, row[N - 1] + x[0].len());
    }
    let device = Device::emulator(Target::Gfx1201);
    let (x, mut y) = (device.upload(&[[1u32, 2, 3, 40]]).unwrap(), device.upload(&[0]).unwrap());
    k::launch(&device, 1, &x, &mut y).unwrap();
    assert_eq!(y.download().unwrap(), [44]);
    let Err(error) = k::kernel().compile_with(Target::Gfx1201, &Options::new().param("N", 3)) else {
        panic!("the lengths differ");
    };
    assert!(error.to_string().contains("expected `[u32; 4]`, found `[u32; 3]`"), "{error}");
}

#[test]
fn waves_may_stagger_their_barriers() {
    #[kernel(workgroup = 2 * WAVE_SIZE)]
    fn k(y: &mut [u32]) {
        let mut s = lds::<[u32; WAVE_SIZE]>();
        let id = local_id();
        if wave_id() == 0 {
            s[id.x] = id.x * 2;
            barrier();
        } else {
            barrier();
            y[lane_id()] = s[lane_id()];
        }
    }
    for &target in Target::ALL {
        let device = Device::emulator(target);
        let mut y = device.upload(&[0; 4]).unwrap();
        k::launch(&device, 1, &mut y).unwrap();
        assert_eq!(y.download().unwrap(), [0, 2, 4, 6]);
    }
}

#[test]
fn a_later_continue_leaves_a_break_uniform() {
    #[kernel(workgroup = 64)]
    fn k(y: &mut [u32], last: u32) {
        for round in 0..10 {
            barrier();
            if round == last {
                break;
            }
            let mut gain = round;
            if local_id().x == round {
                continue;
            }
            gain += 1;
            y[local_id().x] += gain;
        }
    }
    let device = Device::emulator(Target::Gfx1100);
    let mut y = device.upload(&[0; 4]).unwrap();
    k::launch(&device, 1, &mut y, 3).unwrap();
    assert_eq!(y.download().unwrap(), [5, 4, 3, 6]);
}
