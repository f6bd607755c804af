//! Atomics on 16-bit elements: takes an access to a whole word that the source map marks as meant for one half, and
//! gives the bytes that can race.
//!
//! Such an atomic is a loop of compare-and-swaps. Each writes the other half back as it was at that instant, so it cannot
//! disturb an access to that half. The half that is meant is the one in which the new word differs from the expected
//! one. The load that seeds the loop is only a guess, and races with nothing.

use super::quotient::lane_value;
use crate::check::op::CheckedOp;
use crate::emulate::wave::each_lane;
use crate::emulate::{Access, Wave};

/// The part of `access` that it may change. `addresses` is room for the result's.
pub(super) fn changed<'a>(
    op: &CheckedOp,
    wave: &Wave,
    access: &Access<'_>,
    addresses: &'a mut [u64; 64],
) -> Access<'a> {
    let mut lanes = 0;
    for lane in each_lane(access.lanes) {
        let words = op.data().flat_map(|data| (0..data.count).map(move |word| data.part(word.into(), 1)));
        let difference = words.fold(0, |all, word| all ^ lane_value(wave, word.into(), lane));
        lanes |= u64::from(difference != 0) << lane;
        addresses[lane] = access.addresses[lane] + if difference >> 16 != 0 { 2 } else { 0 };
    }
    Access { kind: access.kind, lanes, addresses, bytes: 2, data: &[] }
}
