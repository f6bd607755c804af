//! Replaces a set of files in a directory: all of them, or after an error none. A reader never sees half of one.
//!
//! The names are distinct, and have no separators.

use crate::{Error, ErrorKind};
use std::path::{Path, PathBuf};
use std::{fs, io};

pub fn replace(directory: &Path, files: &[(String, Vec<u8>)]) -> Result<(), Error> {
    let staging = Staging::inside(directory).map_err(|error| cannot_write(directory, error))?;
    let mut changes = Vec::new();
    for (index, (name, bytes)) in files.iter().enumerate() {
        let path = directory.join(name);
        changes.extend(staging.prepare(index, &path, bytes).map_err(|error| cannot_write(&path, error))?);
    }
    for (done, change) in changes.iter().enumerate() {
        if let Err(error) = fs::rename(&change.new, &change.path) {
            // The first error is the one worth reporting.
            changes[..done].iter().for_each(|change| _ = change.undo());
            return Err(cannot_write(&change.path, error));
        }
    }
    Ok(())
}

fn cannot_write(path: &Path, error: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write {}: {error}", path.display()))
}

/// A directory that no other build uses, on the same file system as the files. It goes when it is dropped.
struct Staging(PathBuf);

/// Whole copies, in the staging directory, of what `path` is to hold and of what it held.
struct Change {
    path: PathBuf,
    new: PathBuf,
    old: Option<PathBuf>,
}

impl Staging {
    fn inside(directory: &Path) -> io::Result<Staging> {
        fs::create_dir_all(directory)?;
        let mut number = 0;
        loop {
            let path = directory.join(format!(".wavesmith-{number}"));
            match fs::create_dir(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
                made => return made.map(|()| Staging(path)),
            }
        }
    }

    /// A file that is already right keeps its time. Cargo would otherwise rerun for ever a script that writes into its package.
    fn prepare(&self, index: usize, path: &Path, bytes: &[u8]) -> io::Result<Option<Change>> {
        let held = path.is_file().then(|| fs::read(path)).transpose()?;
        if held.as_deref() == Some(bytes) {
            return Ok(None);
        }
        let stage = |which: &str, bytes: &[u8]| {
            let staged = self.0.join(format!("{index}.{which}"));
            fs::write(&staged, bytes).map(|()| staged)
        };
        let old = held.map(|held| stage("old", &held)).transpose()?;
        Ok(Some(Change { path: path.to_owned(), new: stage("new", bytes)?, old }))
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}

impl Change {
    fn undo(&self) -> io::Result<()> {
        match &self.old {
            Some(old) => fs::rename(old, &self.path),
            None => fs::remove_file(&self.path),
        }
    }
}
