//! A run in as few bytes as an agent needs, with what to do or say next.

use planwright_app::Claiming;
use planwright_app::runs::{Request, RunBrief, RunReport, StepBrief};
use planwright_core::run::{RunStatus, StepStatus};
use planwright_core::text::clip;
use planwright_frontend::view;
use serde_json::{Value, json};

const MOST_STEPS: usize = 40;
/// Shared among the outputs that no later step takes.
const PREVIEW_CHARS: usize = 4000;
const LEAST_PREVIEW_CHARS: usize = 100;

/// What a person is asked about the first thing that waits, with the request's id.
pub(super) fn question(report: &RunReport) -> Option<(String, String)> {
    Some(match report.approvals.first()? {
        Request::Plan { id, .. } => {
            let title = view::safe::line(&report.line.title);
            (id.clone(), format!("Run this plan?\n{title}\n{}", view::run::plan_to_approve(report, 100)))
        }
        Request::Step { id, rows, .. } => (id.clone(), view::review::rows(rows)),
    })
}

/// `page` is the address of the page, if one is served.
pub(super) fn describe(report: RunReport, stalled: Option<String>, skipped: usize, page: Option<&str>) -> Value {
    let claiming = report.claiming();
    let taken = report.consumed_steps();
    let room = (PREVIEW_CHARS / (report.steps.len() - taken.len().min(report.steps.len())).clamp(1, MOST_STEPS))
        .max(LEAST_PREVIEW_CHARS);
    let mut brief = RunBrief { stalled, ..RunBrief::of(report, |id| if taken.contains(id) { 0 } else { room }) };
    let (run, total) = (brief.line.run.clone(), brief.steps.len());
    let mut described = json!({"run": run, "status": brief.line.status, "next": next(&brief, claiming, page)});
    if !brief.edits.is_empty() {
        let edits = brief.edits.iter().take(MOST_STEPS).map(|line| clip(line, 600));
        described["edited_by_a_person"] = edits.collect();
    }
    if total > MOST_STEPS {
        // Whatever needs attention comes first, so that it is on the first page.
        brief.steps.sort_by_key(|step| {
            matches!(step.result.status, StepStatus::Succeeded | StepStatus::Pending | StepStatus::Skipped)
        });
        described["steps_in_all"] = total.into();
        described["steps_succeeded"] =
            brief.steps.iter().filter(|step| step.result.status == StepStatus::Succeeded).count().into();
    }
    described["steps"] = brief.steps.iter().skip(skipped).take(MOST_STEPS).map(|one| step(&run, one)).collect();
    described
}

fn step(run: &str, step: &StepBrief) -> Value {
    let is_cut = step.output_chars.is_some() && step.preview.is_some();
    let fields = [
        ("id", json!(step.id)),
        ("status", json!(step.result.status)),
        ("output", json!(step.preview)),
        ("output_chars", json!(step.output_chars)),
        ("reference", json!(is_cut.then(|| json!({"$from": step.id, "run": run})))),
        (
            "skipped_files",
            json!(Some(view::skipped::lines(&step.result.skipped_files)).filter(|lines| !lines.is_empty())),
        ),
        ("error", json!(step.result.error.as_ref().map(|text| clip(text, 600)))),
        (
            "failed_elements",
            json!(step.elements.as_ref().map(|elements| &elements.failed).filter(|failed| !failed.is_empty())),
        ),
        ("reason", json!(step.result.reason.as_ref().map(|text| clip(text, 600)))),
        (
            "asks",
            json!(
                (!step.questions.is_empty()).then(|| step
                    .questions
                    .iter()
                    .map(|one| (one.name(), one.question.as_str()))
                    .collect::<Value>())
            ),
        ),
    ];
    fields.into_iter().filter(|(_, value)| !value.is_null()).collect()
}

fn next(brief: &RunBrief, claiming: Option<Claiming>, page: Option<&str>) -> String {
    let run = &brief.line.run;
    let tell = |what: &str, command: String| {
        let on_page = page.map(|page| format!(", or to open {page}/#/runs/{run}")).unwrap_or_default();
        format!(
            "Only a person can {what}. Tell the user to look with `planwright show {run}` and then run `{command}`{on_page}. Do not run it yourself. Then call follow_run."
        )
    };
    let stuck = |status| brief.steps.iter().find(|step| step.result.status == status);
    match (brief.line.status, brief.approvals.first()) {
        (RunStatus::Succeeded, _) if brief.steps.iter().any(|step| step.result.left_out.is_some()) => {
            "Done, but for calls that a person left out. Those were not made; do not submit them again.".to_owned()
        }
        (RunStatus::Succeeded, _)
            if brief.steps.iter().any(|step| step.output_chars.is_some() && step.preview.is_some()) =>
        {
            "Done. read_output gives more of an output, and a later plan can use its reference as a value.".to_owned()
        }
        (RunStatus::Succeeded, _) => "Done.".to_owned(),
        (RunStatus::Failed, _) => {
            "A step failed. retry_run calls only what failed, with any corrections; a new plan would repeat what succeeded.".to_owned()
        }
        (RunStatus::Rejected | RunStatus::Cancelled, _) => {
            "The run was stopped, or a person has run a corrected copy instead. Ask the user how to go on, and do not submit it again.".to_owned()
        }
        (RunStatus::AwaitingApproval, _) if brief.steps.iter().any(|step| !step.questions.is_empty()) => {
            "Some values are missing. Ask the user for them, give each with answer, then call follow_run.".to_owned()
        }
        (_, Some(Request::Plan { id, .. } | Request::Step { id, .. })) => {
            tell("approve", format!("planwright approve {id}"))
        }
        _ => match (
            &brief.stalled,
            stuck(StepStatus::InDoubt),
            stuck(StepStatus::Waiting).filter(|step| !step.questions.is_empty()),
        ) {
            (Some(cause), ..) => format!("The run cannot go on: {cause}. Once that is mended, call resume_run."),
            (_, Some(step), _) => tell(
                "say whether that call had its effect",
                format!("planwright answer {run} {} done|retry|failed", view::safe::word(&step.id)),
            ),
            (_, _, Some(step)) => {
                tell("answer now", format!("planwright answer {run} {} VALUE", view::safe::word(&step.id)))
            }
            _ if let Some(claiming) = claiming => claiming.advice.to_owned(),
            _ if brief.line.status == RunStatus::Running && !brief.line.interrupted => {
                "It is still running. Call follow_run again.".to_owned()
            }
            _ => "Call follow_run again, or resume_run if nothing moves.".to_owned(),
        },
    }
}
