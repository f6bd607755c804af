#[path = "src/kernel.rs"]
mod kernel;

fn main() -> Result<(), wavesmith::Error> {
    wavesmith::Build::new().kernel(kernel::count_below::kernel()).bundle("ops").emit()
}
