//! The functions that renumber workgroups for the caches' sake. Each is a bijection.

/// The hardware deals groups to chiplets in turn; this gives each chiplet's share consecutive numbers. The first
/// `count % chiplets` shares have one group more than the rest.
pub fn remap_chiplets(id: u32, count: u32, chiplets: u32) -> u32 {
    let chiplets = chiplets.max(1);
    let (chiplet, turn) = (id % chiplets, id / chiplets);
    let (share, extra) = (count / chiplets, count % chiplets);
    chiplet * share + chiplet.min(extra) + turn
}

/// `[row, col]`, numbered down each column of a band, band after band. The last band may be lower.
pub fn remap_bands(id: u32, rows: u32, cols: u32, height: u32) -> [u32; 2] {
    let height = height.min(rows).max(1);
    let area = height * cols;
    let (band, within) = (id / area, id % area);
    let top = band * height;
    let height = height.min(rows - top);
    let (down, col) = (within % height, within / height);
    [top + down, col]
}
