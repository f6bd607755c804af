//! The constants of the small floats, on the host and in kernels.

use crate::Outcome;
use wavesmith::prelude::*;

/// Finds each constant among the values of all the type's codes.
macro_rules! check {
    ($($ty:ident)*) => {$({
        let all = || (0..=255).map(|bits| $ty::from_bits(bits).to_f32()).filter(|it| it.is_finite());
        let after_one = all().filter(|&it| it > 1.0).fold(f32::MAX, f32::min);
        let expected = [all().fold(f32::MAX, f32::min), all().fold(0.0, f32::max), after_one - 1.0, 1.0];
        assert_eq!([$ty::MIN, $ty::MAX, $ty::EPSILON, $ty::ONE].map($ty::to_f32), expected, stringify!($ty));
    })*};
}

#[test]
fn they_are_what_their_names_say() {
    check!(f8e4m3 f8e5m2 f8e4m3fnuz f8e5m2fnuz f6e2m3 f6e3m2 f4e2m1 e8m0);
    let least_normal = [
        (f8e4m3::MIN_POSITIVE.to_f32(), -6),
        (f8e5m2::MIN_POSITIVE.to_f32(), -14),
        (f8e4m3fnuz::MIN_POSITIVE.to_f32(), -7),
        (f8e5m2fnuz::MIN_POSITIVE.to_f32(), -15),
        (f6e2m3::MIN_POSITIVE.to_f32(), 0),
        (f6e3m2::MIN_POSITIVE.to_f32(), -2),
        (f4e2m1::MIN_POSITIVE.to_f32(), 0),
        (e8m0::MIN_POSITIVE.to_f32(), -127),
    ];
    least_normal.into_iter().for_each(|(value, power)| assert_eq!(f64::from(value), 2f64.powi(power)));
    let nans: [f32; 5] = [
        f8e4m3::NAN.into(),
        f8e5m2::NAN.into(),
        f8e4m3fnuz::NAN.into(),
        f8e5m2fnuz::NAN.into(),
        e8m0::NAN.into(),
    ];
    assert!(nans.into_iter().all(f32::is_nan));
    let others = [f8e5m2::INFINITY, f8e5m2::NEG_INFINITY, f8e5m2::ZERO].map(f8e5m2::to_f32);
    assert_eq!(others, [f32::INFINITY, f32::NEG_INFINITY, 0.0]);
}

#[kernel(workgroup = 32, types(f8e4m3, f8e4m3fnuz))]
fn quantise<Q>(x: f32, y: &mut [Q]) {
    y[0] = (x * Q::MAX as f32) as Q;
    y[1] = Q::EPSILON;
}

#[test]
fn a_kernel_has_them_too() -> Outcome {
    let device = Device::emulator(Target::Gfx942);
    let mut y = device.zeros(2)?;
    quantise::<f8e4m3fnuz>::launch(&device, 1, -0.5, &mut y)?;
    assert_eq!(y.download()?, [f8e4m3fnuz::from_f32(-120.0), f8e4m3fnuz::EPSILON]);
    Ok(())
}
