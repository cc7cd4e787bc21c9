//! Child processes that never outlive us. All that is particular to Unix is in this file.
//!
//! Each child joins a process group that is led by a tiny watchdog, which reads from a pipe that only we hold. However
//! we die, `kill -9` included, the pipe closes and the watchdog kills the group. A descendant that starts a session of
//! its own, as a daemon does, leaves the group and cannot be followed.

pub mod inode;
mod streams;

use std::ffi::OsStr;
use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use planwright_core::encoding::{self, Decoded};
use planwright_net::secrets::{CREDENTIAL_PREFIX, OWN_TOKENS, PROVIDER_KEYS, TEMPORAL_KEYS};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStdin, Command};
use tokio_util::sync::CancellationToken;

pub use streams::{Captured, Tail, end_of, last_lines};

/// A background group that touches the terminal is stopped for ever, so the watchdog reports that and ends it.
const WATCHDOG: &str =
    "trap '' TERM INT HUP; trap 'echo; kill -KILL 0' TTIN TTOU; read _; kill -TERM 0; sleep 0.5; kill -KILL 0";
const SIGNALLED: i32 = 128;
const LAST_SIGNAL: i32 = 64;
const GRACE: Duration = Duration::from_millis(500);

/// The program that opens an address in the user's browser.
pub const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

const DEPTH: &str = "PLANWRIGHT_DEPTH";

/// How many processes of Planwright's this one runs inside.
pub fn depth() -> u32 {
    std::env::var(DEPTH).ok().and_then(|depth| depth.parse().ok()).unwrap_or(0)
}

/// The program and arguments that run a line of shell.
pub fn shell(line: &str) -> Vec<String> {
    ["/bin/sh", "-c", line].map(str::to_owned).to_vec()
}

/// Whether a shell that ended so could not find or start a program.
pub fn found_no_program(status: ExitStatus) -> bool {
    matches!(status.code(), Some(126 | 127))
}

/// The status as a shell reports it, which for a program that signal N ended is 128+N.
pub fn shell_status(status: ExitStatus) -> Option<i32> {
    use std::os::unix::process::ExitStatusExt;
    status.code().or(status.signal().map(|signal| SIGNALLED + signal))
}

/// The signal that ended the program, or that it reports as having ended a command of its own.
pub fn ending_signal(status: ExitStatus) -> Option<i32> {
    Some(shell_status(status)? - SIGNALLED).filter(|signal| (1..=LAST_SIGNAL).contains(signal))
}

/// The user's name, or where the environment gives none, as in a container, their number.
pub fn account() -> String {
    std::env::var("USER")
        .or(std::env::var("LOGNAME"))
        .unwrap_or_else(|_| format!("uid {}", rustix::process::getuid().as_raw()))
}

/// Whether standard output and standard error go to the same place, as after `2>&1`.
pub fn has_one_output() -> bool {
    let streams = rustix::fs::fstat(io::stdout()).ok().zip(rustix::fs::fstat(io::stderr()).ok());
    streams.is_some_and(|(output, errors)| (output.st_dev, output.st_ino) == (errors.st_dev, errors.st_ino))
}

/// A command with all three streams piped, and without our tokens or any provider key that `passed` does not name.
pub fn command(program: impl AsRef<OsStr>, passed: &[String]) -> Command {
    let mut command = Command::new(program);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    for name in std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        let is_key = PROVIDER_KEYS.contains(&name.as_str()) || name.starts_with(CREDENTIAL_PREFIX);
        if OWN_TOKENS.contains(&name.as_str())
            || TEMPORAL_KEYS.contains(&name.as_str())
            || (is_key && !passed.contains(&name))
        {
            command.env_remove(name);
        }
    }
    command.env(DEPTH, (depth() + 1).to_string());
    command
}

/// A child and all its descendants. Dropping it kills them.
pub struct Group {
    pub child: Child,
    leader: Pid,
    /// Never waited for before the group is killed, so its id cannot be given to another process.
    watchdog: Child,
    _lifeline: Option<ChildStdin>,
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let mut watchdog = Command::new("/bin/sh");
        watchdog.args(["-c", WATCHDOG]).env_clear().env("PATH", "/usr/bin:/bin").process_group(0).kill_on_drop(true);
        let mut watchdog = watchdog.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let leader = watchdog
            .id()
            .and_then(|id| Pid::from_raw(id as i32))
            .ok_or_else(|| io::Error::other("the watchdog ended at once"))?;
        let child = command.process_group(leader.as_raw_pid()).spawn()?;
        Ok(Self { child, leader, _lifeline: watchdog.stdin.take(), watchdog })
    }

    /// Gives the child `patience` to end by itself, then asks it to, and then kills the group.
    pub async fn stop(mut self, patience: Duration) {
        if tokio::time::timeout(patience, self.child.wait()).await.is_err() {
            let _ = kill_process_group(self.leader, Signal::TERM);
            let _ = tokio::time::timeout(GRACE, self.child.wait()).await;
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // This fails only if no process is left.
        let _ = kill_process_group(self.leader, Signal::KILL);
    }
}

