use swo_analysis::text::{Console, Endings, LONGEST_LINE, Lines};

use crate::{hex, run};

fn lines(mut console: Console) -> Vec<(u8, Option<u64>, String)> {
    let (mut lines, mut all) = (Lines::new(), Vec::new());
    let mut keep = |line: swo_analysis::text::Fragment<'_>| {
        all.push((
            line.port,
            line.time.map(|t| t.cycles),
            String::from_utf8(line.bytes.into()).unwrap(),
        ));
    };
    console.drain(|fragment| lines.push(fragment, &mut keep));
    lines.unfinished().for_each(keep);
    all
}

#[test]
fn writes_of_any_size_make_lines_with_the_time_of_their_first_byte() {
    // "aé\r\n" on port 0 with "é" split, around a line on port 1; port 2 is not chosen.
    let stream = hex("0361c30000 10 0a780a 20 1179 02a90d 010a 0162 30");
    let expected = [(1, Some(3), "x".into()), (0, Some(1), "aé".into()), (0, Some(6), "b".into())];
    assert_eq!(lines(run(Console::new([0, 1], None), &stream).analysis), expected);
}

#[test]
fn an_endless_line_is_broken_between_characters() {
    let stream = [hex("0161"), hex("02c3a9").repeat(LONGEST_LINE)].concat();
    let parts = lines(run(Console::new([0], None).untimed(), &stream).analysis);
    assert_eq!(parts.iter().map(|part| part.2.len()).collect::<Vec<_>>(), [65_537, 65_536]);
}

#[test]
fn until_sees_a_text_across_fragments_but_not_across_ports() {
    let found = |stream: &str| {
        let (mut until, mut last) = (Endings::new(Some("aab"), &[]), None);
        let mut console = run(Console::new([0, 1], None).untimed(), &hex(stream)).analysis;
        console.drain(|it| last = until.push(it).map(|it| it.bytes.to_vec()).or(last.take()));
        last.filter(|_| until.has_ended())
    };
    assert_eq!(found("0161 0161 0161 0978 0362210a7a"), Some(b"b!\n".into()));
    assert_eq!(found("0161 0161 0962"), None);
}
