//! The screen, on ratatui's test backend.

use std::time::Instant;

use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::KeyCode;
use swo_analysis::symbols::Symbols;
use swo_analysis::timeline::Labels;
use swo_analysis::{Pipeline, Settings};

use super::model::{Model, WINDOW};
use super::screen::{Request, Screen};
use super::snapshot::{Choice, Snapshot};
use super::view;

const PANES: [&str; 5] = ["Functions", "Exceptions", "Tags", "Watched", "Console"];

fn testdata(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../testdata/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn fed(labels: &Labels<'_>, bytes: &[u8]) -> Pipeline<Model> {
    let mut pipeline = Pipeline::new(Model::new(labels, Settings::default()), Settings::default());
    pipeline.feed(bytes);
    pipeline.finish();
    pipeline
}

fn showing(model: &Model, labels: &Labels<'_>, choice: Choice) -> Screen {
    let mut screen = Screen::default();
    screen.snapshot = Snapshot::take(model, labels, choice);
    screen
}

fn drawn(screen: &Screen, width: u16, height: u16) -> String {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| view::draw(frame, screen)).unwrap();
    terminal.backend().to_string()
}

#[test]
fn every_pane_shows_at_both_usual_sizes_and_no_size_breaks_the_layout() {
    let symbols = Symbols::parse(&testdata("demo.elf")).unwrap();
    let mut labels = Labels::default();
    labels.symbols = Some(&symbols);
    let model = fed(&labels, &testdata("demo.bin")).consumer;
    let mut screen = showing(&model, &labels, Choice::default());
    for (width, height) in [(120, 40), (80, 24)] {
        let text = drawn(&screen, width, height);
        let rows =
            ["CPU load", "crc32", "ADC_IRQHandler", "tag 2", "comparator 0", "motor: at speed"];
        assert!(PANES.iter().chain(&rows).all(|word| text.contains(word)), "{text}");
    }
    screen.help = true;
    for (width, height) in [(1, 1), (2, 50), (300, 2), (20, 8)] {
        assert_eq!(drawn(&screen, width, height).lines().count(), usize::from(height));
    }
    let by_line = showing(&model, &labels, Choice { by_line: true, recent: false });
    assert!(drawn(&by_line, 120, 40).contains("main.c:"));
}

#[test]
fn only_panes_with_data_appear_and_target_text_stays_text() {
    let labels = Labels::default();
    let bytes: Vec<u8> = b"\x1b[2Jprompt>".iter().flat_map(|&byte| [0x01, byte]).collect();
    let text = drawn(&showing(&fed(&labels, &bytes).consumer, &labels, Choice::default()), 80, 24);
    assert_eq!(PANES.iter().filter(|pane| text.contains(*pane)).collect::<Vec<_>>(), [&"Console"]);
    assert!(text.contains(r"\x1b[2Jprompt>"), "{text}");
}

#[test]
fn recent_forgets_and_reset_clears() {
    let labels = Labels::default();
    let mut pipeline = fed(&labels, &[0x17, 0x10, 0, 0, 8]);
    pipeline.consumer.age(Instant::now() + WINDOW);
    pipeline.feed(&[0x17, 0x20, 0, 0, 8]);
    pipeline.consumer.age(Instant::now() + WINDOW);
    let hot = |model: &Model, recent| {
        let rows = Snapshot::take(model, &labels, Choice { recent, by_line: false }).hot;
        rows.into_iter().map(|row| row[0].clone()).collect::<Vec<_>>()
    };
    assert_eq!(hot(&pipeline.consumer, false), ["0x08000010", "0x08000020"]);
    assert_eq!(hot(&pipeline.consumer, true), ["0x08000020"]);
    pipeline.consumer.reset();
    assert!(hot(&pipeline.consumer, false).is_empty());
}

#[test]
fn keys() {
    let mut screen = Screen::default();
    let mut press =
        |key| (screen.press(KeyCode::Char(key).into()), screen.paused, screen.help, screen.quit);
    let recent = || Some(Request::Show(Choice { recent: true, by_line: false }));
    assert_eq!(press('t'), (recent(), false, false, false));
    assert_eq!(press('p'), (None, true, false, false));
    assert_eq!(press('?'), (None, true, true, false));
    assert_eq!(press('r'), (Some(Request::Reset), false, false, false));
    assert!(press('q').3);
}
