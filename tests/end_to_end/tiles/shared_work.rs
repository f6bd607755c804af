//! The products in which several workgroups add to one element: experts and Stream-K.

use super::{Framed, Grid, everywhere, on};
use crate::Outcome;
use crate::kernels::gemm_streamk::gemm_streamk;
use crate::kernels::moe_gemm::moe_gemm;
use wavesmith::ErrorKind;
use wavesmith::prelude::*;

#[test]
fn each_token_gets_the_sum_of_its_experts() -> Outcome {
    const BM: usize = 64;
    let (count, n, k) = (75, 131, 109);
    let tokens = Grid::random(count, k, 1);
    let weights: Vec<Grid> = (0..4).map(|expert| Grid::random(n, k, 2 + expert)).collect();
    // The first expert takes two blocks, and the third has no token.
    let takes = |expert: usize, token: u32| [true, token % 3 == 1, false, token > 70][expert];
    let gate = |expert: usize, token: u32| f64::from((token + expert as u32) % 4) / 2.0;
    let (mut order, mut gates, mut experts) = (Vec::new(), Vec::new(), Vec::new());
    for expert in 0..weights.len() {
        for token in (0..count).rev().filter(|&token| takes(expert, token)) {
            order.push(token);
            gates.push(gate(expert, token) as f32);
        }
        order.resize(order.len().next_multiple_of(BM), u32::MAX);
        gates.resize(order.len(), f32::NAN);
        experts.resize(order.len() / BM, expert as u32);
    }
    let products: Vec<Grid> = weights.iter().map(|weights| tokens.times(weights)).collect();
    let before = Grid::random(count, n, 9);
    let expected = Grid::new(count, n, |token, col| {
        let terms = (0..weights.len())
            .filter(|&expert| takes(expert, token))
            .map(|expert| gate(expert, token) * products[expert].at(token, col));
        before.at(token, col) + terms.sum::<f64>()
    });
    everywhere(&moe_gemm::kernel(), |device, compiled| {
        let (tokens, mut out) = (Framed::aligned(device, &tokens)?, Framed::odd(device, &before)?);
        let weights = device
            .upload_tensor(&weights.iter().flat_map(Grid::elements).collect::<Vec<f16>>(), [4, n, k])?;
        let (order, gates) =
            (device.upload_matrix(&order, 1, order.len())?, device.upload_matrix(&gates, 1, gates.len())?);
        let groups = (n.div_ceil(128), experts.len() as u32);
        moe_gemm::launch_with(
            device,
            compiled,
            groups,
            &tokens.view(),
            &weights,
            &order,
            &gates,
            &device.upload(&experts)?,
            &mut out.view_mut(),
        )?;
        out.assert_is(&expected);
        Ok(())
    })
}

fn stream(device: &Device, compiled: &Compiled, groups: u32, [m, n, k]: [u32; 3]) -> Outcome {
    let (a, b) = (Grid::random(m, k, 1), Grid::random(n, k, 2));
    let (mut c, mut partials) =
        (Framed::odd(device, &Grid::new(m, n, |_, _| 0.5))?, device.zeros_matrix(groups * 128, 128)?);
    let mut flags = device.zeros(groups as usize)?;
    gemm_streamk::launch_with(
        device,
        compiled,
        groups,
        &a.upload(device)?,
        &b.upload(device)?,
        &mut c.view_mut(),
        &mut partials,
        &mut flags,
    )?;
    c.assert_is(&a.times(&b));
    Ok(())
}

#[test]
fn stream_k_is_exact_for_any_number_of_groups() -> Outcome {
    // Shares that cross tiles; three groups on one tile, and one idle; no steps.
    let problems = [(3, [130, 20, 230]), (4, [9, 33, 165]), (2, [5, 5, 0])];
    everywhere(&gemm_streamk::kernel(), |device, compiled| {
        problems.into_iter().try_for_each(|(groups, size)| stream(device, compiled, groups, size))
    })
}

#[test]
fn stream_k_without_its_release_is_reported() -> Outcome {
    on(Target::ALL, &gemm_streamk::kernel(), &Options::new().param("RELEASE", false), |device, compiled| {
        let error = stream(device, compiled, 2, [9, 33, 64]).unwrap_err();
        assert!(error.kind() == ErrorKind::Fault && error.to_string().contains("race"), "{error}");
        Ok(())
    })
}
