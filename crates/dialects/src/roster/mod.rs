//! JarvisVR's orchestration: a spoken goal split among specialists.

mod binding;
mod clarification;
mod dialect;
mod following;
mod planning;
mod session;
mod settings;
mod skills;
mod socket;
mod speech;
mod team;
mod turn;
mod view;
mod wire;

use clarification::{Clarification, calls_off};
pub use dialect::Roster;
use skills::{COMPOSE, HINTS, ROOT, STAGE, Skill, catalog, gate_of_call, name_of, roles, without_address};
use team::{Agent, Subtask, Team, spoken_condition};
