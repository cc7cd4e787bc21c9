//! `--fail-below` and `--fail-above` of `eval`.

use console::style;
use indexmap::IndexMap;
use planwright_app::Error;
use planwright_core::text::quoted_list;

use crate::cli::args::EvalArgs;

/// The limits of `--fail-below` and `--fail-above` that the metrics miss.
pub(super) fn shortfalls(args: &EvalArgs, metrics: &IndexMap<&str, f64>) -> Result<Vec<String>, Error> {
    let reached = |metric: &str| {
        let known = quoted_list(metrics.keys().copied());
        let unknown = || Error::bad_input(format!("these cases have no metric `{metric}`; they have {known}"));
        metrics.get(metric).ok_or_else(unknown)
    };
    let mut missed = Vec::new();
    for (metric, least) in &args.fail_below {
        let reached = reached(metric)?;
        missed.extend((reached < least).then(|| format!("{metric} is {reached}, below {least}")));
    }
    for (metric, most) in &args.fail_above {
        let reached = reached(metric)?;
        missed.extend((reached > most).then(|| format!("{metric} is {reached}, above {most}")));
    }
    Ok(missed)
}

pub(super) fn show_shortfalls(shortfalls: &[String]) -> String {
    shortfalls.iter().map(|shortfall| format!("\n{} {shortfall}\n", style("failed:").red().bold())).collect()
}
