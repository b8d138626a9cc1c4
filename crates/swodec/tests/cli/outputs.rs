//! Where results go, how numbers are written, and what a mistaken call is told.

use serde_json::json;

use crate::support::*;

#[cfg(unix)]
#[test]
fn an_open_file_or_a_fifo_is_written_in_place() {
    let folder = Folder::new();
    let run = |script: &str| {
        let outcome: Outcome =
            folder.command("sh", "-c").args([script, SWODEC]).output().unwrap().into();
        outcome.text();
        std::fs::read(folder.path("log")).unwrap()
    };
    for (name, redirect) in
        [("/dev/stdout", ">>"), ("/dev/stderr", "2>>"), ("/dev/fd/3", "3>>"), ("-", ">>")]
    {
        folder.write("log", "old\n");
        let log = run(&format!("$0 profile demo.bin --flamegraph {name} {redirect} log"));
        assert!(log.starts_with(b"old\n<?xml"), "{name}");
    }
    let log = run("mkfifo fifo; cat fifo > log & $0 profile demo.bin --record fifo; wait");
    assert!(log == read("testdata/demo.bin"));
}

#[test]
fn a_dash_is_stdout_and_has_it_alone() {
    let folder = Folder::new();
    for call in ["profile demo.bin --gmon", "timeline demo.bin -o"] {
        folder.swodec(&format!("{call} file --force")).text();
        let piped = folder.swodec(&format!("{call} -"));
        assert!(piped.stdout == std::fs::read(folder.path("file")).unwrap(), "{call}");
        folder.swodec(&format!("{call} - --format json")).says(2, "only one output");
    }
    folder.swodec("demo.bin --record -").says(2, "needs a file");
    assert!(!folder.path("-").exists());
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_mode() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::new();
    folder.write("out", "old");
    std::fs::set_permissions(folder.path("out"), PermissionsExt::from_mode(0o640)).unwrap();
    folder.swodec("profile demo.bin --gmon out --force").text();
    let new = folder.path("out").metadata().unwrap();
    assert!(new.len() > 3 && new.permissions().mode() & 0o777 == 0o640);
}

#[test]
fn numbers_are_numbers_and_a_clock_adds_seconds() {
    // -0.5 and NaN on port 0, each 100 cycles after what came before.
    let input = hex("c001 03000000bf c064 030000c07f c064");
    let csv = swodec("text --as f32 --format csv --clock 1k", &input);
    assert_eq!(csv.text(), "time,port,text,seconds\n101,0,-0.5,0.101\n201,0,NaN,0.201\n");
    let report = swodec("text --as f32 --format json", &input).json();
    assert_eq!(
        columns(&report["lines"], &["text", "value"]),
        json!([["-0.5", -0.5], ["NaN", null]])
    );
}

#[test]
fn sleep_is_not_coloured_like_code() {
    let graph = swodec("profile --flamegraph -", &hex("1500 1500 1700020008"));
    let (_, sleep) = graph.text().split_once("<title>[sleep]").unwrap();
    let colour = sleep.split_once("rgb(").unwrap().1.split([',', ')']).take(3);
    let colour: Vec<u8> = colour.map(|part| part.parse().unwrap()).collect();
    assert!(colour[2] > colour[0], "{colour:?}");
}

#[test]
fn a_mistaken_call_is_told_what_was_meant() {
    let folder = Folder::new();
    for (call, code, advice) in [
        ("exception demo.bin", 2, "did you mean `swodec exceptions`?"),
        ("prof", 2, "did you mean `swodec profile`?"),
        ("--elf demo.elf profile demo.bin", 2, "first: swodec profile --elf demo.elf demo.bin"),
        ("--format text --by line profile", 2, "first: swodec profile --format text --by line"),
        ("text.bin", 1, "cannot read text.bin"),
        ("profile demo.bin --duration 1s", 0, "--duration has no effect on a file"),
        ("profile demo.bin --reconnect", 0, "--reconnect has no effect"),
        ("profile demo.bin --clock 72", 0, "did you mean 72M?"),
    ] {
        folder.swodec(call).says(code, advice);
    }
}

#[test]
fn no_output_of_an_earlier_run_stands_for_this_one() {
    let folder = Folder::new();
    let text_of = |name| String::from_utf8(read(folder.path(name))).unwrap();
    let check = "exceptions --junit j.xml --assert SysTick.count>0 demo.bin";
    for mistake in ["--elf gone.elf", "--assert SysTick.max<1us", "--no-such-flag"] {
        folder.swodec(check).text();
        assert!(text_of("j.xml").contains(r#"failures="0""#));
        assert_ne!(folder.swodec(&format!("{check} {mistake}")).code, 0);
        assert!(text_of("j.xml").contains(r#"failures="1""#), "{mistake}");
    }

    folder.swodec("profile --flamegraph f.svg demo.bin").text();
    folder.swodec_on("profile --flamegraph f.svg --force", &console(0, "no samples")).text();
    assert!(text_of("f.svg").contains("Nothing to draw"));

    folder.swodec("data --plot p.svg --assert *.count>0 demo.bin").says(0, "passes");
    assert!(text_of("p.svg").contains("comparator 0"));
}
