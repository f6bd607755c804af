//! A user's comment, message, name or file name stays text wherever we write it.

use crate::Outcome;
use crate::listing::starting;
use wavesmith::__private::{from_graph, graph_of};
use wavesmith::Profiler;
use wavesmith::prelude::*;

#[kernel]
pub fn awkward(null: &mut [u32], größe: u32) {
    #[priority(1, "one\ns_endpgm\r/* two\" [label=<<b>]; </script>")]
    {
        assert!(größe > 0, "three\n\ts_endpgm\u{2028}.end_amdgpu_metadata \"]; <b> <!-- \\");
        assert!(
            größe // "]; <b>
            < 9
        );
        if größe /* "]; <b>
        s_endpgm */ > 1
        {
            #[cache(non_volatile)]
            null[1] = null[0];
        }
    }
}

const FILE: &str = "src/a\ns_endpgm\r\"]; <b></script>\\";

/// The kernel as if it were in a file with an awkward name, and had called a function in another.
pub fn in_awkward_files() -> Kernel {
    let mut graph = graph_of(&awkward::kernel()).clone();
    let source = &mut graph.declarations.source;
    source.files[0].path = format!("{FILE}x\ns_endpgm");
    source.files.push(source.files[0].clone());
    source.positions.iter_mut().step_by(2).for_each(|position| position.line.file = 1);
    from_graph(graph)
}

#[test]
fn it_adds_no_line_to_the_assembly() -> Outcome {
    for kernel in [awkward::kernel(), in_awkward_files()] {
        let compiled = kernel.compile(Target::Gfx942)?;
        let text = compiled.assembly();
        assert!(text.contains(r"; one\ns_endpgm\r/* two") && !text.contains(['\r', '\u{2028}']), "{text}");
        let instructions = starting(&compiled, "").into_iter().filter(|line| !line.ends_with(':'));
        assert_eq!(instructions.count() as u32, compiled.stats().instructions, "{text}");
        assert_eq!(
            text.lines().filter(|line| line.trim_start().starts_with("s_endpgm")).count(),
            starting(&compiled, "s_endpgm").len()
        );
    }
    Ok(())
}

#[test]
fn a_symbol_that_could_is_refused() {
    for symbol in ["two\nlines", "a b", "a;b", "a\"b", "<b>", "a\0", ""] {
        let error =
            awkward::kernel().compile_with(Target::Gfx942, &Options::new().symbol(symbol)).unwrap_err();
        assert!(
            error.messages()[0].text().contains("symbol") && !error.messages()[0].text().contains('\n'),
            "{error}"
        );
    }
}

#[test]
fn it_stays_inside_the_strings_of_dot() {
    let dot = in_awkward_files().to_dot();
    let (mut outside, mut is_quoted, mut characters) = (String::new(), false, dot.chars());
    while let Some(character) = characters.next() {
        match character {
            '"' => is_quoted = !is_quoted,
            '\\' if is_quoted => _ = characters.next(),
            _ => outside.extend((!is_quoted).then_some(character)),
        }
    }
    assert!(dot.contains("three") && dot.contains("two") && !is_quoted, "{dot}");
    assert!(!outside.contains('<') && !outside.contains("s_endpgm"), "{dot}");
}

#[test]
fn it_adds_no_markup_to_a_profile() -> Outcome {
    for kernel in [awkward::kernel(), in_awkward_files()] {
        let compiled = kernel.compile(Target::Gfx942)?;
        let launch = |device: &Device| awkward::launch_with(device, &compiled, 1, &mut device.zeros(2)?, 2);
        let profile = Profiler::new(Target::Gfx942).profile(launch)?;
        let page = profile.to_html(env!("CARGO_MANIFEST_DIR"));
        assert!(page.contains(r"\u003cb>") && !page.contains("<b>") && !page.contains("<!--"));
        assert_eq!(page.matches("</script>").count(), page.matches("<script").count());
        for json in [profile.to_json(), profile.to_perfetto()] {
            assert!(serde_json::from_str::<serde_json::Value>(&json).is_ok());
        }
    }
    Ok(())
}
