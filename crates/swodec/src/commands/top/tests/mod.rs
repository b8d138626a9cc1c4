//! The screen, on ratatui's test backend.

mod keys;
mod layout;

use std::time::Instant;

use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::KeyCode;
use swo_analysis::symbols::Symbols;
use swo_analysis::threads::Source;
use swo_analysis::{Engine, Labels, Settings, ValueType};

use super::model::{Analyses, Model, WINDOW, analyses};
use super::screen::{Overlay, Request, Screen};
use super::snapshot::{Choice, Snapshot};
use super::table::{Cell, Row};
use super::view;

const PANES: [&str; 5] = ["Functions", "Exceptions", "Tags", "Watched", "Console"];

fn testdata(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../testdata/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

type Fed = (Model, Engine<Analyses>);

fn fed(labels: &Labels<'_>, bytes: &[u8]) -> Fed {
    let mut model = Model::new(labels, Instant::now());
    let mut engine = Engine::new(analyses(labels), Settings::default());
    engine.feed(bytes);
    engine.pause();
    model.drain(&mut engine.analysis, labels);
    (model, engine)
}

fn showing((model, engine): &Fed, labels: &Labels<'_>, choice: Choice) -> Screen {
    let mut screen = Screen::default();
    screen.snapshot = Snapshot::take(model, engine, labels, choice);
    screen
}

fn drawn(screen: &mut Screen, width: u16, height: u16) -> String {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| view::draw(frame, screen)).unwrap();
    terminal.backend().to_string()
}

fn press(screen: &mut Screen, keys: &[KeyCode]) -> String {
    for &key in keys {
        drawn(screen, 80, 24);
        screen.press(key.into());
    }
    drawn(screen, 80, 24)
}

fn line_with<'a>(text: &'a str, word: &str) -> &'a str {
    text.lines().find(|line| line.contains(word)).unwrap_or_else(|| panic!("no {word} in\n{text}"))
}

/// One instrumentation packet for each byte of `text`, on port 0.
fn printed(text: &str) -> Vec<u8> {
    text.bytes().flat_map(|byte| [0x01, byte]).collect()
}

/// Every pane with more rows than fit, a fault and a long note.
fn crowded() -> Screen {
    let symbols = Symbols::parse(&testdata("demo.elf")).unwrap();
    let mut labels = Labels::default();
    labels.symbols = Some(&symbols);
    let mut screen = showing(&fed(&labels, &testdata("demo.bin")), &labels, Choice::default());
    let snapshot = &mut screen.snapshot;
    snapshot.threads.title = "Threads";
    snapshot.threads.columns = snapshot.tags.columns.clone();
    for (table, name) in [
        (&mut snapshot.hot, "関数_with_a_name_that_is_longer_than_a_pane"),
        (&mut snapshot.tags, "stage"),
        (&mut snapshot.threads, "thread"),
        (&mut snapshot.exceptions, "DMA1_Channel_IRQHandler"),
        (&mut snapshot.watched, "port"),
    ] {
        for number in table.rows.len()..36 {
            let cells =
                table.columns.iter().map(|_| Cell { text: "12.34 us".into(), number: None });
            table.rows.push(Row::new(&format!("{name}{number}"), cells.collect()));
        }
    }
    snapshot.console = (0..50).map(|number| format!("line {number};")).collect();
    snapshot.fault = Some("Fault: HardFault".into());
    snapshot.message = "a long note ".repeat(40) + "\x1b[2J ends here";
    screen
}

#[test]
fn every_pane_shows_at_both_usual_sizes_and_no_size_breaks_the_layout() {
    let symbols = Symbols::parse(&testdata("demo.elf")).unwrap();
    let mut labels = Labels::default();
    labels.symbols = Some(&symbols);
    let model = fed(&labels, &testdata("demo.bin"));
    let mut screen = showing(&model, &labels, Choice::default());
    for (width, height) in [(120, 40), (80, 24)] {
        let text = drawn(&mut screen, width, height);
        let rows =
            ["CPU load", "crc32", "ADC_IRQHandler", "tag 2", "comparator 0", "motor: at speed"];
        assert!(PANES.iter().chain(&rows).all(|word| text.contains(word)), "{text}");
    }
    screen.overlay = Some(Overlay::Help);
    for (width, height) in [(1, 1), (2, 50), (300, 2), (20, 8)] {
        assert_eq!(drawn(&mut screen, width, height).lines().count(), usize::from(height));
    }
    let mut by_line = showing(&model, &labels, Choice { by_line: true, recent: false });
    assert!(drawn(&mut by_line, 120, 40).contains("main.c:"));
}

