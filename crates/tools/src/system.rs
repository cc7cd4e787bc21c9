//! The clock, random ids and the user's own folders.

use std::path::PathBuf;
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use planwright_core::run::Millis;

pub fn now() -> Millis {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as Millis)
}

/// Goes on evenly from a given time, whatever is done to the system's clock.
pub struct SteadyClock(Millis, Instant);

impl SteadyClock {
    pub fn starting_at(time: Millis) -> Self {
        Self(time, Instant::now())
    }

    pub fn now(&self) -> Millis {
        self.0 + self.1.elapsed().as_millis() as Millis
    }
}

#[derive(Debug, thiserror::Error)]
#[error(
    "PLANWRIGHT_NOW is `{given}`, but must be a date since 1970 with a time and an offset, such as 2026-03-18T10:00:00Z"
)]
pub struct BadTime {
    given: String,
}

/// The moment that `PLANWRIGHT_NOW` sets, if it is set.
pub fn given_time() -> Result<Option<Timestamp>, BadTime> {
    let Some(text) = std::env::var_os("PLANWRIGHT_NOW").filter(|text| !text.is_empty()) else { return Ok(None) };
    let time = text.to_str().and_then(|text| text.trim().parse().ok()).filter(|time| *time >= Timestamp::UNIX_EPOCH);
    time.map(Some).ok_or_else(|| BadTime { given: text.display().to_string() })
}

/// The time that planning and a run's inputs see. Records, leases and timeouts go by [`now`].
pub fn planning_time() -> Timestamp {
    // No service opens with a value that cannot be read.
    given_time().ok().flatten().unwrap_or_else(Timestamp::now)
}

/// [`planning_time`] in this machine's time zone.
pub fn local_time() -> ZonedDateTime {
    planning_time().to_zoned_datetime(TimeZone::system())
}

/// `PREFIX-` and `length` letters and digits, without those that are easily mistaken for each other.
pub fn new_id(prefix: &str, length: usize) -> String {
    const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
    let mut bytes = vec![0; length];
    #[expect(clippy::expect_used, reason = "every supported system has a source of randomness")]
    getrandom::fill(&mut bytes).expect("the system gives random bytes");
    let letters: String = bytes.iter().map(|byte| char::from(ALPHABET[usize::from(byte % 32)])).collect();
    format!("{prefix}-{letters}")
}

pub fn home_folder() -> PathBuf {
    std::env::home_dir().unwrap_or_else(std::env::temp_dir)
}

/// The folder that an XDG variable names, or its default under the home folder.
pub fn user_folder(variable: &str, default: &str) -> PathBuf {
    let given = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    given.unwrap_or_else(|| home_folder().join(default))
}

/// For what can be made again: models, embeddings and tool lists.
pub fn cache_folder() -> PathBuf {
    user_folder("XDG_CACHE_HOME", ".cache").join("planwright")
}

/// For work in progress that must lie outside the project.
pub fn data_folder() -> PathBuf {
    user_folder("XDG_DATA_HOME", ".local/share").join("planwright")
}

/// For what must not live in a project, such as whether the project is trusted.
pub fn config_folder() -> PathBuf {
    user_folder("XDG_CONFIG_HOME", ".config").join("planwright")
}
