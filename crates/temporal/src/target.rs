//! Which Temporal service is meant, and how to sign in to it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use planwright_net::secrets::Secrets;
use planwright_tools::{files, system};
use temporalio_client::{Client, ClientOptions, ConnectionOptions};
use temporalio_common::envconfig::{
    ClientConfigProfile, DataSource, LoadClientConfigProfileOptions, load_client_config_profile,
};

use crate::error::{TemporalError, cause};

#[derive(Clone)]
pub struct Target {
    pub address: String,
    pub task_queue: String,
    /// A folder, or `s3://BUCKET/PREFIX`.
    pub outputs: Option<String>,
}

/// The namespace, TLS and API key, from Temporal's own variables and `temporal.toml`.
fn profile() -> Result<ClientConfigProfile, TemporalError> {
    let named = std::env::var_os("TEMPORAL_CONFIG_FILE").filter(|name| !name.is_empty()).map(PathBuf::from);
    let file = named.unwrap_or_else(|| system::config_folder().with_file_name("temporalio").join("temporal.toml"));
    let text = file
        .exists()
        .then(|| files::read_text(&file))
        .transpose()
        .map_err(|error| TemporalError::Settings(error.to_string()))?;
    let mut options = LoadClientConfigProfileOptions::default();
    options.config_source = text.map(|text| DataSource::Data(text.into()));
    let profile = load_client_config_profile(options, None).map_err(|error| {
        // The parser quotes the faulty line, which may be the one with the key.
        let error = error.to_string();
        let is_quotation =
            |line: &&str| line.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit()).starts_with('|');
        TemporalError::Settings(error.lines().filter(|line| !is_quotation(line)).collect::<Vec<_>>().join(": "))
    })?;
    let sources = profile.tls.iter().flat_map(|tls| [&tls.client_cert, &tls.client_key, &tls.server_ca_cert]);
    for source in sources.flatten() {
        if let DataSource::Path(path) = source
            && !Path::new(path).is_file()
        {
            return Err(TemporalError::Settings(format!("there is no file {path}")));
        }
    }
    Ok(profile)
}

/// Checks Temporal's own settings, and makes their key a known secret.
pub fn read_settings(secrets: &Secrets) -> Result<(), TemporalError> {
    profile()?.api_key.iter().for_each(|key| secrets.add("TEMPORAL_API_KEY", key));
    Ok(())
}

impl Target {
    pub(crate) async fn connect(&self) -> Result<Client, TemporalError> {
        let unreachable = |cause: String| TemporalError::Unreachable { address: self.address.clone(), cause };
        let mut profile = profile()?;
        profile.address = Some(self.address.clone());
        let namespace = ClientOptions::new(profile.namespace.as_deref().unwrap_or("default")).build();
        let mut options = ConnectionOptions::try_from(profile).map_err(cause).map_err(unreachable)?;
        options.identity = format!("planwright-{}", system::new_id(&std::process::id().to_string(), 4));
        options.connect_timeout = Some(Duration::from_secs(10));
        Client::connect(options, namespace).await.map_err(cause).map_err(unreachable)
    }
}
