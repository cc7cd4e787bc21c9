//! MCP's OAuth. A sign-in is one file outside every project, named after the one address that its tokens are sent to.

use std::path::PathBuf;

use planwright_core::digest::sha256;
use planwright_net::http::{self, Purpose};
use planwright_net::secrets::Secrets;
use reqwest::Url;
use rmcp::transport::auth::{
    AuthClient, AuthError, AuthorizationManager, AuthorizationMetadata, AuthorizationRequest, AuthorizationSession,
    CredentialRefreshGuard, CredentialStore, OAuthClientConfig, StoredCredentials,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::http::Http;
use crate::{files, process, system};

#[derive(Debug, thiserror::Error)]
pub enum LoginError {
    #[error("tokens are sent only over HTTPS, or to this machine")]
    InsecureAddress,
    #[error("the server refused: {error} {description}")]
    Refused { error: String, description: String },
    #[error(transparent)]
    OAuth(#[from] AuthError),
}

#[derive(Clone, Serialize, Deserialize)]
struct Login {
    /// As it was found at the sign-in, so that a server cannot later send the refresh token elsewhere.
    metadata: AuthorizationMetadata,
    client_secret: Option<String>,
    credentials: Option<StoredCredentials>,
}

fn path_of(url: &str) -> PathBuf {
    system::config_folder().join("logins").join(sha256(url.trim_end_matches('/').as_bytes()))
}

fn read(url: &str) -> Option<Login> {
    serde_json::from_slice(&std::fs::read(path_of(url)).ok()?).ok()
}

fn write(path: &std::path::Path, text: &str) -> std::io::Result<()> {
    process::create_private_folder(&system::config_folder().join("logins"))
        .and_then(|()| process::write_private(path, text.as_bytes()))
}

/// Keeps what the server last demanded, such as a further scope, for the next sign-in.
pub(super) fn note_challenge(url: &str, challenge: &str) {
    let _ = write(&path_of(url).with_extension("challenge"), challenge);
}

struct TokenStore {
    url: String,
    login: Login,
    secrets: Secrets,
}

impl TokenStore {
    fn add_to_secrets(&self, credentials: &StoredCredentials) {
        let tokens = json!(credentials.token_response);
        for token in ["access_token", "refresh_token"].iter().filter_map(|name| tokens[name].as_str()) {
            self.secrets.add(&format!("login.{}", &sha256(token.as_bytes())[..6]), token);
        }
    }
}

fn store_error(error: std::io::Error) -> AuthError {
    AuthError::InternalError(format!(
        "cannot keep the sign-in in {}: {}",
        system::config_folder().display(),
        files::cause(&error)
    ))
}

#[async_trait::async_trait]
impl CredentialStore for TokenStore {
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        Ok(read(&self.url).and_then(|login| login.credentials).inspect(|credentials| self.add_to_secrets(credentials)))
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        self.add_to_secrets(&credentials);
        write(&path_of(&self.url), &json!(Login { credentials: Some(credentials), ..self.login.clone() }).to_string())
            .map_err(store_error)
    }

    async fn clear(&self) -> Result<(), AuthError> {
        std::fs::remove_file(path_of(&self.url)).map_err(store_error)
    }

    /// A refresh token may be good only once, and several processes may hold it.
    async fn acquire_refresh_guard(&self) -> Result<Option<CredentialRefreshGuard>, AuthError> {
        Ok(Some(CredentialRefreshGuard::new(
            files::lock(&path_of(&self.url).with_extension("lock")).await.map_err(store_error)?,
        )))
    }
}

/// A client that sends and refreshes the tokens, if the user has signed in at this address.
///
/// `rmcp` reaches the authorisation server with a client of its own, which keeps a server from pointing it at private addresses.
pub(super) async fn signed_in(
    url: &str,
    client: Http,
    secrets: &Secrets,
) -> Result<Option<AuthClient<Http>>, AuthError> {
    let Some((login, credentials)) = read(url).and_then(|login| Some((login.clone(), login.credentials?))) else {
        return Ok(None);
    };
    let (mut manager, mut config) = (
        AuthorizationManager::new(url).await?,
        OAuthClientConfig::new(credentials.client_id, "http://127.0.0.1/callback"),
    );
    config.client_secret.clone_from(&login.client_secret);
    manager.set_metadata(login.metadata.clone());
    manager.set_credential_store(TokenStore { url: url.to_owned(), login, secrets: secrets.clone() });
    manager.configure_client(config)?;
    Ok(Some(AuthClient::new(client, manager)))
}

/// Who we are to the authorisation server. With nothing given, we register ourselves.
#[derive(Default)]
pub struct Identity {
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    pub metadata_url: Option<String>,
    pub scopes: Vec<String>,
}

pub struct SignIn(AuthorizationSession);

impl SignIn {
    pub async fn begin(url: &str, redirect: &str, identity: Identity, secrets: &Secrets) -> Result<Self, LoginError> {
        let is_private = Url::parse(url).is_ok_and(|url| {
            url.scheme() == "https"
                || url.host_str().is_some_and(|host| {
                    host == "localhost"
                        || host
                            .trim_matches(['[', ']'])
                            .parse::<std::net::IpAddr>()
                            .is_ok_and(|address| address.is_loopback())
                })
        });
        if !is_private {
            return Err(LoginError::InsecureAddress);
        }
        Ok(Self::discover(url, redirect, identity, secrets).await?)
    }

    async fn discover(url: &str, redirect: &str, mut identity: Identity, secrets: &Secrets) -> Result<Self, AuthError> {
        let mut manager = AuthorizationManager::new(url).await?;
        let challenge = std::fs::read_to_string(path_of(url).with_extension("challenge")).ok();
        let metadata = manager.resolve_metadata_from_challenge(challenge.as_deref()).await?.metadata;
        manager.set_metadata(metadata.clone());
        if identity.scopes.is_empty() {
            identity.scopes = manager.select_initial_scopes(&[]).await;
            let granted =
                read(url).and_then(|login| login.credentials).map(|old| old.granted_scopes).unwrap_or_default();
            identity
                .scopes
                .extend(granted.into_iter().filter(|scope| !identity.scopes.contains(scope)).collect::<Vec<_>>());
        }
        let takes_url = metadata
            .additional_fields
            .get("client_id_metadata_document_supported")
            .is_some_and(|supported| *supported == true);
        identity.client_id = identity.client_id.or(identity.metadata_url.filter(|_| takes_url));
        if identity.client_id.is_none() {
            let registered = manager
                .register_client(
                    "Planwright",
                    redirect,
                    &identity.scopes.iter().map(String::as_str).collect::<Vec<_>>(),
                )
                .await?;
            (identity.client_id, identity.client_secret) = (Some(registered.client_id), registered.client_secret);
        }
        let login = Login { metadata, client_secret: identity.client_secret.clone(), credentials: None };
        manager.set_credential_store(TokenStore { url: url.to_owned(), login, secrets: secrets.clone() });
        let mut request =
            AuthorizationRequest::new(redirect).with_initial_scope_selection().with_scopes(identity.scopes);
        (request.client_id, request.client_secret) = (identity.client_id, identity.client_secret);
        AuthorizationSession::new(manager, request).await.map(Self).map_err(|(_, error)| error)
    }

    /// Where the person must go.
    pub fn address(&self) -> &str {
        self.0.get_authorization_url()
    }

    /// Whether this is where the browser was sent at the end of this very sign-in.
    pub fn ends_at(&self, callback: &str) -> bool {
        parameter(callback, "state").is_some_and(|state| Some(state) == parameter(self.address(), "state"))
    }

    pub async fn finish(&self, callback: &str) -> Result<(), LoginError> {
        if let Some(error) = parameter(callback, "error") {
            let description = parameter(callback, "error_description").unwrap_or_default();
            return Err(LoginError::Refused { error, description });
        }
        self.0.handle_callback_url(callback).await?;
        Ok(())
    }
}

fn parameter(url: &str, name: &str) -> Option<String> {
    Url::parse(url).ok()?.query_pairs().find(|(own, _)| own == name).map(|(_, value)| value.into_owned())
}

/// Removes the tokens. `None` if there were none; otherwise whether the server has revoked them too.
pub async fn sign_out(url: &str) -> Result<Option<bool>, LoginError> {
    let Some(login) = read(url) else { return Ok(None) };
    std::fs::remove_file(path_of(url)).map_err(store_error)?;
    let revoke = async {
        let (endpoint, credentials) =
            (login.metadata.additional_fields.get("revocation_endpoint")?.as_str()?, login.credentials?);
        let tokens = json!(credentials.token_response);
        let token = tokens["refresh_token"].as_str().or(tokens["access_token"].as_str())?;
        let mut request = http::client(Purpose::Write)
            .ok()?
            .post(endpoint)
            .form(&[("token", token), ("client_id", &credentials.client_id)]);
        if login.client_secret.is_some() {
            request = request.basic_auth(&credentials.client_id, login.client_secret);
        }
        let is_its_own =
            Url::parse(endpoint).ok()?.origin() == Url::parse(&login.metadata.token_endpoint).ok()?.origin();
        Some(is_its_own && request.timeout(std::time::Duration::from_secs(10)).send().await.ok()?.status().is_success())
    };
    Ok(Some(revoke.await == Some(true)))
}
