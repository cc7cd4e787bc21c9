//! `worker`.

use planwright_app::{Error, Kind};
use planwright_core::text::quoted_list;
use planwright_engine::driver::Interrupt;
use planwright_frontend::cli::{Context, Exit};
use planwright_tools::process;

pub async fn worker(context: &Context, jobs: Option<usize>) -> Result<Exit, Error> {
    let (workspace, interrupt) = (context.workspace()?, Interrupt::default());
    let (terminal, asked) = (context.terminal.clone(), interrupt.clone());
    let react = move || {
        if asked.is_requested() {
            std::process::exit(Exit::Interrupted as i32);
        }
        asked.request();
        terminal.note("Finishing the calls in flight; a second signal stops at once.\n");
    };
    process::on_interrupt(react)
        .map_err(|error| Error::new(Kind::Interrupted, format!("cannot listen for Ctrl-C: {error}")))?;
    let ready = |queues: &[String]| {
        context.terminal.result(&serde_json::json!({"queues": queues}), || {
            format!("Serving {}.\n", quoted_list(queues.iter().map(String::as_str)))
        });
    };
    planwright_app::worker::work(&workspace, jobs, &interrupt, &ready).await.map(|()| Exit::Done)
}
