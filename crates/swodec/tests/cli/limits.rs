//! Hostile streams of 64 MiB: every command ends well, in little memory and with few words.

use std::process::Stdio;

use crate::support::*;

const LENGTH: usize = 64 << 20;

fn check(stream: Vec<u8>) {
    let folder = Folder::new();
    folder.write("in", &stream[..LENGTH]);
    for command in [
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
    ] {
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
