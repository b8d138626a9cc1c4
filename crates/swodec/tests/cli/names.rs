//! Names that repeat, variables that are hard to name, and accesses to a part of one.

use serde_json::{Value, json};

use crate::perfetto;
use crate::support::*;

fn names(arguments: &str) -> Outcome {
    in_shared("cases/names", arguments)
}

#[test]
#[ignore = "needs shared material"]
fn two_static_functions_are_two_rows_that_diff_matches() {
    let folder = Folder::new();
    for side in ["old", "new"] {
        folder.write(
            side,
            names(&format!("profile --elf twins.elf --format json twins-{side}.bin")).text(),
        );
    }
    let changes = folder.swodec("diff old new --format json").json();
    let [a, b] = ["poll (poll_a.c)", "poll (poll_b.c)"].map(|name| row(&changes, name));
    assert_eq!([&a["old"], &a["new"]], [0.45, 0.1]);
    assert!(b["change"].as_f64().unwrap() > 0.0);
    // A check on the name that they share is one on each.
    names("profile --elf twins.elf twins-new.bin --assert poll.share<20%")
        .says(1, "poll (poll_b.c) is");
    names("profile --elf twins.elf twins-new.bin --assert poll_a.c::poll.share<20%")
        .says(0, "passes");
}

/// The names of the rows for a sample in each function that `nm` lists with `prefix`.
fn rows_of(folder: &Folder, prefix: &str) -> Vec<String> {
    let listing = folder.tool("arm-none-eabi-nm", "a.elf");
    let lines = listing.text().lines().filter(|line| line[11..].starts_with(prefix));
    let stream = samples(lines.map(|line| u32::from_str_radix(&line[..8], 16).unwrap()));
    let report = folder.swodec_on("profile --elf a.elf --format json", &stream).json();
    let rows = report["rows"].as_array().unwrap().iter();
    rows.map(|row| row["name"].as_str().unwrap().into()).collect()
}

#[test]
#[ignore = "needs the Arm compiler"]
fn twins_keep_their_names_whatever_the_order_of_linking_or_the_optimiser() {
    let folder = Folder::new();
    folder.write("shared.h", "__attribute__((noipa)) static void wait(void) {}");
    for (index, file) in ["usb/io.c", "uart/io.c", "spi.c"].into_iter().enumerate() {
        std::fs::create_dir_all(folder.path(file).parent().unwrap()).unwrap();
        let source = "#include <shared.h>\n__attribute__((noipa)) static void poll(void) {}";
        folder.write(
            file,
            format!("{source}\n__attribute__((used)) void run{index}(void) {{ poll(); wait(); }}"),
        );
    }
    for flags in ["usb/io.c uart/io.c spi.c", "spi.c uart/io.c usb/io.c -O2 -flto"] {
        folder.compile("", &format!("-g -I. {flags}"));
        for function in ["poll", "wait"] {
            let expected =
                ["spi.c", "uart/io.c", "usb/io.c"].map(|it| format!("{function} ({it})"));
            assert_eq!(rows_of(&folder, function), expected, "{flags}");
        }
    }
    folder.compile("", "-I. usb/io.c uart/io.c spi.c");
    assert_eq!(rows_of(&folder, "poll"), ["poll (io.c, #1)", "poll (io.c, #2)", "poll (spi.c)"]);
}

