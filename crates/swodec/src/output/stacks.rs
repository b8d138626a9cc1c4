//! Stacks as folded lines or as a flame graph.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{self, Write};

use anyhow::Result;
use inferno::flamegraph::color::{Color, PaletteMap};
use swo_analysis::profile::Stack;

use super::{OutputFile, note, safe};

/// Stacks beyond these are narrower than a tenth of a pixel.
const MOST_FLAMES: usize = 12_000;
/// The drawing needs the text of all stacks at once.
const MOST_TEXT: usize = 8 << 20;
const TOO_NARROW: &str = "[too narrow to draw]";
/// Each stack repeats its callers, so the text grows with the square of the depth.
const DEEPEST: usize = 200;
const TOO_DEEP: &str = "[too deep to draw]";
const EMPTY_GRAPH: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" width="300" height="40"><text x="10" y="25">Nothing to draw</text></svg>"#;

pub fn write_folded(out: &mut dyn Write, mut all: impl Iterator<Item = Stack>) -> io::Result<()> {
    all.try_for_each(|stack| writeln!(out, "{}", folded(&stack)))
}

fn folded(stack: &Stack) -> String {
    let frames = stack.frames.iter().map(|frame| safe::frame(frame));
    format!("{} {}", frames.collect::<Vec<_>>().join(";"), stack.samples)
}

/// Cuts stacks at [`DEEPEST`]. Those with the same callers come in a row, and become one.
fn cut_deep(stacks: impl Iterator<Item = Stack>) -> impl Iterator<Item = Stack> {
    let mut stacks = stacks.peekable();
    std::iter::from_fn(move || {
        let mut stack = stacks.next()?;
        if stack.frames.len() > DEEPEST {
            stack.frames.truncate(DEEPEST);
            while let Some(next) = stacks.next_if(|next| next.frames.starts_with(&stack.frames)) {
                stack.samples += next.samples;
            }
            stack.frames.push(TOO_DEEP.into());
        }
        Some(stack)
    })
}

/// The widest stacks as folded lines, and one more line for all the others.
fn widest(stacks: impl Iterator<Item = Stack>) -> Vec<String> {
    let mut kept = BinaryHeap::new();
    let mut text = 0;
    let mut slivers = 0;
    for stack in stacks {
        let is_summary = stack.frames.iter().all(|frame| frame.starts_with('['));
        let line = folded(&stack);
        text += line.len();
        kept.push((Reverse((is_summary, stack.samples)), line));
        while (kept.len() > MOST_FLAMES || text > MOST_TEXT)
            && let Some((Reverse((_, samples)), narrowest)) = kept.pop()
        {
            text -= narrowest.len();
            slivers += samples;
        }
    }
    let others = (slivers > 0).then(|| format!("{TOO_NARROW} {slivers}"));
    kept.into_iter().map(|(_, line)| line).chain(others).collect()
}

pub fn write_flame_graph(
    stacks: impl Iterator<Item = Stack>,
    (title, unit): (&str, &str),
    mut file: OutputFile,
) -> Result<()> {
    let lines = widest(cut_deep(stacks));
    if lines.is_empty() {
        file.spare_old_if(true)?;
        note("the flame graph is empty, as there is nothing to draw");
        file.write(|out| out.write_all(EMPTY_GRAPH.as_bytes()))?;
        return file.commit();
    }
    // Code is drawn in warm colours, so what is no code must not be.
    let mut palette = PaletteMap::default();
    palette.insert("[sleep]", Color::new(150, 190, 230));
    for name in ["[outside]", "[suspect]", TOO_NARROW, TOO_DEEP] {
        palette.insert(name, Color::new(190, 190, 190));
    }
    let mut options = inferno::flamegraph::Options::default();
    options.title = title.into();
    options.count_name = unit.into();
    options.deterministic = true;
    options.palette_map = Some(&mut palette);
    file.write(|out| {
        inferno::flamegraph::from_lines(&mut options, lines.iter().map(|l| &l[..]), out)
    })?;
    file.commit()
}
