//! The README's commands and the built-in help.

use std::path::PathBuf;

use crate::support::*;

#[test]
fn the_readmes_commands_run() {
    let folder = Folder::new();
    std::os::unix::fs::symlink(root().join("testdata"), folder.path("testdata")).unwrap();
    let readme = String::from_utf8(read("README.md")).unwrap();
    let on_the_demo = |line: &&str| line.contains("testdata/") && !line.contains("swodec top");
    let commands: Vec<_> = readme
        .lines()
        .filter(on_the_demo)
        .filter_map(|line| {
            let line = line.trim().trim_start_matches("$ ");
            line.strip_prefix("cargo run --release --").or(line.strip_prefix("swodec"))
        })
        .collect();
    assert!(commands.len() >= 10);
    for arguments in commands {
        let outcome = Outcome::from(
            folder.command("sh", "-c").arg(format!("'{SWODEC}'{arguments}")).output().unwrap(),
        );
        assert!(!outcome.text().is_empty() || outcome.stderr.contains("wrote"), "{arguments}");
    }
}

#[test]
fn the_pages_show_what_their_commands_print() {
    let folder = Folder::new();
    std::os::unix::fs::symlink(root().join("testdata"), folder.path("testdata")).unwrap();
    let pages = pages().concat();
    let steps: Vec<_> = pages.split("$ swodec").skip(1).collect();
    assert!(steps.len() >= 6);
    for step in steps {
        let (arguments, shown) = step.split("```").next().unwrap().split_once('\n').unwrap();
        let mut shell = folder.command("sh", "-c");
        let output =
            shell.arg(format!("exec 2>&1; '{SWODEC}'{arguments}")).output().unwrap().stdout;
        let printed = String::from_utf8(output).unwrap();
        for part in shown.split("...\n") {
            assert!(printed.contains(part), "swodec{arguments} printed:\n{printed}");
        }
    }
}

