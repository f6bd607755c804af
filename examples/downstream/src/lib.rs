//! Code objects that were compiled by build.rs. At run time this crate depends on nothing.

/// One kernel for one target, ready for `hipModuleLoadData`.
pub struct Embedded {
    pub symbol: &'static str,
    pub target: &'static str,
    pub code_object: &'static [u8],
    pub assembly: &'static str,
}

macro_rules! embed {
    ($symbol:literal, $target:literal) => {
        Embedded {
            symbol: $symbol,
            target: $target,
            code_object: include_bytes!(concat!(env!("OUT_DIR"), "/", $symbol, ".", $target, ".hsaco")),
            assembly: include_str!(concat!(env!("OUT_DIR"), "/", $symbol, ".", $target, ".s")),
        }
    };
}

pub const KERNELS: [Embedded; 4] = [
    embed!("scale", "gfx942"),
    embed!("scale", "gfx1201"),
    embed!("scale_by_four", "gfx942"),
    embed!("scale_by_four", "gfx1201"),
];
