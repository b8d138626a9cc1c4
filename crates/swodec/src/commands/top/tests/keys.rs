//! Focus, scrolling, sorting and zoom.

use ratatui::crossterm::event::KeyCode::{
    BackTab, Char, Down, End, Enter, Esc, Home, PageDown, PageUp, Tab, Up,
};
use swo_analysis::Labels;

use super::{Choice, Screen, crowded, fed, line_with, press, printed, showing};
use crate::commands::top::model::KEPT_LINES;
use crate::commands::top::table::KEPT_ROWS;

fn screen_of(bytes: &[u8]) -> Screen {
    let labels = Labels::default();
    showing(&fed(&labels, bytes), &labels, Choice::default())
}

fn console_of(lines: usize) -> Screen {
    screen_of(&printed(&(0..lines).map(|number| format!("line {number};\n")).collect::<String>()))
}

#[track_caller]
fn assert_shows(text: &str, words: &[&str]) {
    let mut rest = text;
    for word in words {
        rest = rest.split_once(word).unwrap_or_else(|| panic!("no {word} in order in\n{text}")).1;
    }
}

#[test]
fn tab_goes_round_the_panes_that_have_data() {
    let mut screen = crowded();
    screen.snapshot.threads.rows.clear();
    for title in ["Tags", "Exceptions", "Watched", "Console", "Functions"] {
        let text = press(&mut screen, &[Tab]);
        assert!(text.contains(&format!("▶ {title}")) && text.matches('▶').count() == 1, "{text}");
    }
    assert_shows(&press(&mut screen, &[BackTab]), &["▶ Console"]);
}

#[test]
fn a_pane_fills_the_screen_and_scrolls_while_paused() {
    let mut screen = crowded();
    let text = press(&mut screen, &[Char('p'), BackTab, BackTab, Enter]);
    assert_shows(&text, &["Fault: HardFault", "▶ Watched", "↓ 21 more"]);
    assert!(!text.contains("Console") && !text.contains("↑ "), "{text}");
    assert_shows(&press(&mut screen, &[Down, Char('j'), Char('k')]), &["↑ 1 more", "↓ 20 more"]);
    assert_shows(&press(&mut screen, &[PageDown]), &["↑ 16 more", "↓ 5 more"]);
    assert_shows(&press(&mut screen, &[End, Down]), &["↑ 21 more", "port35"]);
    assert_shows(&press(&mut screen, &[PageUp]), &["↑ 6 more"]);
    assert_eq!(press(&mut screen, &[Home, Up]), text);
    assert_eq!(press(&mut screen, &[Char('?'), Esc]), text);
    assert_shows(&press(&mut screen, &[Esc]), &["paused", "Functions", "Console"]);
}

#[test]
fn the_console_follows_unless_it_is_scrolled_back() {
    let mut screen = console_of(KEPT_LINES);
    assert_shows(&press(&mut screen, &[]), &["↑ 981 more", "line 999;"]);
    assert_shows(&press(&mut screen, &[Up]), &["line 980;", "line 998;", "↓ 1 more"]);
    screen.snapshot = console_of(KEPT_LINES + 10).snapshot;
    assert_shows(&press(&mut screen, &[]), &["↑ 980 more", "line 980;", "↓ 11 more"]);
    assert_shows(&press(&mut screen, &[Home]), &["↑ 10 more, not kept", "line 10;"]);
    press(&mut screen, &[End]);
    screen.snapshot = console_of(KEPT_LINES + 20).snapshot;
    assert_shows(&press(&mut screen, &[]), &["line 1019;"]);
}

#[test]
fn rows_that_are_not_kept_are_counted() {
    let addresses = (0..KEPT_ROWS as u32 + 7).map(|index| 0x0800_0000 + 2 * index);
    // 0x17 begins a PC sample.
    let samples = addresses.flat_map(|address| [0x17].into_iter().chain(address.to_le_bytes()));
    let mut screen = screen_of(&samples.collect::<Vec<_>>());
    assert_shows(&press(&mut screen, &[]), &["↓ 989 more"]);
    assert_shows(&press(&mut screen, &[End]), &["↑ 982 more", "↓ 7 more, not kept"]);
}

#[test]
fn tables_sort_by_numbers_and_a_fault_stays_first() {
    // The exception is entered, and left one tick later.
    let run = |number: u8| [0x0e, number, 0x10, 0x10, 0x0e, number, 0x20, 0x10];
    let runs = [run(15).repeat(10), run(11).repeat(9), run(14).repeat(100), run(3).repeat(20)];
    let mut screen = screen_of(&runs.concat());
    assert_shows(&press(&mut screen, &[]), &["▼cpu", "HardFault", "PendSV", "SysTick", "SVCall"]);
    press(&mut screen, &[Char('p')]);
    let by_name = press(&mut screen, &[Char('s'); 7]);
    assert_shows(&by_name, &["name▲", "HardFault", "PendSV", "SVCall", "SysTick"]);
    let by_count = press(&mut screen, &[Char('s')]);
    assert_shows(&by_count, &["▼count", "HardFault", "PendSV", "SysTick", "SVCall"]);
    let reversed = press(&mut screen, &[Char('S')]);
    assert_shows(&reversed, &["▲count", "HardFault", "SVCall", "SysTick", "PendSV"]);
}

#[test]
fn the_sorted_column_shows_beside_max_and_unknown_numbers_come_last() {
    let mut screen = crowded();
    let text = press(&mut screen, &[Tab, Tab, Tab, Char('s'), Char('S')]);
    assert_shows(line_with(&text, "▲min"), &["▲min", "max"]);
    assert!(!text.contains("DMA1"), "{text}");
}
