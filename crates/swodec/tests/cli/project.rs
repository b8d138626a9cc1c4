//! `swodec.toml`.

use crate::support::*;

const PROJECT: &str = r#"
elf = "demo.elf"       # the firmware
clock = "72M"
probe = "auto"
baud = 2_000_000
chip = "stm32f407"
trace = ["text", "pc"]
port = [0, "1=volts:f32"]

[profile]
limit = 2
"#;

fn project(text: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::new();
    folder.write("swodec.toml", text);
    folder
}

fn plain(arguments: &str) -> Vec<u8> {
    Folder::new().swodec(arguments).stdout
}

#[test]
fn its_keys_are_flags_and_one_line_says_so() {
    let folder = project(PROJECT);
    let outcome = folder.swodec("profile demo.bin");
    assert_eq!(outcome.stdout, plain("profile --elf demo.elf --clock 72M --limit 2 demo.bin"));
    assert_eq!(outcome.stderr, "swodec: using swodec.toml\n");
    // `port` at the top is the console's, and a command's table is no other's.
    let tags = "tags --format csv demo.bin";
    assert_eq!(folder.swodec(tags).stdout, plain(&format!("{tags} --clock 72M")));
    let setup = plain("setup --clock 72M --baud 2M --chip stm32f407 --trace text,pc");
    assert_eq!(folder.swodec("setup").stdout, setup);
    assert_eq!(folder.swodec("completions bash").stderr, "");
}

#[test]
fn a_flag_beats_the_table_and_that_beats_the_top() {
    let folder = project(
        "limit = 1\nformat = 'json'\n[profile]\nlimit = 2\nformat = 'text'\n[tags]\nport = 3",
    );
    assert_eq!(folder.swodec("profile demo.bin").stdout, plain("profile --limit 2 demo.bin"));
    assert_eq!(
        folder.swodec("profile --limit 3 demo.bin").stdout,
        plain("profile --limit 3 demo.bin")
    );
    assert_eq!(folder.swodec("--dump-inst demo.bin").stdout, plain("--dump-inst demo.bin"));
    folder.swodec("tags demo.bin").says(0, "no tag on port 3");
    let outcome = folder.swodec("profile --no-config demo.bin");
    assert_eq!((outcome.stdout, outcome.stderr), (plain("profile demo.bin"), String::new()));
    // A list on the command line replaces that of the file.
    let ports = [console(0, "a\n"), console(2, "b\n")].concat();
    assert_eq!(project(PROJECT).swodec_on("text --port 2", &ports).text(), "b\n");
}

#[test]
fn it_is_found_above_and_its_paths_start_from_it() {
    let folder = project("elf = 'demo.elf'\ninput-file = 'demo.bin'");
    std::fs::create_dir_all(folder.path("src/deep")).unwrap();
    let expected = plain("profile --elf demo.elf demo.bin");
    let below = folder.command(SWODEC, "profile").current_dir(folder.path("src/deep")).output();
    let below = Outcome::from(below.unwrap());
    assert_eq!(below.stdout, expected);
    below.says(0, "swodec.toml");
    folder.write("src/other.toml", "elf = '../demo.elf'");
    assert_eq!(folder.swodec("profile --config src/other.toml demo.bin").stdout, expected);
    folder.swodec("profile --config absent.toml demo.bin").says(1, "absent.toml");
}

#[test]
fn a_path_may_start_from_the_home_folder() {
    let (folder, home) = (project("elf = '~/app.elf'"), Folder::new());
    home.write("app.elf", read("testdata/demo.elf"));
    let output = folder.command(SWODEC, "profile demo.bin").env("HOME", home.path("")).output();
    assert_eq!(Outcome::from(output.unwrap()).stdout, plain("profile --elf demo.elf demo.bin"));
}

#[test]
fn stdin_is_read_whatever_the_file_says() {
    let folder = project(format!("from = '1ms'\n{}", PROJECT.replace("demo.elf", "not-built.elf")));
    let expected = plain("--filter pc,exc demo.bin");
    let redirected = folder.swodec_on("--filter pc,exc", &read("testdata/demo.bin"));
    assert_eq!(redirected.stdout, expected);
    assert_eq!(redirected.stderr, "swodec: using swodec.toml, but stdin in place of its source\n");
    if cfg!(unix) {
        let piped = folder
            .command("sh", "-c")
            .arg(format!("cat demo.bin | '{SWODEC}' --filter pc,exc"))
            .output();
        assert_eq!(piped.unwrap().stdout, expected);
    }
}