pub enum Ending {
    Exited {
        status: ExitStatus,
        stdout: String,
        stderr: String,
        /// Whether `stdout` has all that the bytes said.
        is_text: bool,
    },
    Stopped,
    TooMuchOutput,
    WantedTheTerminal,
}

/// Runs a command from [`command`] to its end. What it leaves running in the background ends with it.
pub async fn run(
    command: &mut Command,
    input: String,
    output_limit: usize,
    stop: &CancellationToken,
) -> io::Result<Ending> {
    let mut group = Group::spawn(command)?;
    let stderr = Tail::of(group.child.stderr.take());
    let (mut stdin, stdout) =
        group.child.stdin.take().zip(group.child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    // A command may end without reading its input, which is no fault.
    tokio::spawn(async move { stdin.write_all(input.as_bytes()).await });
    let (mut stdout, mut bytes) = (stdout.take(output_limit as u64 + 1), Vec::new());
    let mut is_open = true;
    let status = loop {
        tokio::select! {
            read = stdout.read_buf(&mut bytes), if is_open => is_open = matches!(read, Ok(1..)),
            status = group.child.wait() => break status?,
            () = stop.cancelled() => {
                group.stop(Duration::ZERO).await;
                return Ok(Ending::Stopped);
            }
        }
        if bytes.len() > output_limit {
            return Ok(Ending::TooMuchOutput);
        }
    };
    let report = group.watchdog.stdout.take();
    drop(group);
    if let (Some(mut report), None) = (report, status.code())
        && matches!(tokio::time::timeout(GRACE, report.read_u8()).await, Ok(Ok(_)))
    {
        return Ok(Ending::WantedTheTerminal);
    }
    // A daemon that has left the group may hold the pipe open for ever.
    let _ = tokio::time::timeout(GRACE, stdout.read_to_end(&mut bytes)).await;
    if bytes.len() > output_limit {
        return Ok(Ending::TooMuchOutput);
    }
    let stderr = if status.success() { String::new() } else { stderr.text().await };
    let Decoded { text, is_lossy, .. } = encoding::decode(&bytes);
    let is_text = !is_lossy && (text.as_bytes() == bytes || !encoding::is_binary(&text));
    Ok(Ending::Exited { status, stdout: text.into_owned(), stderr, is_text })
}

/// Runs a command whose input the caller has set, and keeps at most `limit` bytes of each stream. There is no status if `stop` came first.
///
/// `hear` gets all of it as it comes, with 0 for standard output and 1 for standard error.
pub async fn capture(
    command: &mut Command,
    limit: usize,
    stop: impl Future,
    hear: impl Fn(usize, &[u8]),
) -> io::Result<(Option<ExitStatus>, [Captured; 2])> {
    let mut group = Group::spawn(command)?;
    let (mut stdout, mut stderr) = (group.child.stdout.take(), group.child.stderr.take());
    let [mut output, mut errors]: [Captured; 2] = Default::default();
    let status = {
        let mut reading = std::pin::pin!(futures::future::maybe_done(futures::future::join(
            output.fill(&mut stdout, limit, |bytes| hear(0, bytes)),
            errors.fill(&mut stderr, limit, |bytes| hear(1, bytes))
        )));
        let status = tokio::select! {
            status = group.child.wait() => Some(status?),
            _ = stop => None,
            never = async { (&mut reading).await; std::future::pending().await } => never,
        };
        drop(group);
        let _ = tokio::time::timeout(GRACE, reading).await;
        status
    };
    Ok((status, [output, errors]))
}

/// Starts a command that goes on after we have ended, and that no Ctrl-C at our terminal reaches.
pub fn detach(command: &mut Command) -> io::Result<Child> {
    command.process_group(0).spawn()
}

/// The running program, also after an upgrade has replaced its file.
pub fn own_program() -> Option<std::path::PathBuf> {
    Some("/proc/self/exe".into()).filter(|link: &std::path::PathBuf| link.exists()).or(std::env::current_exe().ok())
}

/// Makes this process's allocations fail past `bytes`, and its abort leave no core file.
pub fn limit_own_memory(bytes: u64) -> io::Result<()> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let lower = |resource, most: u64| {
        let limit = Some(getrlimit(resource).current.map_or(most, |already| already.min(most)));
        setrlimit(resource, Rlimit { current: limit, maximum: limit })
    };
    lower(Resource::Core, 0)?;
    // macOS refuses a limit below the address space that it has reserved, and would not enforce one.
    Ok(lower(Resource::Data, bytes).or_else(|error| if cfg!(target_os = "macos") { Ok(()) } else { Err(error) })?)
}

