//! The plan of a run that a person has changed while it is driven.

use planwright_core::approval::Decision;
use planwright_core::catalog::Catalog;
use planwright_core::check::{Plan, check_read};
use planwright_core::digest::ApprovalSnapshot;

use crate::driver::Assignment;
use crate::store::{Result, Store, StoreError};

/// Checks it against the tools and the policy that this driver has, and compares it with its approval.
pub(super) fn plan(store: &Store, assignment: &Assignment<'_>) -> Result<Plan> {
    let Assignment { resumption, listed, policy, .. } = assignment;
    let unusable = |cause: &str| StoreError::DamagedRecord { what: "amended plan", cause: cause.to_owned() };
    let mut catalog = Catalog::default();
    for (name, tool) in assignment.plan.tools() {
        // One whose steps had all ended was taken from the approval, which does not say whose it is.
        let _ = catalog.add((**listed.catalog.get(name).unwrap_or(tool)).clone());
    }
    let plan = check_read(store.record(resumption.run.key)?.draft, Default::default(), &catalog, policy)
        .map_err(|_| unusable("it does not pass the checker"))?;
    let consent = store.plan_consent(resumption.run.key)?;
    let approved = consent.subject.snapshot().filter(|_| consent.decision == Decision::Approved);
    if approved.map(ApprovalSnapshot::digest) != Some(ApprovalSnapshot::of(&plan, policy).digest()) {
        return Err(unusable("it is not the one that was approved"));
    }
    Ok(plan)
}
