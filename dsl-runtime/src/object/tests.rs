//! Tests of whole code objects: what is written can be read back, and is what LLVM makes from our assembly.

use std::process::Command;

use super::*;
use crate::target::Target;

const S_NOP_1: u32 = 0xbf80_0001;

/// Kernels that differ in every way that the descriptor and metadata can.
fn kernels(target: Target) -> Vec<KernelCode> {
    let caps = target.caps();
    let symbols = ["y", "größe", "v0", "s_endpgm", "null", "_1e3", "exec", "plain"];
    let names = ["y", "n", "on", "null", "π", "12", "a: \"b\" # ; // c\n.end_amdgpu_metadata", "true"];
    let kernel = |(n, symbol): (usize, &str)| {
        let mut arguments = Arguments::default();
        for (k, name) in names[..n].iter().enumerate() {
            let buffer = ArgumentKind::Buffer([Access::Read, Access::ReadWrite][k % 2]);
            arguments.push(
                *name,
                "[f32; 4]*",
                8 >> (k % 4),
                if k % 4 == 0 { buffer } else { ArgumentKind::Value },
            );
        }
        let mut source = SourceMap::default();
        source.set_line(4, "src/a.rs", 7);
        source.set_line(12, "src/a.rs", 0);
        source.set_trap(8, "it holds");
        let share = |all: u32| all * n as u32 / 7;
        KernelCode {
            symbol: symbol.to_owned(),
            code: vec![S_NOP_1; 4 + 20 * n],
            registers: Registers {
                vgprs: share(caps.vgprs),
                agprs: share(caps.agprs) * (n as u32 % 2),
                sgprs: share(caps.sgprs),
            },
            lds_bytes: share(caps.lds_bytes),
            workgroup: [32, 1 + n as u32, 2],
            arguments,
            needs: EntryNeeds {
                preloaded: 0,
                kernarg_pointer: n > 0,
                group_ids: [n & 1 != 0, n & 2 != 0, n & 4 != 0],
                work_item_dimensions: n as u32 % 4,
                group_counts: n % 3 == 2,
                dynamic_lds: n % 4 == 1,
            },
            source,
        }
    };
    symbols.into_iter().enumerate().map(kernel).collect()
}

fn assert_holds(object: &CodeObject, target: Target, kernels: &[KernelCode]) {
    assert_eq!((object.target, object.kernels.len()), (target, kernels.len()));
    for (read, written) in object.kernels.iter().zip(kernels) {
        assert_eq!(read.metadata, written.metadata(target));
        assert_eq!(Descriptor { entry_offset: 0, ..read.descriptor.clone() }, written.descriptor(target));
        assert_eq!(object.code(read), S_NOP_1.to_le_bytes().repeat(written.code.len()));
    }
}