#[test]
fn a_server_in_the_file_is_read_and_a_flag_may_need_a_key() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let folder = project(format!(
        "tcp = '{}'\ntrace = ['text']\nbaud = '2M'",
        listener.local_addr().unwrap()
    ));
    let child = folder.command(SWODEC, "text --duration 60s").spawn().unwrap();
    std::io::Write::write_all(&mut listener.accept().unwrap().0, &console(0, "hi\n")).unwrap();
    assert_eq!(Outcome::from(child.wait_with_output().unwrap()).text(), "hi\n");
    folder.swodec("text --uart no-such-port").says(1, "no-such-port");
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let text = "\u{feff}elf = 'build\\app.elf'\r\nclock = \"72M\"\r\n";
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [text.into(), utf16] {
        let folder = project(saved);
        std::fs::create_dir(folder.path("build")).unwrap();
        folder.write("build/app.elf", read("testdata/demo.elf"));
        assert_eq!(
            folder.swodec("profile demo.bin").stdout,
            plain("profile --elf demo.elf --clock 72M demo.bin")
        );
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (line, cause) in [
        ("clok = '72M'", "did you mean `clock`"),
        ("trace_clock = '72M'", "did you mean `trace-clock`"),
        ("[profil]", "did you mean `profile`"),
        ("text.by = 'line'", "no setting `by` for `text`"),
        ("clock = 'fast'", "expected a rate"),
        ("clock = 72M", "such as clock = \"168M\""),
        ("by = 'colour'", "one of: function"),
        ("port-pages = 'yes'", "true or false"),
        ("elf = true", "needs a value"),
        ("elf = \"build\\app.elf\"", "single quotes"),
        ("elf = \"build\\test.elf\"", "single quotes"),
    ] {
        let outcome = project(format!("# first\n{line}\n")).swodec("profile demo.bin");
        outcome.says(2, "swodec.toml, line 2: ");
        outcome.says(2, cause);
    }
    project("probe = 'auto'\ntcp = ':1'")
        .swodec("text")
        .says(2, "line 2: this cannot go with line 1");
}

#[test]
fn it_cannot_name_anything_to_write_or_to_listen_on() {
    for key in [
        "record",
        "force",
        "share",
        "serve",
        "gmon",
        "flamegraph",
        "plot",
        "output",
        "split",
        "config",
    ] {
        project(format!("{key} = '3444'"))
            .swodec("text demo.bin")
            .says(2, "cannot name anything to write");
    }
    project("clock = 72e6").swodec("profile --gmon swodec.toml demo.bin").says(2, "also an input");
}

#[test]
fn it_is_not_looked_for_above_the_repository() {
    let folder = project("clock = '72M'");
    std::fs::create_dir_all(folder.path("repo/src")).unwrap();
    let notice = || {
        let mut command = folder.command(SWODEC, "profile ../../demo.bin");
        Outcome::from(command.current_dir(folder.path("repo/src")).output().unwrap()).stderr
    };
    assert!(notice().contains("using"));
    std::fs::create_dir(folder.path("repo/.git")).unwrap();
    assert_eq!(notice(), "");
}

#[test]
fn the_notice_names_the_source_that_it_chose() {
    let outcome = project("uart = 'no-such-port'\nbaud = '2M'").swodec("text --duration 1s");
    let notice = outcome.stderr.lines().next().unwrap();
    assert!(notice.contains("swodec.toml") && notice.contains("no-such-port"), "{notice}");
}

#[cfg(unix)]
#[test]
#[ignore = "needs root, to give a file away"]
fn another_users_file_is_used_only_when_named() {
    let folder = project("format = 'json'");
    std::os::unix::fs::chown(folder.path("swodec.toml"), Some(54_321), None).unwrap();
    let outcome = folder.swodec("profile demo.bin");
    outcome.says(0, "may be another user's");
    assert_eq!(outcome.stdout, plain("profile demo.bin"));
    folder.swodec("profile --config swodec.toml demo.bin").json();
    // The owner of the current folder is trusted, as in a container with a mounted checkout.
    std::os::unix::fs::chown(folder.path(""), Some(54_321), None).unwrap();
    folder.swodec("profile demo.bin").json();
}

#[test]
fn checks_at_the_top_and_in_a_table_add_up() {
    let folder = Folder::new();
    folder.write("swodec.toml", "fail-on = 'PANIC'\n[text]\nfail-on = 'ERROR'");
    for word in ["PANIC", "ERROR"] {
        folder.write("in", console(0, word));
        folder.swodec("text in").says(1, word);
    }
}

#[test]
fn a_report_watches_what_the_table_with_the_checks_does() {
    let folder = Folder::new();
    let file =
        "elf = 'demo.elf'\nwatch = 'ticks'\n[data]\nwatch = 'speed'\nassert = '*.min > 5000'";
    folder.write("swodec.toml", file);
    for command in ["data", "report"] {
        folder.swodec(&format!("{command} demo.bin")).says(1, "speed is");
    }
}
