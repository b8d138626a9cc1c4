//! A flame graph as boxes, which follow the page's colours and width.

use std::collections::BTreeMap;

use swo_analysis::profile::Stack;

use crate::output::safe::printable;

/// A box of less than this part of the width is not drawn, nor is one that is deeper.
const NARROWEST: f64 = 0.002;
const DEEPEST: usize = 40;
const MOST_NODES: usize = 30_000;
const MOST_BOXES: usize = 1500;
const LONGEST_NAME: usize = 200;

pub(super) struct Flame {
    pub(super) name: String,
    /// In percent of the whole.
    pub(super) left: f64,
    pub(super) width: f64,
    pub(super) depth: usize,
}

#[derive(Default)]
struct Node {
    weight: u64,
    children: BTreeMap<String, Node>,
}

/// The outermost first.
pub(super) fn boxes(stacks: impl Iterator<Item = Stack>) -> Vec<Flame> {
    let (mut root, mut nodes) = (Node::default(), 0);
    for Stack { frames, samples, .. } in stacks {
        let mut node = &mut root;
        node.weight = node.weight.saturating_add(samples);
        for frame in frames.iter().take(DEEPEST) {
            let name: String = printable(frame).chars().take(LONGEST_NAME).collect();
            let is_new = !node.children.contains_key(&name);
            // Rows such as `[sleep]` come last, and are wide.
            if is_new && nodes >= MOST_NODES && !name.starts_with('[') {
                break;
            }
            nodes += usize::from(is_new);
            node = node.children.entry(name).or_default();
            node.weight = node.weight.saturating_add(samples);
        }
    }
    let mut boxes = Vec::new();
    let mut waiting = std::collections::VecDeque::from([(&root, 0.0, 0)]);
    while let Some((parent, mut left, depth)) = waiting.pop_front() {
        let mut children: Vec<_> = parent.children.iter().collect();
        children.sort_by_key(|(_, node)| std::cmp::Reverse(node.weight));
        for (name, node) in children {
            let share = node.weight as f64 / root.weight as f64;
            if share >= NARROWEST && boxes.len() < MOST_BOXES {
                boxes.push(Flame { name: name.clone(), left, width: 100.0 * share, depth });
                waiting.push_back((node, left, depth + 1));
            }
            left += 100.0 * share;
        }
    }
    boxes
}
