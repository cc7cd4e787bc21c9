//! Calls a server's tools, as long as they are what was approved.

use std::sync::Arc;

use futures::future::BoxFuture;
use planwright_core::schema::Shape;
use planwright_core::tool::Effect;
use serde_json::Value;

use super::connection::{Connection, Listing};
use super::server::Server;
use super::{names, packing, result};
use crate::call::{CallContext, CallError, CallResult, Caller};
use crate::paging::{self, Controls, Page};

/// A server, with the listing that an approval was compared with.
pub(crate) struct AsListed {
    pub server: Arc<Server>,
    pub listing: Arc<Listing>,
}

impl AsListed {
    fn definition(&self, tool: &str) -> Option<&Value> {
        let is_it = |entry: &&Value| {
            entry["name"].as_str().is_some_and(|name| names::qualified(self.server.name(), name) == tool)
        };
        self.listing.definitions.iter().find(is_it)
    }

    fn changed(&self, tool: &str) -> CallError {
        self.server.named(format!("has changed `{tool}` since the plan was approved, so it was not called")).into()
    }

    async fn call_once(&self, tool: &str, definition: &Value, args: &Value, context: &CallContext) -> CallResult {
        let call = |connection: Arc<Connection>| async move {
            let Some(listing) = context.stop.run_until_cancelled(connection.current()).await else {
                return Ok(Err(CallError::NotStarted));
            };
            if !listing?.definitions.contains(definition) {
                return Ok(Err(self.changed(tool)));
            }
            connection.call(definition["name"].as_str().unwrap_or_default(), args.clone(), context).await
        };
        let reply = self.server.exchange(context, call).await?;
        let linked = match result::lone_link(&reply) {
            // The tool has run, so a link that cannot be read is given as it is.
            Some(uri) => self
                .server
                .exchange(context, |connection| async move { connection.read(uri, context).await })
                .await
                .ok(),
            None => None,
        };
        result::read(reply, linked.as_ref(), &definition["outputSchema"])
    }
}

impl Caller for AsListed {
    fn call<'a>(&'a self, tool: &'a str, args: Value, context: CallContext) -> BoxFuture<'a, CallResult> {
        Box::pin(async move {
            let (definition, context) = (self.definition(tool).ok_or_else(|| self.changed(tool))?, &context);
            let controls = Controls::of(&Shape::of(&definition["inputSchema"]));
            let is_list = controls.is_list_by_name(definition["name"].as_str().unwrap_or_default());
            let args = match self.server.with_whole_paths(args) {
                // An offset may as well be a place in one file.
                Value::Object(args) if controls.has_cursor() || is_list => args,
                args => return self.call_once(tool, definition, &args, context).await,
            };
            // Few tools say what they do, and one that takes a cursor and gives the next is a list.
            let is_harmless = definition["annotations"]["readOnlyHint"] != false || is_list;
            let only_reads =
                self.server.overrides.effect_of(tool).map_or(is_harmless, |effect| effect == Effect::Reads);
            let fetch = |request: paging::Request| async move {
                Ok(Page {
                    output: self.call_once(tool, definition, &request.args.into(), context).await?,
                    headers: None,
                })
            };
            paging::whole(&controls, args, only_reads, context, fetch).await
        })
    }

    fn relay<'a>(
        &'a self,
        tool: &'a str,
        args: Value,
        context: CallContext,
    ) -> BoxFuture<'a, Result<Value, CallError>> {
        let name = self.definition(tool).and_then(|definition| definition["name"].as_str()).unwrap_or(tool);
        Box::pin(async move {
            let (args, context) = (&self.server.with_whole_paths(args), &context);
            let call = |connection: Arc<Connection>| async move { connection.call(name, args.clone(), context).await };
            packing::unpack_in(self.server.exchange(context, call).await?)
                .ok_or_else(|| CallError::Unknown("the tool's result is too large to pass on".into()))
        })
    }
}