#[test]
fn every_command_has_an_example_a_man_page_and_completions() {
    let folder = Folder::new();
    let (help, completions) = (folder.swodec("--help"), folder.swodec("completions bash"));
    let answers = help.text().split("?\n").skip(1).filter_map(|rest| rest.split("\n\n").next());
    let names: Vec<_> =
        answers.flat_map(str::lines).filter_map(|line| line.split_whitespace().next()).collect();
    assert_eq!(names.len(), 22);
    folder.swodec("man pages").text();
    for name in names {
        assert!(
            folder
                .swodec(&format!("{name} --help"))
                .text()
                .contains(&format!("Example:\n  swodec {name}"))
        );
        assert!(
            folder.path(&format!("pages/swodec-{name}.1")).exists()
                && completions.text().contains(name)
        );
    }
    assert_eq!(folder.swodec("-V").text(), format!("swodec {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn short_help_has_a_commands_own_flags_and_long_help_has_all() {
    let folder = Folder::new();
    let flags =
        |help: &Outcome| help.text().lines().filter(|line| line.trim().starts_with('-')).count();
    let (short, long) = (folder.swodec("exceptions -h"), folder.swodec("exceptions --help"));
    assert!(["--runs", "--elf", "--probe"].iter().all(|flag| short.text().contains(flag)));
    assert!(
        flags(&short) <= 16
            && !short.text().contains("--prescaler")
            && long.text().contains("--prescaler")
    );
    assert!(folder.swodec("setup -h").text().contains("--watch"));
}

#[test]
fn long_help_explains_every_column_and_field() {
    let folder = Folder::new();
    folder.write("tasks.bin", read("testdata/tasks.bin"));
    folder.write("a.json", folder.swodec("profile --format json demo.bin").stdout);
    for call in [
        "profile --clock 72M demo.bin",
        "exceptions demo.bin",
        "tags demo.bin",
        "counters demo.bin",
        "threads tasks.bin",
        "calls tasks.bin",
        "instructions --elf demo.elf etm.bin",
        "diff a.json a.json",
    ] {
        let help = folder.swodec(&format!("{} --help", call.split(' ').next().unwrap()));
        let explained = help.text().split("Columns:").nth(1).expect(call);
        let table = folder.swodec(call);
        let headings = table.text().lines().next().unwrap().split("  ").map(str::trim);
        for column in headings.filter(|heading| !heading.is_empty()) {
            assert!(explained.contains(&format!("\n  {column}  ")), "{call}: {column}");
        }
        let report = folder.swodec(&format!("{call} --format json")).json();
        let row = report["rows"][0].as_object();
        for field in row.iter().flat_map(|row| row.keys()).filter(|key| *key != "bounds") {
            let forms = [format!("\n  {field}  "), format!("(field: {field})")];
            assert!(forms.iter().any(|form| explained.contains(form)), "{call}: {field}");
        }
    }
}

/// Documentation is compiled as a test, and a README is not.
#[test]
fn the_example_of_each_librarys_readme_is_that_of_its_documentation() {
    for library in ["gmon", "swo", "swo-analysis", "swo-capture", "swo-etm"] {
        let text = |file| String::from_utf8(read(format!("crates/{library}/{file}"))).unwrap();
        let (readme, source) = (text("README.md"), text("src/lib.rs"));
        let example = readme.split("```rust\n").nth(1).unwrap().split("```").next().unwrap();
        let lines = source.lines().filter_map(|line| line.strip_prefix("//!")).map(str::trim);
        let shown: Vec<_> = lines.filter(|line| !line.starts_with("# ")).collect();
        let example: Vec<_> = example.lines().map(str::trim).collect();
        assert!(shown.windows(example.len()).any(|lines| lines == example), "{library}");
    }
}

fn page_paths() -> impl Iterator<Item = PathBuf> {
    let docs = std::fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    paths.chain([root().join("README.md")])
}

fn pages() -> Vec<String> {
    page_paths().map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    for page in page_paths().chain(["CHANGELOG.md", "testdata/README.md"].map(|it| root().join(it)))
    {
        let text = std::fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("https:")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{page:?}: {link}");
            if !heading.is_empty() {
                let target = std::fs::read_to_string(target).unwrap();
                let mut headings = target.lines().filter(|line| line.starts_with('#'));
                assert!(headings.any(|it| anchor(it) == heading), "{page:?}: {link}");
            }
        }
    }
}

#[test]
fn every_flag_in_the_manual_exists() {
    let folder = Folder::new();
    folder.swodec("man pages").text();
    let man_pages = std::fs::read_dir(folder.path("pages")).unwrap();
    let help: Vec<u8> = man_pages.flat_map(|entry| read(entry.unwrap().path())).collect();
    let help = String::from_utf8(help).unwrap().replace("\\-", "-");
    let of_other_tools = ["--no-default-features", "--debug-dump", "--state"];
    for page in pages() {
        for rest in page.split("`--").skip(1) {
            let name = rest.split(|c: char| !c.is_ascii_lowercase() && c != '-').next().unwrap();
            let flag = format!("--{name}");
            let is_known =
                help.contains(&format!("{flag}\\f")) || of_other_tools.contains(&&flag[..]);
            assert!(is_known, "{flag}");
        }
    }
}

#[test]
fn every_project_file_in_the_manual_is_accepted() {
    let folder = Folder::new();
    let pages = pages().concat();
    let examples: Vec<_> =
        pages.split("```toml\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(examples.len() >= 2);
    for example in examples {
        folder.write("swodec.toml", example);
        folder.swodec("text --elf demo.elf demo.bin").text();
    }
}

#[test]
fn the_manuals_commands_use_only_what_sh_cmd_and_powershell_share() {
    let pages = pages().concat();
    let lines = pages.lines().map(|line| line.trim_start_matches("$ "));
    let is_command = |line: &&str| ["swodec ", "cargo "].iter().any(|it| line.starts_with(it));
    let commands = lines.filter(is_command).filter(|line| line.contains(" --"));
    let commands: Vec<_> = commands.filter(|line| !line.contains('`')).collect();
    assert!(commands.len() >= 40);
    for command in commands {
        let unquoted: String = command.split('"').step_by(2).collect();
        assert!(!unquoted.contains(['\'', '\\', '#', '<', '*', '$']), "{command}");
    }
}
