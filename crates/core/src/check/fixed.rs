//! Writes the arguments that the settings fix into the steps, where the person who approves them sees them.

use serde_json::json;

use crate::catalog::Catalog;
use crate::diagnostic::{Code, Diagnostics};
use crate::plan::{Draft, Expr};
use crate::pointer::join;

pub(super) fn fill_in(draft: &mut Draft, catalog: &Catalog, faults: &mut Diagnostics) {
    for (at, step) in draft.steps.iter_mut().enumerate() {
        let Some(tool) = catalog.get(&step.tool) else { continue };
        for (name, value) in &tool.fixed_args {
            let (path, fixed) = (format!("/steps/{at}/args"), Expr::Literal(value.clone()));
            let message = || format!("the settings fix `{name}` of `{}` as {value}", tool.name);
            let Expr::Object(args) = &mut step.args else {
                faults.error(Code::InvalidArgs, &path, message(), "write the other arguments out one by one");
                continue;
            };
            if args.insert(name.clone(), fixed.clone()).is_some_and(|given| json!(given) != json!(fixed)) {
                let help = format!("leave it out, or change `args` under [sources.{}]", tool.source);
                faults.error(Code::InvalidArgs, &join(&path, name), message(), help);
            }
        }
    }
}