#[test]
#[ignore = "needs binutils"]
fn rusts_generic_functions_get_their_arguments() {
    let folder = Folder::new();
    let source = "pub struct Task<F>(F);
        impl<F> Task<F> { #[inline(never)] fn poll(&self) -> usize { size_of::<F>() } }
        fn main() { std::process::exit((Task(1u8).poll() + Task(1u64).poll()) as i32) }";
    folder.write("app.rs", source);
    let mut rustc =
        folder.command("rustc", "-g -Zunstable-options -Csymbol-mangling-version=legacy app.rs");
    Outcome::from(rustc.env("RUSTC_BOOTSTRAP", "1").output().unwrap()).text();
    let symbols = swo_analysis::symbols::Symbols::open(folder.path("app")).unwrap();
    let mut names: Vec<_> = symbols.functions("Task::poll").iter().map(|it| it.name()).collect();
    names.sort();
    assert_eq!(names, ["app::Task<F>::poll<u64>", "app::Task<F>::poll<u8>"]);
}

#[test]
fn threads_and_tags_of_one_name_are_numbered_and_keep_their_own_tracks() {
    let folder = Folder::new();
    folder.write("threads", "0x20000100 worker\n0x20000200 worker\n");
    folder.write("tags", "1 radio\n2 radio\n");
    let stream =
        timed(&[(0, "8f00020020"), (10, "c101"), (20, "c102"), (30, "8f00010020"), (100, "0100")]);
    let run = |command| {
        folder.swodec_on(&format!("{command} --threads 0 --thread-names threads"), &stream)
    };
    let rows = |command| columns(&run(command).json()["rows"], &["name", "self"]);
    assert_eq!(rows("threads --format json"), json!([["worker (#1)", 70], ["worker (#2)", 30]]));
    assert_eq!(
        rows("tags --names tags --format json"),
        json!([["tag 0", 80], ["radio (#1)", 10], ["radio (#2)", 10]])
    );
    run("threads --assert worker.self<50").says(1, "worker (#1) is 70");
    let tracks = perfetto::descriptors(&run("timeline -o -").stdout);
    let workers = tracks.iter().filter(|(name, _)| name == "Thread worker");
    // 2 is SIBLING_MERGE_BEHAVIOR_NONE.
    assert_eq!(Vec::from_iter(workers.map(|(_, behaviour)| *behaviour)), [2, 2]);
}

#[test]
#[ignore = "needs shared material"]
fn statics_of_functions_files_and_templates_can_be_watched() {
    let watch = |name: &str| {
        names(&format!("setup --elf vars.elf --core m4 --clock 72M --baud 2M --watch {name}"))
    };
    for (name, address) in [
        ("step::phase", "0x20000000"),
        ("step()::phase", "0x20000000"),
        ("phase", "0x20000000"),
        ("vars.cpp::count:rw", "0x20000004"),
        ("Fsm<Board,3>::ticks", "0x20000010"),
        ("Fsm::ticks", "0x20000010"),
        ("tick::integral", "0x20000014"),
        ("other.c::tick::integral", "0x20000014"),
        ("other.c::count", "0x20000018"),
        ("'source/other.c'::count", "0x20000018"),
    ] {
        assert!(watch(name).text().contains(address), "{name}");
    }
    watch("count").says(2, "vars.cpp::count at 0x20000004, other.c::count at 0x20000018");
    for wrong in ["start::phase", "other.c::phase", "Fsm<Board,4>::ticks", "r.c::count"] {
        watch(wrong).says(2, "no such variable");
    }
    assert_eq!(
        names("data --elf merged.elf --comparator 0=SPEED --format json float.bin").json()["value"],
        1.5
    );
}

#[test]
fn a_write_to_a_part_of_a_variable_is_never_its_value() {
    let stream = timed(&[(1, "8fe8030000"), (5, "8d41"), (9, "8e4141")]);
    let run = |command: &str| swodec(&format!("{command} --comparator 0=limit:u32"), &stream);
    let records = Value::from(run("data --format json").json_lines());
    let expected = json!([[false, 1000, 1000, 4], [true, null, 65, 1], [true, null, 16705, 2]]);
    assert_eq!(columns(&records, &["partial", "value", "raw", "size"]), expected);
    for command in ["data", "events"] {
        assert!(run(command).text().contains("limit (partial: 1 byte, 0x41)\n"));
    }
    let tracks = perfetto::tracks(&run("timeline -o -").stdout);
    assert_eq!(tracks["limit"], "1 value 1000; ");
    assert!(tracks["Accesses to limit"].starts_with("5 at partial write of 0x41; "));
    assert_eq!(
        swodec("data --comparator 0=flag:u8 --format json", &hex("8d41")).json()["value"],
        65
    );
}

#[test]
#[ignore = "needs shared material"]
fn the_elf_file_says_how_wide_a_variable_is() {
    for name in ["motor.limit", "motor.limit:hex"] {
        let records = in_shared(
            "firmware",
            &format!("data --elf motor.elf --comparator 0={name} --format json motor.swo"),
        );
        let stray = records.json_lines().into_iter().filter(|it| it["function"] == "copy_bytes");
        assert_eq!(
            columns(&stray.collect(), &["partial", "value", "raw"]),
            json!([[true, null, 65], [true, null, 65]])
        );
    }
}

#[test]
#[ignore = "needs shared material"]
fn coverage_has_one_path_for_a_file_and_names_that_every_lcov_keeps_apart() {
    let lines =
        names("instructions --elf cpp/ring.elf cpp/ring.swo --by line --format json").json();
    let rows = lines["rows"].as_array().unwrap().iter();
    let header = rows.filter(|row| row["name"].as_str().unwrap().ends_with("util.h:3"));
    assert_eq!(columns(&header.cloned().collect(), &["executed"]), json!([[2001]]));
    let tracefile = names("instructions --elf cpp/ring.elf cpp/ring.swo --lcov -");
    let folder = Folder::new();
    folder.write("a.info", tracefile.text());
    let summary = folder.tool("lcov", "--summary a.info");
    assert!(
        summary.text().contains("(6 of 11 lines)") && summary.text().contains("(3 of 4 functions)"),
        "{summary:?}"
    );
    let tracefile = in_shared("firmware/etm", "instructions --elf one.elf etm.swo --lcov -");
    assert!(tracefile.text().contains("\nFN:20,fib\n"));
}
