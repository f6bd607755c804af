//! Tile programs that random testing found to be miscompiled, shrunk.

use super::{Given, Program, matrix};
use crate::execute::Configuration;
use crate::random::Random;
use wavesmith::prelude::*;
use wavesmith_runtime::ir::Graph;

/// Every argument is a matrix, of those sizes.
fn check(graph: &Graph, targets: &[Target], sizes: &[[u32; 2]]) {
    let (declared, mut random) = (graph.declarations.arguments.values(), Random::new(0));
    let given =
        declared.zip(sizes).map(|(data, &size)| Given::Matrix(matrix::Matrix::new(&mut random, data, size)));
    let program = Program { graph: graph.clone(), arguments: given.collect() };
    for &target in targets {
        match program.run(&Configuration::plain(target)) {
            Ok(tally) => assert!(tally.compared > 0),
            Err(failure) => panic!("{target}: {}: {}", failure.kind, failure.detail),
        }
    }
}

#[test]
fn a_direct_copy_that_falls_back_follows_the_swizzle() {
    #[kernel(workgroup = 64)]
    fn k(a: &Matrix<i8>, b: &Matrix<i8>, c: &mut Matrix<i32>) {
        let mut s = lds_tile::<i8, 16, 64>();
        #[copy(via = direct)]
        s.copy_from(a, 0, 1);
        c.store(
            0,
            0,
            mma(s.subtile::<16, 16>(0, 1).load(), b.load::<16, 16>(0, 0), Tile::<i32, 16, 16>::zeros()),
        );
    }
    check(wavesmith::__private::graph_of(&k::kernel()), &[Target::Gfx90a], &[[16, 70], [16, 16], [16, 16]]);
}

#[test]
fn a_piece_of_lds_may_be_named_by_a_difference() {
    #[kernel(workgroup = 64)]
    fn k(a: &Matrix<i8>, c: &mut Matrix<i8>) {
        let mut s = lds_tile::<i8, 48, 4>();
        s.copy_from(a, 0, 0);
        c.store(0, 0, s.wave_subtile::<48, 1>(0, a.cols() - 47).load());
    }
    check(wavesmith::__private::graph_of(&k::kernel()), &[Target::Gfx908], &[[48, 50], [48, 1]]);
}

#[test]
fn a_subtile_at_an_odd_offset_leaves_its_neighbours_defined() {
    #[kernel(workgroup = 64)]
    fn k(a: &Matrix<i8>, c: &mut Matrix<i8>) {
        let mut t = a.load::<20, 12>(0, 0);
        t.set_subtile_at(3, 1, a.load::<9, 2>(5, 5));
        c.store(0, 0, t);
    }
    check(wavesmith::__private::graph_of(&k::kernel()), &[Target::Gfx90a], &[[20, 12], [20, 12]]);
}
