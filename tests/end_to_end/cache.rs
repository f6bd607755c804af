//! Cache annotations, and Tensile's decoding. The expected spellings are `llc`'s and rocisa's.

use crate::Outcome;
use crate::listing::starting;
use wavesmith::cache::{CacheScope, Hint, decode_non_temporal, force_coherent};
use wavesmith::prelude::*;

const SCOPES: [CacheScope; 4] =
    [CacheScope::ComputeUnit, CacheScope::ShaderEngine, CacheScope::Device, CacheScope::System];

fn is_gfx12(target: Target) -> bool {
    target.name().starts_with("gfx12")
}

fn every_input() -> impl Iterator<Item = (Target, u8, Hint, bool)> {
    let pairs = Target::ALL.iter().flat_map(|&target| (0..8).map(move |bits| (target, bits)));
    pairs.flat_map(|(target, bits)| {
        Hint::ALL.iter().flat_map(move |&hint| [false, true].map(|nv| (target, bits, hint, nv)))
    })
}

#[test]
fn tensile_decoding_over_every_value_hint_and_target() {
    for (target, bits, hint, nv) in every_input() {
        let decoded = decode_non_temporal(target, bits, hint, nv).unwrap();
        let flags = u8::from(decoded.glc) + 2 * u8::from(decoded.slc) + 4 * u8::from(decoded.nt);
        let expected = if is_gfx12(target) {
            (0, Some(SCOPES[usize::from(bits % 4)]), Some(hint), nv)
        } else {
            (bits, None, None, false)
        };
        assert_eq!((flags, decoded.scope, decoded.hint, decoded.non_volatile), expected);
        assert_eq!(decode_non_temporal(target, bits + 8, hint, nv), None);
    }
}

#[test]
fn forced_coherence_over_every_value_hint_scope_and_target() {
    for (target, bits, hint, nv) in every_input() {
        let decoded = decode_non_temporal(target, bits, hint, nv).unwrap();
        let mut expected = decoded;
        if is_gfx12(target) {
            expected.scope = Some(if bits % 4 == 3 { CacheScope::System } else { CacheScope::Device });
            let mut unscoped = decoded;
            unscoped.scope = None;
            assert_eq!(force_coherent(target, unscoped).scope, Some(CacheScope::Device));
        } else {
            (expected.glc, expected.slc) = (true, true);
        }
        assert_eq!(force_coherent(target, decoded), expected);
    }
}

/// The modifiers of each load, and of each store, in the source's order.
fn modifiers(
    kernel: &Kernel,
    target: Target,
    options: Options,
) -> Result<([Vec<String>; 2], Compiled), wavesmith::Error> {
    let compiled = kernel.compile_with(target, &options.policy(Policy::Sequential))?;
    let after_address = |line: &str| line.split_once("offen").unwrap().1.trim().to_owned();
    let lists = ["buffer_load", "buffer_store"]
        .map(|prefix| starting(&compiled, prefix).into_iter().map(after_address).collect());
    Ok((lists, compiled))
}

#[kernel]
pub fn every_word(x: &[u32], y: &mut [u32]) {
    let i = local_id().x;
    #[cache(nontemporal)]
    y[i] = x[i];
    #[cache(scope = workgroup)]
    y[i] = x[i];
    #[cache(scope = device)]
    y[i] = x[i];
    #[cache(scope = system, nontemporal)]
    y[i] = x[i];
    #[cache(coherent)]
    y[i] = x[i];
    #[cache(hint = nt_ht, non_volatile)]
    y[i] = x[i];
}

#[test]
fn each_intent_gets_the_targets_own_bits_or_a_remark() -> Outcome {
    let (se, dev) = ("scope:SCOPE_SE", "scope:SCOPE_DEV");
    for &target in Target::ALL {
        let (expected, remarks) = match target.name() {
            "gfx908" | "gfx90a" => (
                [["glc slc", "", "glc", "glc slc", "glc", ""], ["glc slc", "", "", "glc slc", "glc slc", ""]],
                2,
            ),
            "gfx942" | "gfx950" => (
                [
                    ["nt", "sc0", "sc1", "sc0 nt sc1", "sc1", ""],
                    ["nt", "sc0", "sc1", "sc0 nt sc1", "sc0 sc1", ""],
                ],
                2,
            ),
            "gfx1030" => (
                [
                    ["slc", "glc", "glc dlc", "glc slc dlc", "glc dlc", ""],
                    ["glc slc", "", "", "glc slc", "glc slc", ""],
                ],
                2,
            ),
            name if name.starts_with("gfx11") => (
                [
                    ["slc dlc", "glc", "glc", "glc slc dlc", "glc", ""],
                    ["glc slc dlc", "", "", "glc slc dlc", "glc slc", ""],
                ],
                2,
            ),
            "gfx1200" | "gfx1201" => (
                [
                    ["th:TH_LOAD_NT", se, dev, "th:TH_LOAD_NT scope:SCOPE_SYS", dev, "th:TH_LOAD_NT_HT"],
                    ["th:TH_STORE_NT", se, dev, "th:TH_STORE_NT scope:SCOPE_SYS", dev, "th:TH_STORE_NT_HT"],
                ],
                1,
            ),
            _ => (
                [
                    ["th:TH_LOAD_NT", "", dev, "th:TH_LOAD_NT scope:SCOPE_SYS", dev, "th:TH_LOAD_NT_HT nv"],
                    [
                        "th:TH_STORE_NT",
                        "",
                        dev,
                        "th:TH_STORE_NT scope:SCOPE_SYS",
                        dev,
                        "th:TH_STORE_NT_HT nv",
                    ],
                ],
                0,
            ),
        };
        let (found, compiled) = modifiers(&every_word::kernel(), target, Options::new())?;
        let words =
            |list: &str| list.split(' ').map(str::to_owned).collect::<std::collections::BTreeSet<_>>();
        let sets = |lists: Vec<&str>| lists.into_iter().map(words).collect::<Vec<_>>();
        assert_eq!(
            sets(found.iter().flatten().map(String::as_str).collect()),
            sets(expected.concat()),
            "{target}"
        );
        let texts: std::collections::BTreeSet<&str> =
            compiled.remarks().iter().map(|remark| remark.text()).collect();
        assert_eq!(texts.len(), remarks, "{texts:?}");
        assert!(texts.iter().all(|text| compiled.assembly().contains(text)));
    }
    Ok(())
}

