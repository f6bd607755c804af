mod kernels;

use kernels::{by_four, scale};
use wavesmith::{Build, Target};

fn main() -> Result<(), wavesmith::Error> {
    // Without `target`, the targets would come from AMDGPU_TARGETS.
    Build::new()
        .kernel(scale::kernel())
        .variant(scale::kernel(), by_four())
        .target(Target::Gfx942)
        .target(Target::Gfx1201)
        .emit()
}
