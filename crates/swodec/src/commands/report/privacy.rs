//! Keeps the folders of this machine out of what is sent to others.

use std::path::{MAIN_SEPARATOR, Path};

use crate::output::safe::shell_word;

const SEPARATORS: [char; 2] = ['/', '\\'];

pub(super) struct Privacy {
    /// Those of the files that were read, the longest first. They may hold blanks.
    folders: Vec<String>,
}

/// An ELF file may have been built on another system.
fn is_absolute(path: &str) -> bool {
    let after_drive = path.get(1..).and_then(|rest| rest.strip_prefix(':'));
    after_drive.unwrap_or(path).starts_with(SEPARATORS) && path.matches(SEPARATORS).count() > 1
}

/// `path`, or only the file's name if it is absolute.
pub(super) fn shorten(path: &str) -> &str {
    path.rsplit(SEPARATORS).next().filter(|_| is_absolute(path)).unwrap_or(path)
}

impl Privacy {
    pub(super) fn new<'a>(files: impl Iterator<Item = &'a Path>) -> Self {
        let spellings = files.flat_map(|path| {
            [std::path::absolute(path).ok(), path.starts_with("..").then(|| path.into())]
        });
        let folder = |path: std::path::PathBuf| {
            let folder = path.parent().filter(|folder| folder.parent().is_some())?;
            Some(format!("{}{MAIN_SEPARATOR}", folder.display()))
        };
        let mut folders: Vec<_> = spellings.flatten().filter_map(folder).collect();
        folders.sort_by_key(|folder| std::cmp::Reverse(folder.len()));
        Self { folders }
    }

    pub(super) fn text(&self, text: &str) -> String {
        let text = self.folders.iter().fold(text.to_owned(), |text, it| text.replace(it, ""));
        let words = text.split_inclusive([' ', '(', '"', '\'', '`']);
        words.map(shorten).collect()
    }

    pub(super) fn command(&self, command: &str) -> String {
        let Some(words) = shlex::split(command).filter(|_| !cfg!(windows)) else {
            return self.text(command);
        };
        let short = |word: &String| match word.starts_with('/') || word.starts_with("../") {
            true => shell_word(word.rsplit('/').next().unwrap_or(word)),
            false
                if word.contains('=')
                    && !word.contains(|c: char| !c.is_alphanumeric() && !"=:._,".contains(c)) =>
            {
                word.clone()
            }
            false => shell_word(word),
        };
        words.iter().map(short).collect::<Vec<_>>().join(" ")
    }
}

#[test]
fn only_the_names_of_files_stay() {
    let privacy = Privacy { folders: vec!["/home/a b/fw/".into()] };
    let text =
        r"/home/a b/fw/app.elf changed; f (/srv/ci/main.c:3), g (C:\src\x.c:4), src/y.c and/or 1/2";
    assert_eq!(privacy.text(text), "app.elf changed; f (main.c:3), g (x.c:4), src/y.c and/or 1/2");
}
