//! The instructions that tile kernels rest on give the host's results in kernels that our compiler had no
//! part in, so that a mistake which it shared with the emulator could not cancel out.

use wavesmith_runtime::object::CodeObject;
use wavesmith_runtime::target::Target;

use crate::cases::{movers, products};
use crate::llvm::clang;
use crate::rules::run_checked;

#[test]
#[ignore = "needs LLVM 22"]
fn matrix_instructions_and_movers_give_the_hosts_results() {
    let (mut faults, mut counts) = (Vec::new(), [0; 2]);
    for &target in Target::ALL {
        let (products, movers) = (products::all(target), movers::cases(target));
        counts = [counts[0] + products.len(), counts[1] + movers.len()];
        let arms =
            products.iter().zip(0..).map(|(product, n)| format!("case {n}: {}; break; ", product.statement));
        let source = format!(
            "#define INSTRUCTIONS {}\n#include \"products.cl\"\n#include \"movers.cl\"\n",
            arms.collect::<String>()
        );
        let object = CodeObject::read(&clang(target, "-O1 -I tests/corpus/kernels -", &source)).unwrap();
        let products =
            products.iter().zip(0..).map(|(product, n)| (product.statement.clone(), product.case(target, n)));
        let movers =
            movers.into_iter().zip(0..).map(|(case, n)| (format!("{} (case {n})", case.kernel), case));
        for (name, case) in products.chain(movers) {
            let fault = run_checked(&object, &case, 1).unwrap_or_else(|error| Some(error.to_string()));
            faults.extend(fault.map(|fault| format!("{target}: {name}: {fault}")));
        }
    }
    println!("{} products and {} moves", counts[0], counts[1]);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
