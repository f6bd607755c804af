//! Reading and printing the control graph.

use crate::Outcome;
use wavesmith::graph::OperationKind::{self, *};
use wavesmith::graph::{RegisterClass, Scalar};
use wavesmith::{Device, Target, kernel};

#[kernel(workgroup = 64)]
fn everything(x: &[f32], index: &[u32], y: &mut [f32], counts: &mut [u32], n: u32) {
    let i = global_id().x;
    assert!(n * 2 < 100, "n is \"too\" <big> & bad");
    #[cache(nontemporal)]
    let mut sum = x[i] + x[index[0] * i];
    #[unroll(2)]
    'rows: for row in 0..n {
        if sum > 9.0 {
            break 'rows;
        }
        sum += row as f32;
    }
    #[priority(2, "halve")]
    while sum > 1.0 {
        sum /= 2.0;
    }
    barrier();
    wait_all();
    y[i] = sum;
    counts[2 * i + 2] = i;
    counts.store_uniform(wave_id(), n);
}

#[test]
fn the_graph_prints_readably() {
    insta::assert_snapshot!(everything::kernel());
}

#[test]
fn dot_keeps_the_users_text_as_text() {
    let dot = everything::kernel().to_dot();
    assert!(dot.contains(r#"\"n is \\\"too\\\" <big> &amp; bad\""#), "{dot}");
    insta::assert_snapshot!(dot);
}

#[test]
fn nodes_know_their_kind_body_and_variable_type() {
    let kernel = everything::kernel();
    let with_body = [Kernel, ForLoop, DoWhile, Conditional, Priority];
    let with_type = [LoadLinear, LoadVgpr, LoadSgpr, StoreSgpr];
    let with_neither = [Assign, Unroll, Assert, Barrier, WaitZero, StoreLinear, StoreVgpr];
    for kind in with_body.into_iter().chain(with_type).chain(with_neither) {
        let node = kernel
            .nodes()
            .find(|node| node.kind() == kind)
            .unwrap_or_else(|| panic!("no {kind} in\n{kernel}"));
        assert_eq!(
            (node.has_body(), node.has_variable_type()),
            (with_body.contains(&kind), with_type.contains(&kind))
        );
        assert_eq!(
            node.body().chain(node.else_body()).next().is_some() || kind == Conditional,
            node.has_body()
        );
        assert_eq!(node.variable_type().is_ok(), node.has_variable_type());
        assert_eq!(
            kernel.clone().set_variable_type(node.id(), Scalar::F64).is_ok(),
            node.has_variable_type()
        );
    }
    let first = |kind: OperationKind| kernel.nodes().find(|node| node.kind() == kind).unwrap();
    assert_eq!(
        [ForLoop, Conditional, Priority].map(|kind| first(kind).name()),
        [Some("'rows"), Some("sum > 9.0"), Some("halve")]
    );
    assert_eq!(first(LoadSgpr).variable_type().unwrap(), Scalar::U32);
    assert_eq!(first(Barrier).variable_type().unwrap_err().to_string(), "Barrier carries no variable type");
    let classes: Vec<_> = kernel.nodes().filter_map(|node| node.register_class()).collect();
    assert!(
        [RegisterClass::Sgpr, RegisterClass::Vgpr, RegisterClass::LaneMask]
            .iter()
            .all(|class| classes.contains(class))
    );
}

#[kernel]
fn from_singles(x: &[f32], y: &mut [f32]) {
    y[global_id().x] = x[global_id().x] / 2.0;
}

#[kernel]
fn from_bytes(x: &[i8], y: &mut [f32]) {
    y[global_id().x] = x[global_id().x] as f32 / 2.0;
}

#[test]
fn setting_a_variable_type_converts_on_access() -> Outcome {
    let mut kernel = from_singles::kernel();
    let load = kernel.nodes().find(|node| node.kind() == LoadLinear).unwrap().id();
    kernel.set_variable_type(load, Scalar::I8)?;
    assert_eq!(kernel.nodes().find(|node| node.id() == load).unwrap().variable_type()?, Scalar::I8);

    let (device, compiled) = (Device::emulator(Target::Gfx1201), kernel.compile(Target::Gfx1201)?);
    let mut y = device.zeros(2)?;
    from_bytes::launch_with(&device, &compiled, 1, &device.upload(&[-3, 4])?, &mut y)?;
    assert_eq!(y.download()?, [-1.5, 2.0]);
    let refusal = from_singles::launch_with(&device, &compiled, 1, &device.zeros(2)?, &mut y).unwrap_err();
    assert!(refusal.to_string().ends_with("argument `x` must be a buffer of `i8`, and is a buffer of `f32`"));
    Ok(())
}
