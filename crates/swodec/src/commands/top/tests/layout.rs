//! What fits at each size.

use ratatui::crossterm::event::KeyCode::{Char, End, Tab};
use swo_analysis::{Labels, ValueType};

use super::{Choice, Overlay, PANES, crowded, drawn, fed, line_with, press, showing};

#[test]
fn every_pane_of_a_crowded_screen_shows_rows_and_marks_the_rest() {
    let text = drawn(&mut crowded(), 80, 24);
    let rows =
        ["Threads", "crc32", "tag ", "thread0", "ADC_IRQHandler", "comparator 0", "line 49;"];
    assert!(PANES.iter().chain(&rows).all(|word| text.contains(word)), "{text}");
    assert_eq!(text.matches(" more ").count(), 6, "{text}");
    assert!(line_with(&text, "Console").contains("more"), "{text}");
}

#[test]
fn exceptions_keep_max_when_narrow_and_gain_columns_when_wide() {
    let mut screen = crowded();
    screen.snapshot.threads.rows.clear();
    let narrow = drawn(&mut screen, 80, 24);
    let headings = line_with(&narrow, "▼cpu");
    assert!(headings.contains("max") && !headings.contains("per s"), "{narrow}");

    let wide = drawn(&mut screen, 200, 50);
    let headings = line_with(&wide, "▼cpu");
    assert!(["min", "p99", "period", "jitter"].iter().all(|it| headings.contains(it)), "{wide}");
    // The longest name in Tags is stage35, and two spaces follow it.
    assert!(wide.contains("stage4   12.34 us"), "{wide}");
}

#[test]
fn a_graph_has_the_scale_of_the_values_that_it_shows() {
    let mut labels = Labels::default();
    labels.text_ports = vec![1];
    labels.ports.entry(1).or_default().value_type = Some(ValueType::Float);
    let values = [&[900.0][..], &[0.0; 100], &[-2.5, f32::INFINITY, 7.5, f32::NAN, 1.0]].concat();
    // 0x0b begins a word on port 1.
    let bytes = values.iter().flat_map(|value| [0x0b].into_iter().chain(value.to_le_bytes()));
    let top = fed(&labels, &bytes.collect::<Vec<_>>());
    let mut screen = showing(&top, &labels, Choice::default());
    let narrow = drawn(&mut screen, 80, 24);
    let row = line_with(&narrow, "▃▁█▃");
    assert!(row.contains(" -2.5 ") && row.contains(" 7.5 "), "{narrow}");
    assert!(drawn(&mut screen, 200, 50).contains(" 900.0 "));
}

#[test]
fn a_long_note_is_cut_and_a_key_shows_all_of_it() {
    let mut screen = crowded();
    let text = drawn(&mut screen, 80, 24);
    assert!(text.contains("(n shows all)") && !text.contains("ends here"), "{text}");
    let text = press(&mut screen, &[Char('n')]);
    assert!(text.contains(r"\x1b[2J") && text.contains("here"), "{text}");
}

#[test]
fn the_key_line_and_the_help_fit_80_columns() {
    let text = press(&mut crowded(), &[Char('?')]);
    assert!(line_with(&text, "q quit").contains("s/S sort z zoom ? help"), "{text}");
    let help = ["Shift-Tab", "PgUp", "Esc goes back", "of a live stream", "--clock is given."];
    assert!(help.iter().all(|words| text.contains(words)), "{text}");
}

#[test]
fn a_small_terminal_shows_one_pane_at_a_time() {
    let mut screen = crowded();
    screen.press(Tab.into());
    let text = drawn(&mut screen, 40, 12);
    assert!(text.contains("▶ Tags") && !text.contains("Functions"), "{text}");
}

#[test]
fn no_size_panics() {
    let mut screen = crowded();
    for width in [1, 2, 3, 5, 12, 30, 52, 60, 300] {
        for height in [1, 2, 4, 5, 6, 7, 8, 19, 20, 21, 60] {
            for overlay in [None, Some(Overlay::Help), Some(Overlay::Note)].repeat(2) {
                screen.overlay = overlay;
                assert_eq!(drawn(&mut screen, width, height).lines().count(), usize::from(height));
                screen.press(End.into());
                screen.press(Tab.into());
            }
        }
    }
}
