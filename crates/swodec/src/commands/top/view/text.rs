//! Fits text into a number of terminal cells.

use ratatui::text::Span;

pub(super) fn width(text: &str) -> usize {
    Span::raw(text).width()
}

/// As many of `characters` as fill `room` cells.
fn leading(characters: impl Iterator<Item = char>, room: usize) -> Vec<char> {
    let mut used = 0;
    let fitting = characters.take_while(|character| {
        used += width(character.encode_utf8(&mut [0; 4]));
        used <= room
    });
    fitting.collect()
}

pub(super) fn start(text: &str, room: usize) -> String {
    leading(text.chars(), room).into_iter().collect()
}

/// Leaves the middle out, because names differ at both ends: `DMA1_…Handler`, `main.c:120`.
pub(super) fn shortened(text: &str, room: usize) -> String {
    if width(text) <= room {
        return text.into();
    }
    let Some(room) = room.checked_sub(1) else { return String::new() };
    let end_room = room / 3;
    let end: String = leading(text.chars().rev(), end_room).into_iter().rev().collect();
    format!("{}…{end}", start(text, room - end_room))
}

pub(super) fn left_aligned(text: &str, room: usize) -> String {
    let text = shortened(text, room);
    format!("{text}{}", " ".repeat(room.saturating_sub(width(&text))))
}

pub(super) fn right_aligned(text: &str, room: usize) -> String {
    let text = shortened(text, room);
    format!("{}{text}", " ".repeat(room.saturating_sub(width(&text))))
}
