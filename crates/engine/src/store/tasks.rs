//! Steps that an agent claims and does itself. The run machine alone decides which are ready.

use planwright_core::check::Plan;
use planwright_core::run::Millis;
use planwright_tools::system::new_id;
use rusqlite::{Row, params};
use serde_json::Value;

use super::{Json, Result, RunKey, Store, json, millis, now};

pub struct Task {
    pub run: RunKey,
    pub run_id: String,
    pub step: String,
    pub args: Value,
    /// The latest claim, whose lease may have run out.
    pub claim: Option<String>,
    pub holder: Option<String>,
    pub expires_at: Millis,
}

const READY: &str = "SELECT run, id, step, args, claim, holder, expires_at FROM tasks CROSS JOIN runs ON key = run
    WHERE is_ready AND status IN ('running', 'waiting')";

fn task(row: &Row<'_>) -> rusqlite::Result<Task> {
    Ok(Task {
        run: RunKey(row.get(0)?),
        run_id: row.get(1)?,
        step: row.get(2)?,
        args: json(row, 3)?,
        claim: row.get(4)?,
        holder: row.get(5)?,
        expires_at: millis(row, 6)?,
    })
}

impl Store {
    pub(super) fn list_tasks(&self, run: RunKey, plan: &Plan) -> Result<()> {
        let (outside, called): (Vec<_>, Vec<_>) =
            plan.steps().iter().enumerate().partition(|(_, step)| plan.tool(step).outside);
        if self.row("SELECT EXISTS (SELECT 1 FROM tasks WHERE run = ?1)", [run.0], |row| row.get(0))? {
            for (_, step) in called {
                self.execute("DELETE FROM tasks WHERE run = ?1 AND step = ?2", params![run.0, step.id])?;
            }
        }
        for (at, step) in outside {
            let args = step.args.known_part("", &mut Default::default());
            let sql = "INSERT INTO tasks (run, step, position, priority, tool, args) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
                ON CONFLICT (run, step) DO UPDATE SET position = ?3, priority = ?4, tool = ?5, args = ?6";
            self.execute(sql, params![run.0, step.id, at as i64, step.priority, step.tool, Json(args)])?;
        }
        Ok(())
    }

    /// A task that becomes ready again is free for anyone.
    pub(super) fn mark_task(&self, run: RunKey, step: &str, is_ready: bool) -> Result<()> {
        let sql = "UPDATE tasks SET is_ready = ?3, claim = NULL, expires_at = 0 WHERE run = ?1 AND step = ?2 AND is_ready != ?3";
        self.execute(sql, params![run.0, step, is_ready]).map(drop)
    }

    /// After a revision, in which any task may have been dropped or made to wait.
    pub(super) fn mark_only_tasks(&self, run: RunKey, ready: &[&str]) -> Result<()> {
        let sql = "UPDATE tasks SET is_ready = NOT is_ready, claim = NULL, expires_at = 0
            WHERE run = ?1 AND is_ready != (step IN (SELECT value FROM json_each(?2)))";
        self.execute(sql, params![run.0, Json(ready)]).map(drop)
    }

    /// The most urgent task of this tool that is ready and that no one holds.
    pub fn next_task(&self, tool: &str, run: Option<RunKey>, step: Option<&str>) -> Result<Option<Task>> {
        let sql = format!(
            "{READY} AND tool = ?1 AND expires_at <= ?2 AND (?3 IS NULL OR run = ?3) AND (?4 IS NULL OR step = ?4)
            ORDER BY priority DESC, run, position LIMIT 1"
        );
        Ok(self.rows(&sql, params![tool, now(), run.map(|run| run.0), step], task)?.pop())
    }

    /// The caller holds the transaction in which it found the task.
    pub fn claim_task(&self, task: Task, holder: &str, expires_at: Millis) -> Result<Task> {
        let claim = new_id("k", 8);
        self.execute(
            "UPDATE tasks SET claim = ?3, holder = ?4, expires_at = ?5 WHERE run = ?1 AND step = ?2",
            params![task.run.0, task.step, claim, holder, expires_at.cast_signed()],
        )?;
        Ok(Task { claim: Some(claim), holder: Some(holder.to_owned()), expires_at, ..task })
    }

    /// A claim whose lease has run out still counts until someone else claims the task.
    pub fn claimed_task(&self, claim: &str) -> Result<Option<Task>> {
        Ok(self.rows(&format!("{READY} AND claim = ?1"), [claim], task)?.pop())
    }

    /// With no time, the claim is given up.
    pub fn set_lease(&self, claim: &str, expires_at: Option<Millis>) -> Result<()> {
        let sql =
            "UPDATE tasks SET expires_at = coalesce(?2, 0), claim = iif(?2 IS NULL, NULL, claim) WHERE claim = ?1";
        self.execute(sql, params![claim, expires_at.map(Millis::cast_signed)]).map(drop)
    }

    pub fn tasks_of(&self, run: RunKey) -> Result<Vec<Task>> {
        self.rows(&format!("{READY} AND run = ?1 AND expires_at > ?2"), params![run.0, now()], task)
    }
}