#[test]
fn reads_what_it_writes() {
    for &target in Target::ALL {
        let kernels = kernels(target);
        let object = CodeObject::read(&write(target, &kernels).unwrap()).unwrap();
        assert_holds(&object, target, &kernels);
        let source = &object.kernel("größe").unwrap().source;
        let lines = [0, 4, 8, 12].map(|offset| source.line(offset).map(|line| line.to_string()));
        assert_eq!(lines, [None, Some("src/a.rs:7".into()), Some("src/a.rs:7".into()), None]);
        assert_eq!([source.trap(4), source.trap(8)], [None, Some("it holds")]);
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_makes_the_same_object_from_the_assembly() {
    let directory = tempfile::tempdir().unwrap();
    let run = |line: &str| {
        let mut words = line.split(' ');
        let output =
            Command::new(words.next().unwrap()).args(words).current_dir(&directory).output().unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout).into_owned()
    };
    for &target in Target::ALL {
        let kernels = kernels(target);
        let bodies: Vec<_> = kernels.iter().map(|kernel| "\ts_nop 1\n".repeat(kernel.code.len())).collect();
        let parts: Vec<_> = kernels.iter().zip(bodies.iter().map(String::as_str)).collect();
        let ours = write(target, &kernels).unwrap();
        std::fs::write(directory.path().join("k.s"), assembly(target, &parts).unwrap()).unwrap();
        std::fs::write(directory.path().join("ours"), &ours).unwrap();
        run(&format!("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu={target} -filetype=obj k.s -o k.o"));
        run("ld.lld-22 -shared k.o -o theirs");
        let theirs = std::fs::read(directory.path().join("theirs")).unwrap();
        assert_eq!((&ours[..24], &ours[48..52]), (&theirs[..24], &theirs[48..52]), "identity and flags");

        let [ours, theirs] = [ours, theirs].map(|file| CodeObject::read(&file).unwrap());
        assert_holds(&theirs, target, &kernels);
        assert_eq!(ours.segments[1].bytes, theirs.segments[1].bytes, "the code and its padding");
        for (a, b) in ours.kernels.iter().zip(&theirs.kernels) {
            let [a, b] = [(&ours, a), (&theirs, b)].map(|(object, kernel)| {
                object.bytes(kernel.entry - kernel.descriptor.entry_offset as u64, 64).unwrap()
            });
            assert_eq!((&a[..16], &a[24..]), (&b[..16], &b[24..]), "{target}: the descriptor");
        }
        assert_eq!(run("llvm-readelf-22 --notes ours"), run("llvm-readelf-22 --notes theirs"));
        for file in ["ours", "theirs"] {
            let by_hash = run(&format!("llvm-readelf-22 --hash-symbols {file}"));
            assert_eq!(
                by_hash.matches(".kd\n").count(),
                2 * kernels.len(),
                "both hash tables reach each symbol"
            );
        }
        run("llvm-readelf-22 --all ours");
        let object = std::fs::read(directory.path().join("k.o")).unwrap();
        assert_eq!(CodeObject::read(&object).unwrap_err(), ReadError::Relocatable);
    }
}

#[test]
fn entry_registers_follow_each_abi() {
    let needs = EntryNeeds { kernarg_pointer: true, group_ids: [true, false, true], ..EntryNeeds::default() };
    let ids = |target| entry_registers(target, needs).group_ids;
    assert_eq!(ids(Target::Gfx942), [Some(GroupId::Sgpr(2)), None, Some(GroupId::Sgpr(3))]);
    assert_eq!(ids(Target::Gfx1100), [Some(GroupId::Sgpr(14)), None, Some(GroupId::Sgpr(15))]);
    assert_eq!((ids(Target::Gfx1101), ids(Target::Gfx1102)), (ids(Target::Gfx942), ids(Target::Gfx1100)));
    assert_eq!(ids(Target::Gfx1201), [Some(GroupId::Ttmp(9)), None, Some(GroupId::TtmpHigh(7))]);
}

#[test]
fn occupancy_takes_the_tightest_bound() {
    let waves =
        |target, vgprs, agprs, sgprs, lds| occupancy(target, Registers { vgprs, agprs, sgprs }, lds, 256);
    assert_eq!(waves(Target::Gfx942, 64, 0, 20, 0), 8);
    assert_eq!(waves(Target::Gfx942, 65, 64, 20, 0), 3);
    assert_eq!(waves(Target::Gfx942, 8, 0, 100, 0), 7);
    assert_eq!(waves(Target::Gfx942, 8, 0, 20, 32 << 10), 2);
    assert_eq!(waves(Target::Gfx1100, 97, 0, 106, 0), 12);
    for target in [Target::Gfx1030, Target::Gfx1102, Target::Gfx1150] {
        assert_eq!(waves(target, 97, 0, 106, 0), 9);
    }
    assert_eq!(
        [(24, 24), (65, 64), (8, 129)].map(|(vgprs, agprs)| waves(Target::Gfx908, vgprs, agprs, 20, 0)),
        [10, 3, 1]
    );
    assert_eq!(occupancy(Target::Gfx942, Registers { vgprs: 129, agprs: 0, sgprs: 8 }, 0, 1024), 0);
    assert_eq!([1024, 256].map(|items| vgpr_budget(Target::Gfx942, items, 1)), [128, 512]);
}

#[test]
fn refuses_what_cannot_be_written() {
    let named =
        |symbol: &str| KernelCode { symbol: symbol.into(), workgroup: [1; 3], ..KernelCode::default() };
    let error = |kernels: &[KernelCode]| write(Target::Gfx942, kernels).unwrap_err();
    for symbol in ["", "1a", "a b", "a\n", "a\0", ".text"] {
        assert_eq!(error(&[named(symbol)]), WriteError::Symbol(symbol.into()));
    }
    assert_eq!(error(&[named("a"), named("a")]), WriteError::Duplicate("a".into()));
    let message = error(&[KernelCode { lds_bytes: 65537, ..named("a") }]).to_string();
    assert_eq!(message, "`a` needs 65537 bytes of LDS, and gfx942 has 65536");
}

#[test]
fn names_what_a_foreign_file_is() {
    let file = write(Target::Gfx942, &kernels(Target::Gfx942)[..2]).unwrap();
    let patched = |offset: usize, byte: u8| {
        let mut file = file.clone();
        file[offset] = byte;
        CodeObject::read(&file).unwrap_err()
    };
    assert_eq!(CodeObject::read(b"").unwrap_err(), ReadError::Empty);
    assert_eq!(CodeObject::read(b"\t.text\n").unwrap_err(), ReadError::NotElf);
    assert_eq!(CodeObject::read(b"__CLANG_OFFLOAD_BUNDLE__\x02").unwrap_err(), ReadError::Bundle);
    assert_eq!(patched(18, 62), ReadError::Machine(62));
    assert_eq!(patched(7, 65), ReadError::OsAbi(65));
    assert_eq!(patched(8, 1), ReadError::Version(3));
    assert!(matches!(patched(48, 0x2f), ReadError::Target(name) if name.ends_with("(machine 0x2f)")));
    for length in 4..file.len() {
        assert!(matches!(CodeObject::read(&file[..length]), Err(ReadError::Truncated { .. })), "{length}");
    }
}
