//! Files are complete or absent, and never written over an input.

use crate::support::*;

#[test]
fn no_output_replaces_an_input() {
    let folder = Folder::new();
    std::fs::hard_link(folder.path("demo.bin"), folder.path("link")).unwrap();
    for arguments in [
        "profile demo.bin --gmon ./demo.bin",
        "profile demo.bin --flamegraph link",
        "profile demo.bin --elf demo.elf --gmon demo.elf",
        "profile demo.bin --gmon out --flamegraph ./out",
        "timeline demo.bin --names tags.txt -o tags.txt",
        "demo.bin --record link --force",
        "gmon merge demo.bin -o link",
    ] {
        folder.swodec(arguments).says(2, "also an input");
    }
    let stdin = std::fs::File::open(folder.path("demo.bin")).unwrap();
    Outcome::from(folder.command(SWODEC, "timeline -o link").stdin(stdin).output().unwrap())
        .says(2, "also an input");
    assert!(read(folder.path("demo.bin")) == read("testdata/demo.bin"));
}

#[test]
fn a_recording_replaces_a_file_only_when_forced() {
    let folder = Folder::new();
    folder.swodec_on("--record tags.txt", &[0x70]).says(1, "--force");
    assert_eq!(read(folder.path("tags.txt")), read("testdata/tags.txt"));
    folder.swodec_on("--record tags.txt --force", &[0x70]).text();
    assert_eq!(read(folder.path("tags.txt")), [0x70]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_a_failure_that_leaves_the_old_file() {
    let folder = Folder::new();
    for command in ["", "text", "data", "profile", "doctor", "--help"] {
        let full = std::fs::File::create("/dev/full").unwrap();
        let output = folder.command(SWODEC, &format!("{command} demo.bin")).stdout(full).output();
        Outcome::from(output.unwrap()).says(1, "No space left");
    }
    // A limit on file size stands in for the disk, and its signal for a kill.
    for (trap, code) in [("trap '' XFSZ;", 1), ("", -1)] {
        let script =
            format!("{trap} ulimit -f 8; exec {SWODEC} timeline demo.bin -o tags.txt --force");
        assert_eq!(
            Outcome::from(folder.command("sh", "-c").arg(script).output().unwrap()).code,
            code
        );
        assert_eq!(read(folder.path("tags.txt")), read("testdata/tags.txt"));
        assert_eq!(folder.path("").read_dir().unwrap().count(), 4);
    }
}

#[test]
fn a_damaged_elf_gets_a_message() {
    let (folder, elf) = (Folder::new(), read("testdata/demo.elf"));
    for length in [4, 60, elf.len() / 2, elf.len() - 1] {
        folder.write("cut.elf", &elf[..length]);
        folder.swodec("profile --elf cut.elf demo.bin").says(1, "damaged");
    }
}

const OUTPUTS: [&str; 7] = [
    "profile demo.bin --gmon",
    "profile demo.bin --flamegraph",
    "exceptions demo.bin --assert *.count>0 --junit",
    "data demo.bin --plot",
    "timeline demo.bin -o",
    "instructions etm.bin --elf demo.elf --lcov",
    "gmon merge first.gmon -o",
];

#[test]
fn an_output_replaces_only_a_file_of_its_own_kind() {
    let folder = Folder::new();
    folder.swodec("profile demo.bin --gmon first.gmon").text();
    for call in OUTPUTS {
        for other in ["testdata/tasks.bin", "testdata/demo.elf", "README.md"] {
            folder.write("out", read(other));
            folder.swodec(&format!("{call} out")).says(1, "replace it with --force");
            assert!(read(folder.path("out")) == read(other), "{call}");
        }
        folder.swodec(&format!("{call} out --force")).text();
        folder.swodec(&format!("{call} out")).text();
    }
}

#[test]
fn an_empty_result_replaces_nothing() {
    let folder = Folder::new();
    for call in ["profile --gmon", "profile --flamegraph", "data --plot", "timeline -o"] {
        folder.swodec(&format!("{call} out --force demo.bin")).text();
        let good = read(folder.path("out"));
        assert_eq!(folder.swodec_on(&format!("{call} out"), &[]).code, 1, "{call}");
        assert!(read(folder.path("out")) == good, "{call}");
    }
}

#[test]
fn nothing_is_emptied_before_the_source_has_given_a_byte() {
    let folder = Folder::new();
    assert_eq!(folder.swodec("text --split logs --record r demo.bin").code, 0);
    let old = || ["r", "logs/port0.txt"].map(|name| read(folder.path(name)));
    let before = old();
    for source in ["nosuch.bin", "--follow nosuch --duration 100ms", "-"] {
        folder.swodec(&format!("text --split logs --record r --force {source}"));
        assert!(old() == before, "{source}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_side_file_that_fails_does_not_cost_the_table() {
    let folder = Folder::new();
    for (call, flag) in [
        ("profile demo.bin", "--gmon"),
        ("profile demo.bin", "--flamegraph"),
        ("data demo.bin", "--plot"),
        ("instructions etm.bin --elf demo.elf", "--lcov"),
    ] {
        let failed = folder.swodec(&format!("{call} {flag} /dev/full"));
        failed.says(1, "No space left");
        assert!(
            failed.stdout == folder.swodec(&format!("{call} {flag} /dev/null")).stdout,
            "{call}"
        );
    }
}
