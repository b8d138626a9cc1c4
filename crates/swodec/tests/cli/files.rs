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
        let script = format!("{trap} ulimit -f 8; exec {SWODEC} timeline demo.bin -o tags.txt");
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
