//! The planner's memory of approved and rejected plans.

use std::sync::Arc;

use planwright_planner::memory::Memory;

use super::Service;
use crate::error::Error;

impl Service {
    pub(super) async fn memory(&mut self) -> Result<Arc<Memory>, Error> {
        Ok(self.planning.memory.get_or_insert_default().clone())
    }
}
