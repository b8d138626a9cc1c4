//! Hostile streams of 64 MiB: every command ends well, in little memory and with few words.

use std::process::Stdio;

use crate::support::*;

const LENGTH: usize = 64 << 20;

fn check(stream: Vec<u8>) {
    let commands = [
        "in",
        "--format json --filter sync in",
        "text in",
        "text --port 0,1 --timestamps in",
        "data in",
        "exceptions in",
        "exceptions --runs in",
        "events in",
        "threads in",
        "calls --threads 0 --gmon g --flamegraph f.svg in",
        "tags in",
        "counters in",
        "doctor in",
        "profile --gmon g --flamegraph f.svg --force in",
        "profile --format json in",
        "timeline --threads 0 -o /dev/null in",
        "report --threads 0 -o r.html --force in",
        "gmon inspect in",
    ];
    check_commands(stream, &commands);
}

fn check_commands(stream: Vec<u8>, commands: &[&str]) {
    let folder = Folder::new();
    folder.write("in", &stream[..LENGTH]);
    for command in commands {
        let outcome = in_little_memory(&folder, command);
        let may_refuse = command.starts_with("timeline") || command.starts_with("gmon");
        assert!(
            outcome.code <= i32::from(may_refuse) && outcome.stderr.lines().count() <= 6,
            "{command}: {outcome:?}"
        );
    }
}

/// Runs the release build, as a test build maps far more code. It gets a cap on address space and
/// processor time.
fn in_little_memory(folder: &Folder, command: &str) -> Outcome {
    let swodec = std::env::var("SWODEC_RELEASE").expect("SWODEC_RELEASE must name a release build");
    let mut timed = folder.command("time", "-q -f %M -o peak prlimit --as=2000000000 --cpu=300");
    timed.arg(swodec).args(command.split(' ')).stdout(Stdio::null());
    let outcome = Outcome::from(timed.output().unwrap());
    let peak = String::from_utf8(read(folder.path("peak"))).unwrap();
    assert!(peak.trim().parse::<usize>().unwrap() < 64 << 10, "{command}: {peak} KiB");
    outcome
}

fn repeated(text: &str) -> Vec<u8> {
    hex(text).repeat(LENGTH / hex(text).len() + 1)
}

#[test]
#[ignore = "needs GNU time and SWODEC_RELEASE"]
fn noise_and_random_addresses() {
    let mut rng = fastrand::Rng::with_seed(1);
    check((0..LENGTH).map(|_| rng.u8(..)).collect());
    check(samples((0..LENGTH / 5 + 1).map(|_| rng.u32(..))));
}

#[test]
#[ignore = "needs GNU time and SWODEC_RELEASE"]
fn idle_pins_an_endless_line_and_endless_nesting() {
    for unit in ["00", "ff", "0178", "0e0f10 c08101 c105 c08101"] {
        check(repeated(unit));
    }
}

#[test]
#[ignore = "needs GNU time and SWODEC_RELEASE"]
fn endless_threads_and_call_paths() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut stream = Vec::new();
    while stream.len() < LENGTH {
        stream.extend(word(0x8f, 0x2000_0000 + 4 * rng.u32(..2000)));
        let functions: Vec<_> = (0..rng.u8(1..20)).map(|_| 2 * rng.u32(..1 << 20)).collect();
        let entries = functions.iter().map(|&function| [0x4000_0000, 0x100, function]);
        let exits = functions.iter().skip(1).rev().map(|&function| [0x5000_0000, 0x100, function]);
        stream.extend(entries.chain(exits).flatten().flat_map(|value| word(0xf3, value)));
        stream.push(0x10);
    }
    check(stream);
}

