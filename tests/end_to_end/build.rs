//! `Build`, outside a build script. examples/downstream uses it inside one.

use crate::kernels::saxpy::saxpy;
use std::path::Path;
use std::process::Command;
use wavesmith::prelude::*;

fn files(directory: &Path) -> Vec<String> {
    let mut names: Vec<String> = directory
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn it_writes_both_files_for_each_variant() {
    let out = tempfile::tempdir().unwrap();
    let build = Build::new().kernel(saxpy::kernel()).variant(saxpy::kernel(), Options::new().symbol("other"));
    build.target(Target::Gfx942).target(Target::Gfx942).out_dir(out.path()).emit().unwrap();
    assert_eq!(
        files(out.path()),
        ["other.gfx942.hsaco", "other.gfx942.s", "saxpy.gfx942.hsaco", "saxpy.gfx942.s"]
    );
    let written = std::fs::read(out.path().join("saxpy.gfx942.hsaco")).unwrap();
    assert_eq!(written, saxpy::kernel().compile(Target::Gfx942).unwrap().code_object());
}

#[test]
fn a_failure_writes_nothing() {
    let out = tempfile::tempdir().unwrap();
    let build = Build::new().kernel(saxpy::kernel()).target(Target::Gfx942).out_dir(out.path());
    for (options, expected) in [
        (Options::new(), "rename one"),
        (Options::new().param("N", 1), "no parameter"),
        (Options::new().symbol("../up"), "symbol"),
    ] {
        let error = build.clone().variant(saxpy::kernel(), options).emit().unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
    assert!(files(out.path()).is_empty());
}

/// The environment belongs to a whole process, so this test runs itself again in the part of a build script.
#[test]
fn targets_come_from_amdgpu_targets() {
    const AS_SCRIPT: &str = "WAVESMITH_TEST_AS_BUILD_SCRIPT";
    if std::env::var_os(AS_SCRIPT).is_some() {
        return Build::new().kernel(saxpy::kernel()).emit().unwrap();
    }
    let script = |targets: &str| {
        let out = tempfile::tempdir().unwrap();
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", "build::targets_come_from_amdgpu_targets", "--nocapture"]);
        let output = command
            .env(AS_SCRIPT, "1")
            .env("OUT_DIR", out.path())
            .env("AMDGPU_TARGETS", targets)
            .output()
            .unwrap();
        (String::from_utf8([output.stdout, output.stderr].concat()).unwrap(), files(out.path()))
    };
    let (said, written) = script(" GFX1201;gfx942:sramecc+:xnack-, gfx942\n");
    assert!(said.contains("cargo::rerun-if-env-changed=AMDGPU_TARGETS"), "{said}");
    assert_eq!(written, ["saxpy.gfx1201.hsaco", "saxpy.gfx1201.s", "saxpy.gfx942.hsaco", "saxpy.gfx942.s"]);
    assert!(
        script("gfx942;gfx9000")
            .0
            .contains("AMDGPU_TARGETS: unknown target \"gfx9000\"; the targets are gfx90a, ")
    );
    assert!(script("").0.contains("no target"));
}
