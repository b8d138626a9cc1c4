use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const SWODEC: &str = env!("CARGO_BIN_EXE_swodec");

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub fn read(path: impl AsRef<Path>) -> Vec<u8> {
    std::fs::read(root().join(path)).unwrap()
}

/// A file of the shared material.
pub fn shared(path: &str) -> Vec<u8> {
    let folder = std::env::var_os("SWODEC_SHARED").expect("SWODEC_SHARED must be set");
    read(Path::new(&folder).join(path))
}

pub fn hex(text: &str) -> Vec<u8> {
    hex::decode(text.replace(' ', "")).unwrap()
}

/// `text` as one-byte writes to `port`.
pub fn console(port: u8, text: &str) -> Vec<u8> {
    text.bytes().flat_map(|byte| [port << 3 | 1, byte]).collect()
}

/// A packet with four bytes of payload.
pub fn word(header: u8, value: u32) -> Vec<u8> {
    [&[header][..], &value.to_le_bytes()].concat()
}

pub fn samples(pcs: impl IntoIterator<Item = u32>) -> Vec<u8> {
    pcs.into_iter().flat_map(|pc| word(0x17, pc)).collect()
}

#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub code: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Self {
        let stderr = String::from_utf8_lossy(&output.stderr).into();
        Self { code: output.status.code().unwrap_or(-1), stdout: output.stdout, stderr }
    }
}

impl Outcome {
    /// Stdout of a run that succeeded.
    #[track_caller]
    pub fn text(&self) -> &str {
        assert_eq!(self.code, 0, "{}", self.stderr);
        std::str::from_utf8(&self.stdout).unwrap()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.text()).unwrap()
    }

    #[track_caller]
    pub fn json_lines(&self) -> Vec<Value> {
        self.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn says(&self, code: i32, phrase: &str) {
        assert!(
            self.code == code && self.stderr.contains(phrase),
            "exit {}: {}",
            self.code,
            self.stderr
        );
    }
}

/// These fields of each object in a list.
pub fn columns(list: &Value, fields: &[&str]) -> Value {
    let pick = |row: &Value| fields.iter().map(|&field| row[field].clone()).collect::<Value>();
    list.as_array().unwrap().iter().map(pick).collect()
}

pub fn codes(report: &Value) -> Vec<&str> {
    report["findings"].as_array().unwrap().iter().map(|f| f["code"].as_str().unwrap()).collect()
}

/// A scratch folder to run in, which starts with a copy of `testdata/`.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for name in ["demo.bin", "demo.elf", "etm.bin", "tags.txt"] {
            folder.write(name, read(format!("testdata/{name}")));
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments.split(' ').filter(|word| !word.is_empty()))
            .current_dir(self.0.path());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn tool(&self, program: &str, arguments: &str) -> Outcome {
        self.command(program, arguments).output().expect(program).into()
    }

    /// Builds `a.elf` for a Cortex-M4, with its code at 0x100 and its variables at 0x20000000.
    pub fn compile(&self, source: &str, flags: &str) {
        self.write("a.c", format!("{source}\nvoid _start(void) {{}}\n"));
        let layout = "-Wl,-Ttext=0x100,-Tdata=0x20000000";
        let flags = format!("-mcpu=cortex-m4 -mthumb -nostdlib {layout} {flags} a.c -o a.elf");
        self.tool("arm-none-eabi-gcc", &flags).text();
    }

    /// The address of a symbol of `a.elf`, as `nm` gives it.
    pub fn address(&self, symbol: &str) -> u32 {
        let listing = self.tool("arm-none-eabi-nm", "a.elf");
        let line = listing.text().lines().find(|line| line.ends_with(&format!(" {symbol}")));
        u32::from_str_radix(&line.expect(symbol)[..8], 16).unwrap()
    }

    pub fn swodec(&self, arguments: &str) -> Outcome {
        self.tool(SWODEC, arguments)
    }

    /// Runs with `input` redirected from a file.
    pub fn swodec_on(&self, arguments: &str, input: &[u8]) -> Outcome {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input).and_then(|()| std::io::Seek::rewind(&mut file)).unwrap();
        self.command(SWODEC, arguments).stdin(file).output().unwrap().into()
    }
}

pub fn swodec(arguments: &str, input: &[u8]) -> Outcome {
    Folder::new().swodec_on(arguments, input)
}

/// A stream in which each piece of hex is followed by a timestamp for its time, in cycles.
pub fn timed(pieces: &[(u32, &str)]) -> Vec<u8> {
    let mut now = 0;
    let mut bytes = Vec::new();
    for &(time, piece) in pieces {
        let relation = swo::Relation::Synchronous;
        let stamp = swo::Packet::LocalTimestamp { delta: time - now, relation };
        bytes.extend([&hex(piece)[..], &stamp.encode().unwrap()].concat());
        now = time;
    }
    bytes
}

/// SysTick runs from 100 to 400. IRQ 0 interrupts it from 200 to 250, and IRQ 1 follows it at once.
pub fn nested_story() -> Vec<u8> {
    timed(&[
        (50, "c101 0161"), // tag 1, and "a" begins a line
        (100, "0e0f10"),
        (150, "1700020008"),
        (200, "0e1010"),
        (220, "8d07"), // 7 is written to the variable of comparator 0
        (250, "0e1020"),
        (256, "0e0f30"),
        (300, "0162 010a 0163"), // "b" ends the line, and "c" begins one
        (400, "0e0f20"),
        (406, "0e1110"),
        (500, "0e1120"),
        (506, "0e0030"),
        (600, "c180 0164 010a"), // back to tag 0, and "d" ends the line
        (700, "1500 0502"),
    ])
}

/// Runs in a folder of the shared material. `T/` stands for `testdata/`, and `F/` for its firmware.
pub fn in_shared(folder: &str, arguments: &str) -> Outcome {
    let shared =
        PathBuf::from(std::env::var_os("SWODEC_SHARED").expect("SWODEC_SHARED must be set"));
    let path = |word: &str| match word.split_at_checked(2) {
        Some(("T/", name)) => root().join("testdata").join(name),
        Some(("F/", name)) => shared.join("firmware").join(name),
        _ => word.into(),
    };
    let mut command = Command::new(SWODEC);
    command.args(arguments.split(' ').map(path)).current_dir(shared.join(folder));
    command.stdin(Stdio::null()).output().unwrap().into()
}

/// The row of a report that has this name.
#[track_caller]
pub fn row<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["rows"].as_array().unwrap().iter().find(|row| row["name"] == name).expect(name)
}

/// The codes of a report's caveats.
pub fn caveat_codes(report: &Value) -> Vec<&str> {
    report["caveats"].as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap()).collect()
}