#[test]
#[ignore = "needs GNU time and SWODEC_RELEASE"]
fn instruction_trace_that_leads_anywhere() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut etm = hex("000000000080 08 21 89030008");
    while etm.len() < LENGTH {
        // Atoms, a branch inside the demo's code, an exception, and now and then an exit.
        etm.extend([0x80 | rng.u8(..32) << 2, rng.u8(..) | 0x81, rng.u8(1..10)]);
        etm.extend([0x88, rng.u8(..) | 0x81, 0x40 | rng.u8(1..10), rng.u8(..32) << 1]);
        etm.extend(if rng.u8(..3) == 0 { &[0x84, 0x76, 0x01][..] } else { &[] });
    }
    let commands = [
        "instructions --elf demo.elf --trust-elf --lcov c in",
        "instructions --elf demo.elf --path --by function in",
        "calls --etm --trust-elf --elf demo.elf --gmon g --flamegraph f.svg in",
    ];
    check_commands(workloads::framed(2, &etm), &commands);

    // The same in ETMv4: atoms, an address, and an exception with its two addresses or a return.
    let mut etm = hex("0000000000000000000000 80 010100 04 9b44030008");
    while etm.len() < LENGTH {
        let mut address = || [0x96, rng.u8(..) | 0x80, rng.u8(1..4)];
        let [target, resume, handler] = [address(), address(), address()];
        etm.extend([0xf6 | rng.u8(..2)].into_iter().chain(target));
        match rng.u8(..3) {
            0 => {
                etm.extend([0x06, rng.u8(2..24) << 1 | 1].into_iter().chain(resume).chain(handler))
            }
            1 => etm.push(0x07),
            _ => {}
        }
    }
    let commands = [
        "instructions --elf demo.elf --trust-elf in",
        "instructions --elf demo.elf --last 1000 in",
    ];
    check_commands(workloads::framed(2, &etm), &commands);
}

#[test]
#[ignore = "needs GNU time, SWODEC_RELEASE and arm-none-eabi-gcc"]
fn four_mebibytes_of_code_that_all_runs() {
    const NOPS: usize = 2 << 20;
    let folder = Folder::new();
    let source = format!(r#"void nops(void) {{ __asm(".fill {NOPS}, 2, 0xbf00"); }}"#);
    folder.compile(&source, "-g -O2");
    // An I-sync at the first NOP, and packets of 15 atoms.
    let start = (folder.address("nops") | 1).to_le_bytes();
    let etm = [&hex("000000000080 08 21")[..], &start, &vec![0xbc; NOPS / 15]].concat();
    folder.write("in", workloads::framed(2, &etm));
    let command = "instructions --elf a.elf --by address --framing tpiu --source-id 2 in";
    in_little_memory(&folder, &format!("{command} --format json")).says(0, "100000 busiest");
    in_little_memory(&folder, &format!("{command} --lcov c")).text();
    let report = folder.swodec(&format!("{command} --format json")).json();
    let listed = report["rows"].as_array().unwrap().iter().map(|row| row["executed"].as_u64());
    assert_eq!(listed.sum::<Option<u64>>(), report["instructions"].as_u64());
    assert!(report["instructions"].as_u64() > Some(2_000_000));
}

#[test]
#[ignore = "needs GNU time, SWODEC_RELEASE and SWODEC_SHARED"]
fn files_that_are_made_to_swell() {
    let folder = Folder::new();
    for name in ["defaults/deep", "verdicts/defmt-width"] {
        for ending in ["elf", "bin"] {
            let short = name.split('/').next_back().unwrap();
            folder.write(&format!("{short}.{ending}"), shared(&format!("cases/{name}.{ending}")));
        }
    }
    in_little_memory(&folder, "calls --elf deep.elf --flamegraph f.svg deep.bin").text();
    assert!(String::from_utf8(read(folder.path("f.svg"))).unwrap().contains("[too deep to draw]"));
    #[cfg(feature = "defmt")]
    in_little_memory(&folder, "text --defmt --elf defmt-width.elf defmt-width.bin")
        .says(0, "defmt");

    folder.write("nested.svd", "<a>".repeat(40_000_000));
    in_little_memory(&folder, "exceptions --svd nested.svd demo.bin").says(1, "nested");
    folder.write("long.toml", format!("port = [{}]", "1,".repeat(480_000)));
    in_little_memory(&folder, "text --config long.toml demo.bin").says(2, "is it the right file?");
    folder.write("line", console(0, &"x".repeat(70_000)));
    in_little_memory(&folder, "events line").says(0, "was broken, 1 time");
}
