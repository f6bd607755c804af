//! Tile operations in the control graph.

use super::Grid;
use crate::Outcome;
use wavesmith::graph::OperationKind::{self, *};
use wavesmith::graph::{NodeId, Scalar};
use wavesmith::{Device, Target, kernel};

#[kernel(workgroup = 256)]
fn everything<const K: u32 = 128>(
    a: &Matrix<f16>,
    #[cache(nontemporal)] q: &Matrix<f4e2m1>,
    scales: &Matrix<e8m0>,
    c: &mut Matrix<f32>,
    one: e8m0,
) {
    let mut s = lds_tile::<f4e2m1, 32, K>();
    let mut ring = lds_ring::<f4e2m1, 32, K, 2>();
    let mut spare = lds_tile::<f32, 32, 32>();
    #[pipeline(stages = 2)]
    #[mma(shape = (16, 16, 32))]
    let mut acc = contract::<f32, 32, 32, 64>(a, a, (1, 0), (32, 64));
    #[pipeline(stages = 3)]
    for k in (0..q.cols()).step_by(K) {
        s.copy_from(q, 0, k);
        acc = mma_scaled(s.load(), scales.load(0, k / 32).exchange(), s.load().t(), one, acc);
    }
    #[set_coordinate(slot = 1)]
    #[interleave(global_load = 1, valu = 4)]
    {
        #[copy(via = direct)]
        ring[slot].wave_subtile::<8, K>(wave_id(), 0).copy_async(q, 0, 0);
        #[copy(via = tensor)]
        ring[0].copy_from(q, 0, 0);
        ring[slot].wait();
    }
    drop(ring);
    spare.store(acc - acc.row_max());
    c.store(0, 0, spare.subtile::<16, 32>(1, 0).load());
}

#[test]
fn the_graph_prints_readably() {
    insta::assert_snapshot!(everything::kernel());
    assert!(
        everything::kernel()
            .to_dot()
            .contains("[label=\"LoadTiledTdmToLds ring[0] <- q[0, 0] cache(nontemporal)\"]")
    );
}

fn first(kernel: &wavesmith::Kernel, kind: OperationKind) -> NodeId {
    kernel.nodes().find(|node| node.kind() == kind).unwrap_or_else(|| panic!("no {kind} in\n{kernel}")).id()
}

#[test]
fn nodes_know_their_kind_body_and_variable_type() -> Outcome {
    use Scalar::{E8M0, F4E2M1, F32};
    let typed = [
        (LoadTiled, E8M0),
        (StoreTiled, F32),
        (LoadLdsTile, F4E2M1),
        (StoreLdsTile, F32),
        (CopyTile, F4E2M1),
        (LoadTileDirect2Lds, F4E2M1),
        (LoadTiledTdmToLds, F4E2M1),
        (Exchange, E8M0),
    ];
    let untyped =
        [Multiply, TensorContraction, SetCoordinate, Deallocate, Pipeline, WaitCopy, ScheduleBarrier];
    for (kind, ty) in
        typed.map(|(kind, ty)| (kind, Some(ty))).into_iter().chain(untyped.map(|kind| (kind, None)))
    {
        let mut kernel = everything::kernel();
        let id = first(&kernel, kind);
        let node = kernel.nodes().find(|node| node.id() == id).unwrap();
        assert_eq!((node.variable_type().ok(), node.has_body()), (ty, kind == SetCoordinate), "{node}");
        assert_eq!(kernel.set_variable_type(id, Scalar::Bf16).is_ok(), ty.is_some(), "{kind}");
        let node = kernel.nodes().find(|node| node.id() == id).unwrap();
        assert_eq!(node.variable_type().ok(), ty.map(|_| Scalar::Bf16));
    }
    Ok(())
}

macro_rules! halving {
    ($name:ident, $ty:ty) => {
        #[kernel(workgroup = 64)]
        fn $name(a: &Matrix<$ty>, c: &mut Matrix<f32>) {
            let mut s = lds_tile::<$ty, 16, 16>();
            s.copy_from(a, 0, 0);
            c.store(0, 0, (s.load().exchange() + a.load(0, 0)).cast::<f32>() / 4.0);
        }
    };
}

halving!(from_singles, f32);
halving!(from_bytes, i8);

#[test]
fn a_matrix_and_its_copies_change_type_together() -> Outcome {
    let mut kernel = from_singles::kernel();
    kernel.set_variable_type(first(&kernel, LoadLdsTile), Scalar::I8)?;
    kernel.set_variable_type(first(&kernel, Exchange), Scalar::F16)?;
    let (device, grid) = (Device::emulator(Target::Gfx942), Grid::random(16, 16, 1).map(|x| x * 41.0));
    let mut c = device.zeros_matrix(16, 16)?;
    from_bytes::launch_with(&device, &kernel.compile(Target::Gfx942)?, 1, &grid.upload(&device)?, &mut c)?;
    grid.map(|x| x / 2.0).assert_is(&c);
    Ok(())
}
