//! The worst run, faults, and the pictures.

use serde_json::json;

use crate::support::*;

/// SysTick comes every 1,000 cycles and takes 10. Once it waits for IRQ 0, and once it takes 190.
fn late_and_slow() -> Vec<u8> {
    let mut pieces = Vec::new();
    for due in (1000..=20_000).step_by(1000) {
        let start = if due == 5000 { 5106 } else { due };
        if due == 5000 {
            pieces.extend([(4950, "0e1010"), (5030, "1500"), (5100, "0e1020")]);
        }
        let end = start + if due == 9000 { 190 } else { 10 };
        pieces.extend([(start, "0e0f10"), (end, "0e0f20"), (end + 6, "0e0030")]);
    }
    timed(&pieces)
}

#[test]
fn the_worst_moments_are_named_with_a_command_that_shows_them() {
    let folder = Folder::new();
    folder.write("t", late_and_slow());
    let fields =
        ["max", "max_at", "period_min", "period_max", "period_max_at", "period_max_behind"];
    let report = folder.swodec("exceptions --format json t").json();
    assert_eq!(
        columns(&report["rows"], &fields)[0],
        json!([190, 9000, 894, 1106, 5106, "External interrupt 0"])
    );

    let table = folder.swodec("exceptions t");
    assert!(table.text().contains("Longest run: SysTick, 190 cycles, at cycle 9000\n"));
    let late = "Latest entry: SysTick, 106 cycles late, at cycle 5106, behind External interrupt 0, \
                while the core slept";
    let command = table.text().split(late).nth(1).unwrap().trim().strip_prefix("swodec").unwrap();
    let story = folder.swodec(command);
    assert!(story.text().starts_with("        4950              enter External interrupt 0\n"));
    assert!(story.text().contains("enter SysTick, behind External interrupt 0"));
}

#[test]
fn a_handler_that_has_hardly_run_is_not_called_late() {
    let run = |start| [(start, "0e0f10"), (start + 10, "0e0f20"), (start + 16, "0e0030")];
    let outcome = swodec("exceptions", &timed(&[1000, 2000, 3100, 4100].map(run).concat()));
    assert!(outcome.text().contains("Longest run") && !outcome.text().contains("Latest entry"));
}

#[test]
fn a_histogram_holds_every_run() {
    let outcome = swodec("exceptions --histogram systick", &late_and_slow());
    let counts = |title: &str| -> Vec<u64> {
        let rows = outcome.text().split(title).nth(1).unwrap().split("\n\n").next().unwrap();
        let counts = rows.lines().skip(2).map(|row| row.split_whitespace().nth(2).unwrap());
        counts.map(|count| count.parse().unwrap()).filter(|&count| count > 0).collect()
    };
    assert_eq!(
        [counts("SysTick: duration"), counts("SysTick: period")],
        [vec![19, 1], vec![1, 17, 1]]
    );
    swodec("exceptions --histogram ADC", &late_and_slow()).says(1, "those that did: SysTick");
    let picture = swodec("exceptions --histogram 15 --plot -", &late_and_slow());
    assert_eq!(picture.text().matches(r##"fill="#1F68AA""##).count(), 5);
}

#[test]
fn a_long_curve_is_thinned_but_keeps_its_spike_and_its_gap() {
    let piece = |index| match index {
        77_777 => "8dfa",
        50_000 => "70",
        _ => "8d01",
    };
    let pieces: Vec<_> = (1..200_000).map(|index| (10 * index, piece(index))).collect();
    let picture = swodec("data --plot - --clock 1M --comparator 0=a<b", &timed(&pieces));
    let svg = picture.text();
    assert!(
        svg.len() < 200_000 && svg.contains("time (s)") && svg.contains("\n250\n"),
        "{}",
        svg.len()
    );
    assert!(svg.contains("a&lt;b (red: accesses may be missing)"));
    swodec("data --plot -", &hex("8d01")).says(1, "no timed value");
}

#[test]
fn a_fault_comes_first_with_what_led_to_it() {
    let before = [(10, "016f 016b 010a"), (20, "0e1010"), (30, "1700020008"), (40, "0e0310")];
    let input = timed(&[&before[..], &[(50, "1700030008 0178 010a")]].concat());
    let report = swodec("doctor --format json", &input).json();
    assert_eq!(codes(&report), ["fault"]);
    assert_eq!(
        report["fault"],
        json!({"number": 3, "name": "HardFault", "time": 40, "inside": "External interrupt 0",
               "left": false, "count": 1, "places": ["0x08000200"], "console": ["ok"]})
    );
    assert!(
        swodec("exceptions", &input).text().starts_with("Fault: HardFault at cycle 40, never left")
    );
    for (ending, left) in [("0e0320", json!(true)), ("70", json!(null))] {
        let input = timed(&[&before[..], &[(50, ending)]].concat());
        let report = swodec("doctor --format json", &input).json();
        assert_eq!((codes(&report)[0], &report["fault"]["left"]), ("fault", &left));
    }
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn the_known_answers() {
    let input = shared("cases/one-late-one-slow.bin");
    let row = &swodec("exceptions --format json", &input).json()["rows"];
    assert_eq!(
        columns(row, &["max", "max_at", "period_max"])[0],
        json!([3600, 88_848_000, 75_006])
    );
    let runs = swodec("exceptions --runs --format json", &input).json_lines();
    let waited: Vec<_> = runs.into_iter().filter(|run| !run["behind"].is_null()).collect();
    assert_eq!(
        columns(&waited.into(), &["time", "behind"]),
        json!([[50_403_006, "External interrupt 37"]])
    );

    let fault = &swodec("doctor --format json", &shared("cases/hard-fault.bin")).json()["fault"];
    assert_eq!((&fault["time"], &fault["left"]), (&json!(144_000_000), &json!(false)));
    let check = "exceptions --elf demo.elf --clock 72M --assert ADC_IRQHandler.max<20us";
    swodec(check, &shared("cases/overflow-hides-slow-run.bin")).says(1, "cannot be proven");
}