#[test]
fn only_panes_with_data_appear_and_target_text_stays_text() {
    let labels = Labels::default();
    let bytes: Vec<u8> = b"\x1b[2Jprompt>".iter().flat_map(|&byte| [0x01, byte]).collect();
    let text = drawn(&mut showing(&fed(&labels, &bytes), &labels, Choice::default()), 80, 24);
    assert_eq!(PANES.iter().filter(|pane| text.contains(*pane)).collect::<Vec<_>>(), [&"Console"]);
    assert!(text.contains(r"\x1b[2Jprompt>"), "{text}");
}

#[test]
fn recent_forgets_and_reset_clears() {
    let labels = Labels::default();
    let mut top = fed(&labels, &[0x17, 0x10, 0, 0, 8]);
    let now = Instant::now();
    top.0.age(&mut top.1, now + WINDOW);
    top.1.feed(&[0x17, 0x20, 0, 0, 8]);
    top.1.pause();
    top.0.age(&mut top.1, now + 2 * WINDOW);
    let hot = |top: &Fed, recent| {
        let table = showing(top, &labels, Choice { recent, by_line: false }).snapshot.hot;
        table.rows.into_iter().map(|row| row.name).collect::<Vec<_>>()
    };
    assert_eq!(hot(&top, false), ["0x08000010", "0x08000020"]);
    assert_eq!(hot(&top, true), ["0x08000020"]);
    top.0.reset(&mut top.1, now);
    assert!(hot(&top, false).is_empty());
}

#[test]
fn shares_after_a_reset_are_of_the_time_since_and_overflows_are_owned_up_to() {
    let labels = Labels::default();
    // SysTick runs for one tick in four, and after the reset for three in four.
    let mut top = fed(&labels, &[0x0e, 0x0f, 0x10, 0x30, 0x0e, 0x0f, 0x20, 0x10]);
    top.0.reset(&mut top.1, Instant::now());
    top.1.feed(&[0x0e, 0x0f, 0x10, 0x10, 0x0e, 0x0f, 0x20, 0x30, 0x70]);
    top.1.pause();
    let text = drawn(&mut showing(&top, &labels, Choice::default()), 120, 40);
    assert!(text.contains("75.0%") && text.contains("unreliable"), "{text}");
}

#[test]
fn threads_have_a_pane() {
    let mut labels = Labels::default();
    labels.threads = "0x20000100 radio".parse().unwrap();
    let mut settings = Settings::default();
    settings.threads = Some(Source::Pointer(0));
    let mut engine = Engine::new(analyses(&labels), settings);
    // The thread runs for the last three ticks of four.
    engine.feed(&[0x8f, 0x00, 0x01, 0x00, 0x20, 0x10, 0x15, 0x00, 0x30]);
    engine.pause();
    let top = (Model::new(&labels, Instant::now()), engine);
    let text = drawn(&mut showing(&top, &labels, Choice::default()), 80, 24);
    assert!(text.contains("Threads") && !text.contains("Watched"), "{text}");
    assert!(text.lines().any(|line| line.contains("radio") && line.contains("75.0%")), "{text}");
}

#[test]
fn a_port_of_numbers_is_watched() {
    let mut labels = Labels::default();
    labels.text_ports = vec![1];
    labels.ports.entry(1).or_default().value_type = Some(ValueType::Float);
    let text = drawn(
        &mut showing(&fed(&labels, &[0x0b, 0, 0, 0xc0, 0x3f]), &labels, Choice::default()),
        80,
        24,
    );
    assert!(
        text.contains("Watched") && text.contains("1.5") && !text.contains("Console"),
        "{text}"
    );
}

#[test]
fn keys_choose_pause_reset_and_quit() {
    let mut screen = Screen::default();
    let mut press = |key| {
        let request = screen.press(KeyCode::Char(key).into());
        (request, screen.paused, screen.overlay == Some(Overlay::Help), screen.quit)
    };
    let recent = || Some(Request::Show(Choice { recent: true, by_line: false }));
    assert_eq!(press('t'), (recent(), false, false, false));
    assert_eq!(press('p'), (None, true, false, false));
    assert_eq!(press('?'), (None, true, true, false));
    assert_eq!(press('r'), (Some(Request::Reset), false, false, false));
    assert!(press('q').3);
}
