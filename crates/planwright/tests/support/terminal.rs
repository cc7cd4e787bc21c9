//! The binary on a pseudo-terminal, as a person meets it.

use std::fs::File;
use std::io::{Read, Write};
use std::sync::{Arc, Mutex};

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use super::{Project, Running, eventually};

pub struct Terminal {
    keyboard: File,
    screen: Arc<Mutex<Vec<u8>>>,
    reader: std::thread::JoinHandle<()>,
    read_up_to: usize,
    process: Running,
}

impl Project {
    pub fn on_terminal(&self, line: &str) -> Terminal {
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let device = File::options()
            .read(true)
            .write(true)
            .open(ptsname(&master, Vec::new()).unwrap().to_str().unwrap())
            .unwrap();
        let child = self
            .command(line)
            .env("TERM", "xterm")
            .envs(self.env.iter().cloned())
            .stdin(device.try_clone().unwrap())
            .stdout(device.try_clone().unwrap())
            .stderr(device)
            .spawn();
        let (keyboard, screen) = (File::from(master), Arc::new(Mutex::new(Vec::new())));
        let (mut output, shared) = (keyboard.try_clone().unwrap(), screen.clone());
        let reader = std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(length @ 1..) = output.read(&mut chunk) {
                shared.lock().unwrap().extend(&chunk[..length]);
            }
        });
        Terminal { keyboard, screen, reader, read_up_to: 0, process: Running(Some(child.unwrap())) }
    }
}

impl Terminal {
    /// Waits for a prompt that has not been answered yet.
    #[track_caller]
    pub fn shows(self, prompt: &str) -> Self {
        eventually(&format!("`{prompt}` was asked"), || {
            String::from_utf8_lossy(&self.screen.lock().unwrap()[self.read_up_to..]).contains(prompt)
                || self.reader.is_finished()
        });
        assert!(
            !self.reader.is_finished(),
            "it ended before `{prompt}`: {}",
            String::from_utf8_lossy(&self.screen.lock().unwrap())
        );
        self
    }

    #[track_caller]
    pub fn answer(mut self, prompt: &str, line: &str) -> Self {
        self = self.shows(prompt);
        self.read_up_to = self.screen.lock().unwrap().len();
        self.keyboard.write_all(format!("{line}{}", if line == "\u{4}" { "" } else { "\n" }).as_bytes()).unwrap();
        self
    }

    /// All that was shown, escape codes included.
    #[track_caller]
    pub fn exits(self, code: i32) -> String {
        let ended = self.process.wait();
        self.reader.join().unwrap();
        let screen = String::from_utf8_lossy(&self.screen.lock().unwrap()).into_owned();
        assert_eq!(ended.code, Some(code), "{screen}");
        screen
    }
}
