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
        "profile --gmon g --flamegraph f.svg in",
        "profile --format json in",
        "timeline --threads 0 -o /dev/null in",
        "gmon inspect in",
    ];
    check_commands(stream, &commands);
}

fn check_commands(stream: Vec<u8>, commands: &[&str]) {
    let folder = Folder::new();
    folder.write("in", &stream[..LENGTH]);
    for command in commands {
        let mut timed = folder.command("time", &format!("-q -f %M -o peak {SWODEC} {command}"));
        let outcome = Outcome::from(timed.stdout(Stdio::null()).output().unwrap());
        let may_refuse = command.starts_with("timeline") || command.starts_with("gmon");
        let kibibytes: usize =
            String::from_utf8(read(folder.path("peak"))).unwrap().trim().parse().unwrap();
        assert!(
            outcome.code <= i32::from(may_refuse) && outcome.stderr.lines().count() <= 6,
            "{command}: {outcome:?}"
        );
        assert!(kibibytes < 64 << 10, "{command}: {kibibytes} KiB");
    }
}

fn repeated(text: &str) -> Vec<u8> {
    hex(text).repeat(LENGTH / hex(text).len() + 1)
}

#[test]
#[ignore = "needs GNU time, and is slow"]
fn noise_and_random_addresses() {
    let mut rng = fastrand::Rng::with_seed(1);
    check((0..LENGTH).map(|_| rng.u8(..)).collect());
    check(samples((0..LENGTH / 5 + 1).map(|_| rng.u32(..))));
}

#[test]
#[ignore = "needs GNU time, and is slow"]
fn idle_pins_an_endless_line_and_endless_nesting() {
    for unit in ["00", "ff", "0178", "0e0f10 c08101 c105 c08101"] {
        check(repeated(unit));
    }
}

#[test]
#[ignore = "needs GNU time, and is slow"]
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
#[ignore = "needs GNU time, and is slow"]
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
}
