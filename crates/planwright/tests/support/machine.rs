//! Shows a project's processes another clock or other mounts than the machine's own. It works on Linux alone.

use super::Project;

pub const DAY: i64 = 86_400;

impl Project {
    pub fn on_a_made_up_machine(self) -> Self {
        let [library, shift, mounts] =
            ["machine.so", "shift", "mounts"].map(|name| self.home().join(name).display().to_string());
        self.shell(&format!(
            "cc -shared -fPIC -o {library} {}/tests/support/machine.c -ldl",
            env!("CARGO_MANIFEST_DIR")
        ));
        self.env("LD_PRELOAD", &library).env("SHIFT_FILE", &shift).env("MOUNTS_FILE", &mounts)
    }

    /// Also for the processes that are running.
    pub fn shift_clock(&self, seconds: i64) -> &Self {
        self.shell(&format!("echo {seconds} > ~/next; mv ~/next ~/shift"));
        self
    }
}
