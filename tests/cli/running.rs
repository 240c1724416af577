//! A command that is left running while a test does something to it.

use std::process::Child;
use std::time::{Duration, Instant};

use super::*;

const TIMEOUT: Duration = Duration::from_secs(120);
const LOG: &str = "running.log";

/// The process is killed when this is dropped.
pub struct Running<'a> {
    dir: &'a Workdir,
    child: Child,
}

impl<'a> Running<'a> {
    pub fn start(dir: &'a Workdir, line: &str) -> Self {
        let log = std::fs::File::create(dir.path(LOG)).unwrap();
        let mut command = dir.command(&Vec::from_iter(line.split(' ')));
        Running { dir, child: command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap() }
    }

    /// Returns what the command has printed so far on both streams.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.dir.path(LOG)).unwrap()).into_owned()
    }

    #[track_caller]
    pub fn wait_until(&mut self, is_ready: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !is_ready(self) {
            assert!(
                self.child.try_wait().unwrap().is_none() && start.elapsed() < TIMEOUT,
                "{}",
                self.output()
            );
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// Sends the signal of Ctrl-C, and waits for the command to end.
    #[cfg(unix)]
    pub fn interrupt(mut self) -> Output {
        use nix::sys::signal::{SIGINT, kill};
        kill(nix::unistd::Pid::from_raw(self.child.id() as i32), SIGINT).unwrap();
        let status = self.child.wait().unwrap().code().unwrap_or(-1);
        Output { status, out: String::new(), err: self.output() }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