/// The kind of network file system that holds the path, which need not exist yet, if one does.
pub fn network_file_system(path: &std::path::Path) -> Option<String> {
    const KINDS: &str = "nfs nfs4 cifs smb3 smbfs afpfs webdav afs ceph coda lustre gpfs beegfs gfs2 ocfs2 \
        fuse.sshfs fuse.glusterfs fuse.ceph-fuse fuse.rclone fuse.s3fs fuse.gcsfuse";
    let existing = path.ancestors().find_map(|folder| folder.canonicalize().ok())?;
    file_system_of(&existing).filter(|kind| KINDS.split(' ').any(|listed| listed == kind))
}

#[cfg(target_os = "macos")]
fn file_system_of(path: &std::path::Path) -> Option<String> {
    let name = rustix::fs::statfs(path).ok()?.f_fstypename;
    Some(name.iter().take_while(|byte| **byte != 0).map(|byte| char::from(*byte as u8)).collect())
}

/// `statfs` calls every FUSE file system the same, so the table of mounts is read. A later mount covers an earlier one.
#[cfg(not(target_os = "macos"))]
fn file_system_of(path: &std::path::Path) -> Option<String> {
    let table = std::fs::read("/proc/self/mounts").ok()?;
    let table = String::from_utf8_lossy(&table);
    let mounts = table.lines().filter_map(|line| {
        let mut fields = line.split(' ').skip(1);
        Some((fields.next()?.replace("\\040", " "), fields.next()?))
    });
    let around = mounts.filter(|(place, _)| path.starts_with(place));
    around.max_by_key(|(place, _)| place.len()).map(|(_, kind)| kind.to_owned())
}

/// Whether the file system that holds the path has next to no room left.
pub fn is_disk_full(path: &std::path::Path) -> bool {
    rustix::fs::statvfs(path)
        .is_ok_and(|disk| disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < 1 << 20)
}

/// Makes a folder that only this user can enter.
pub fn create_private_folder(path: &std::path::Path) -> io::Result<()> {
    use std::os::unix::fs::DirBuilderExt;
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Writes a file that only this user can read.
pub fn write_private(path: &std::path::Path, content: &[u8]) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let staged = crate::files::stage(path, &[])?;
    staged.as_file().set_permissions(std::fs::Permissions::from_mode(0o600))?;
    io::Write::write_all(&mut staged.as_file(), content)?;
    staged.as_file().sync_all()?;
    crate::files::put_in_place(staged.into_temp_path(), path)
}

/// Listens, from now on, for Ctrl-C and for the signal with which a service manager ends us.
///
/// It has a thread of its own, so that it is heard while the caller is blocked at a prompt.
pub fn on_interrupt(mut react: impl FnMut() + Send + 'static) -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let (mut interrupt, mut terminate) = {
        let _inside = runtime.enter();
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    std::thread::spawn(move || {
        loop {
            runtime.block_on(async {
                tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
            });
            react();
        }
    });
    Ok(())
}

/// Dies as `kill -9` would have it, when a test names this point in `PLANWRIGHT_CRASH_POINT`.
#[cfg(feature = "crash-points")]
pub fn crash_point() {
    use std::sync::atomic::{AtomicUsize, Ordering};
    static PASSED: AtomicUsize = AtomicUsize::new(0);
    let number = PASSED.fetch_add(1, Ordering::Relaxed) + 1;
    if std::env::var("PLANWRIGHT_CRASH_POINT").is_ok_and(|point| point == number.to_string()) {
        let _ = rustix::process::kill_process(rustix::process::getpid(), Signal::KILL);
    }
}

#[cfg(not(feature = "crash-points"))]
pub fn crash_point() {}
