//! A flame graph as boxes, which follow the page's colours and width.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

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

/// Each node's place in `weights`, by that of its parent and its name. The root has the place 0.
struct Tree {
    nodes: BTreeMap<(usize, String), usize>,
    weights: Vec<u64>,
}

impl Tree {
    fn add(&mut self, Stack { frames, samples, .. }: Stack) {
        let mut place = 0;
        self.weights[0] = self.weights[0].saturating_add(samples);
        for mut frame in frames.into_iter().take(DEEPEST) {
            if let Some((end, _)) = frame.char_indices().nth(LONGEST_NAME) {
                frame = frame[..end].into();
            }
            let key = (place, frame);
            // Rows such as `[sleep]` come last, and are wide.
            let has_room = self.weights.len() < MOST_NODES || place == 0 && key.1.starts_with('[');
            if !has_room && !self.nodes.contains_key(&key) {
                break;
            }
            place = *self.nodes.entry(key).or_insert(self.weights.len());
            self.weights.resize(self.weights.len().max(place + 1), 0);
            self.weights[place] = self.weights[place].saturating_add(samples);
        }
    }

    /// The widest first.
    fn children(&self, parent: usize) -> Vec<(&String, usize)> {
        let below = self.nodes.range((parent, String::new())..(parent + 1, String::new()));
        let mut children: Vec<_> = below.map(|((_, name), &place)| (name, place)).collect();
        children.sort_by_key(|&(_, place)| Reverse(self.weights[place]));
        children
    }
}

/// The outermost first.
pub(super) fn boxes(stacks: impl Iterator<Item = Stack>) -> Vec<Flame> {
    let mut tree = Tree { nodes: BTreeMap::new(), weights: vec![0] };
    stacks.for_each(|stack| tree.add(stack));
    let mut boxes = Vec::new();
    let mut waiting = VecDeque::from([(0, 0.0, 0)]);
    while let Some((parent, mut left, depth)) = waiting.pop_front() {
        for (name, place) in tree.children(parent) {
            let share = tree.weights[place] as f64 / tree.weights[0] as f64;
            if share >= NARROWEST && boxes.len() < MOST_BOXES {
                boxes.push(Flame {
                    name: printable(name).into(),
                    left,
                    width: 100.0 * share,
                    depth,
                });
                waiting.push_back((place, left, depth + 1));
            }
            left += 100.0 * share;
        }
    }
    boxes
}