#[kernel]
fn tensile<const BITS: u32 = 0>(#[cache(bits = BITS)] x: &[u32], y: &mut [u32]) {
    #[cache(bits = BITS, coherent)]
    y[local_id().x] = 7;
    y[local_id().x] = x[local_id().x];
}

#[test]
fn bits_are_spelt_as_tensile_spells_them() -> Outcome {
    for (&target, bits) in Target::ALL.iter().flat_map(|target| (0..8).map(move |bits| (target, bits))) {
        let has_nt = matches!(target, Target::Gfx942 | Target::Gfx950);
        let row = match target {
            _ if is_gfx12(target) => ["", "scope:SCOPE_SE", "scope:SCOPE_DEV", "scope:SCOPE_SYS"],
            _ if has_nt => ["", "sc0", "sc1", "sc0 sc1"],
            _ => ["", "glc", "slc", "glc slc"],
        };
        let ([loads, stores], compiled) =
            modifiers(&tensile::kernel(), target, Options::new().param("BITS", bits))?;
        let forced = if is_gfx12(target) { (bits % 4).max(2) } else { 3 };
        for (found, expected) in [(&loads[0], row[bits % 4]), (&stores[0], row[forced])] {
            let (nt, rest): (Vec<&str>, Vec<&str>) = found.split_whitespace().partition(|&word| word == "nt");
            assert_eq!(
                (rest.join(" "), !nt.is_empty()),
                (expected.to_owned(), has_nt && bits >= 4),
                "{target} {bits}"
            );
        }
        assert_eq!(compiled.remarks().is_empty(), has_nt || bits < 4);
    }
    Ok(())
}

#[kernel]
fn write_back(y: &mut [u32]) {
    #[cache(hint = wb, scope = system)]
    y[local_id().x] = 1;
}

#[test]
fn a_hint_that_system_scope_would_turn_into_bypass_is_left_out() -> Outcome {
    let ([_, stores], compiled) = modifiers(&write_back::kernel(), Target::Gfx1201, Options::new())?;
    assert_eq!(stores, ["scope:SCOPE_SYS"]);
    assert!(compiled.remarks()[0].to_string().contains("cache.rs:"));
    Ok(())
}

#[kernel]
fn polling(#[cache(scope = system)] flag: &[u32], x: &[u32], y: &mut [u32]) {
    #[cache(scope = workgroup)]
    let twice = flag[0] + flag[0];
    y[local_id().x] = twice + x[0] + x[0];
}

#[test]
fn a_scoped_load_is_never_shared_made_scalar_or_weakened() -> Outcome {
    let compiled = polling::kernel().compile(Target::Gfx942)?;
    let loads = starting(&compiled, "buffer_load");
    assert!(loads.len() == 2 && loads.iter().all(|load| load.ends_with("sc0 sc1")), "{loads:?}");
    assert_eq!(starting(&compiled, "s_buffer_load").len(), 1);
    Ok(())
}

#[kernel]
fn publish(x: &[u32], y: &mut [u32], flag: &mut [u32]) {
    y[local_id().x] = x[local_id().x];
    #[cache(scope = system)]
    flag[local_id().x] = 1;
}

/// As `llc` does.
#[test]
fn gfx1201_completes_earlier_stores_before_one_at_system_scope() -> Outcome {
    let compiled = publish::kernel().compile(Target::Gfx1201)?;
    let code = crate::listing::code(&compiled);
    let store = code.iter().position(|line| line.ends_with("scope:SCOPE_SYS")).unwrap();
    assert!(code[..store].contains(&"s_wait_storecnt 0"), "{code:#?}");
    Ok(())
}
