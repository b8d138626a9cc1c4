//! What one part of the command takes or prints works in the others, and mistakes get their remedy.

use crate::support::*;

#[test]
fn each_list_takes_the_words_of_the_others() {
    let folder = Folder::new();
    let setup = "setup --clock 72M --baud 2M --trace";
    for (call, own, others) in [
        ("demo.bin --filter", "pc,exc", &["sample,exceptions", "samples,enter"][..]),
        ("demo.bin --filter", "inst,lts,evcnt", &["text,timestamps,counters"]),
        ("events demo.bin --show", "sample,enter,exit,return", &["pc,exc", "PC,exceptions"]),
        ("events demo.bin --show", "~text,tag", &["~inst", "~text,tags"]),
        (
            setup,
            "text,pc,exc,timestamps",
            &["inst,sample,enter,lts", "tags,pc,exceptions,lts", "auto"],
        ),
    ] {
        let expected = folder.swodec(&format!("{call} {own}"));
        assert!(!expected.text().is_empty());
        for words in others {
            assert_eq!(
                folder.swodec(&format!("{call} {words}")).text(),
                expected.text(),
                "{words}"
            );
        }
    }
    folder.swodec(&format!("{setup} data")).says(2, "name it with --watch");
    folder.swodec("events --show lts").says(2, "no kind of event");
}

#[test]
fn an_exception_goes_by_its_number_wherever_it_goes_by_its_name() {
    let folder = Folder::new();
    folder
        .write("a.json", folder.swodec("exceptions --elf demo.elf --format json demo.bin").stdout);
    for name in ["15", "SysTick", "SysTick_Handler"] {
        let table = "exceptions --elf demo.elf demo.bin";
        folder.swodec(&format!("{table} --histogram {name}")).text();
        folder.swodec(&format!("{table} --assert {name}.count>0")).text();
        folder.swodec(&format!("diff a.json a.json --field count --assert {name}.new>0")).text();
    }
}

#[test]
fn a_printed_time_given_to_from_shows_the_line_that_it_came_from() {
    // At 72 MHz, cycle 100 is at 1.39 us, cycle 200 at 2.78 us and cycle 400 at 5.56 us.
    let folder = Folder::new();
    folder.write("a.bin", nested_story());
    let first = |time: &str| {
        let mut call = folder.command(SWODEC, "events a.bin --clock 72M --show exc --format json");
        let lines = Outcome::from(call.args(["--from", time]).output().unwrap()).json_lines();
        lines.iter().find(|line| line["open"] != true).unwrap()["time"].clone()
    };
    for time in
        ["0.000003 s", "0.000003", "[    0.000003]", "2.7 us", "≥2.7 us", "+2.7 us", "2.7e-6"]
    {
        assert_eq!(first(time), 200, "{time}");
    }
    for time in ["400", "4e2", "4.0e2", "cycle 400", "400 cycles", "[         400]", "0.000006"] {
        assert_eq!(first(time), 400, "{time}");
    }
    folder.swodec("events a.bin --from 0.000003").says(2, "needs --clock");
}

#[test]
fn every_table_has_a_limit() {
    let folder = Folder::new();
    folder.write("tasks.bin", read("testdata/tasks.bin"));
    for call in [
        "exceptions demo.bin",
        "threads tasks.bin",
        "tags demo.bin",
        "counters demo.bin",
        "doctor demo.bin",
    ] {
        let lines =
            |limit| folder.swodec(&format!("{call} --limit {limit}")).text().lines().count();
        let hidden = lines(0) - lines(1) + 1;
        let short = folder.swodec(&format!("{call} --limit 1"));
        assert!(short.text().contains(&format!("[{hidden} more; --limit 0 shows all]")), "{call}");
    }
}

#[test]
fn events_come_as_csv() {
    let outcome = swodec("events --clock 1M --format csv --to 300", &nested_story());
    let mut reader = csv::Reader::from_reader(outcome.text().as_bytes());
    let header = reader.headers().unwrap().clone();
    let keys = ["time", "seconds", "kind", "name", "number", "total", "value", "text"];
    let places = keys.map(|key| header.iter().position(|it| it == key).expect(key));
    let rows =
        reader.records().map(|row| places.map(|place| row.as_ref().unwrap()[place].to_owned()));
    let rows: Vec<_> = rows.map(|cells| cells.join("|")).collect();
    for row in [
        "50|0.00005|text|port 0|0|||ab",
        "100|0.0001|enter|SysTick|15|||",
        "220|0.00022|data|comparator 0|0||7|",
        "250|0.00025|exit|External interrupt 0|16|50||",
    ] {
        assert!(rows.contains(&row.to_owned()), "{row} in {rows:#?}");
    }
}

#[test]
fn a_mistake_gets_its_likely_remedy() {
    let folder = Folder::new();
    for (call, remedy) in [
        ("profile demo.elf demo.bin", "swodec profile --elf demo.elf demo.bin"),
        ("top demo.bin --clock 72M demo.elf", "swodec top demo.bin --clock 72M --elf demo.elf"),
        ("gmon gmon.out", "swodec gmon inspect gmon.out"),
        ("gmon inspect demo.elf gmon.out", "swodec gmon inspect --elf demo.elf gmon.out"),
        ("text --reset demo.bin", "give --probe auto"),
        ("text --probe auto --flash true", "--flash needs --elf"),
        ("setup --trace pc", "needs --clock (the core's clock) and --baud (the pin's rate)"),
    ] {
        folder.swodec(call).says(2, remedy);
    }
    folder.write("swodec.toml", "clock = '72M'\nelf = 'build/old.elf'\n");
    folder.swodec("profile demo.bin").says(1, "(--elf comes from swodec.toml, line 2)");
    assert!(!folder.swodec("profile --elf old.elf demo.bin").stderr.contains("comes from"));
    folder.write("swodec.toml", "flash = 'rm -r'");
    folder.swodec("text demo.bin").says(2, "give --flash as a flag");
}

#[test]
fn the_project_files_watches_and_threads_tell_any_reader_what_the_comparators_hold() {
    let folder = Folder::new();
    let typed = folder.swodec("data --elf demo.elf --comparator 0=speed demo.bin");
    folder.write("swodec.toml", "elf = 'demo.elf'\nprobe = 'auto'\nwatch = ['speed:w']");
    assert!(typed.text().contains("speed"));
    assert_eq!(folder.swodec("data demo.bin").text(), typed.text());
    assert!(folder.swodec("data --comparator 0=other:u8 demo.bin").text().contains("other"));
    folder.swodec("data --watch speed demo.bin").says(2, "only through --probe");

    // Comparator 1 has the pointer, as it comes after the one watch. Two writes would not show that.
    folder.write("swodec.toml", "watch = ['0x20000000']\ntrace = ['threads', 'timestamps']");
    let stream = timed(&[(10, "9f00010020"), (110, "9f00020020"), (150, "8d07")]);
    let report = folder.swodec_on("threads --format json", &stream).json();
    assert_eq!(row(&report, "0x20000100")["self"], 100);
}
