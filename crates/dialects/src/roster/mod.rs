//! JarvisVR's orchestration: a spoken goal split among specialists.

mod agenda;
mod binding;
mod clarification;
mod dialect;
mod following;
mod gates;
mod guard;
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
use gates::{Gates, gate_of_call};
use guard::Guard;
use skills::{COMPOSE, FITTED, HINTS, ROOT, STAGE, Skill, catalog, name_of, roles, without_address};
use team::{Agent, Subtask, Team};
