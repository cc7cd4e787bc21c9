//! A spoken condition: tested where the planner can test it, and otherwise put to a person.

use planwright_app::{Error, Workspace};
use planwright_core::plan::{Expr, Step};
use planwright_planner::agenda::{Probe, probe};
use planwright_planner::route::Condition;
use planwright_tools::system;

use super::agenda;

/// Stands for the last step of the sub-task whose result a test looks at.
pub const EARLIER: &str = "earlier";

#[derive(Clone, Debug)]
pub enum Guard {
    /// With the reason to ask.
    Asked(String),
    Tested {
        said: String,
        steps: Vec<Step>,
        when: Expr,
        /// The position of the sub-task that [`EARLIER`] stands for.
        earlier: Option<usize>,
    },
}

fn probed(Probe { chore, field, op, value, is_denied }: Probe, must_hold: bool) -> (Vec<Step>, Expr) {
    let step = agenda::step_for(chore, None);
    let test = |left, op, right| Expr::Test(Box::new(left), op, Box::new(Expr::Literal(right)));
    let holds = test(Expr::output(&step.id, format!("/{field}")), op, value);
    let when =
        if is_denied == must_hold { test(holds, planwright_core::compare::Op::Equal, false.into()) } else { holds };
    (vec![step], when)
}

impl Guard {
    pub fn asking(said: &str) -> Self {
        Self::Asked(format!("you said \"{said}\", which I cannot judge"))
    }

    /// `earlier` is the last sub-task that only looks something up.
    pub async fn of(workspace: &Workspace, condition: &Condition, earlier: Option<usize>) -> Result<Self, Error> {
        let Condition { said, words, must_hold, waits } = condition;
        if *waits {
            return Ok(Self::asking(said));
        }
        let tested = match probe(words, system::local_time().datetime()) {
            Some(probe) => Some(probed(probe, *must_hold)),
            None => {
                let (ready, text) =
                    (workspace.planning.ready(None).await?, Expr::Text(vec![Expr::output(EARLIER, "")]));
                ready.planner.test_of(words, *must_hold, earlier.map(|_| text), ready.setting())
            }
        };
        Ok(tested.map_or(Self::asking(said), |(steps, when)| Self::Tested { said: said.clone(), steps, when, earlier }))
    }
}
