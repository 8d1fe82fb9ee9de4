//! The server's two files. The configuration is its options under the same names, so one parser checks both.

use std::{ffi::OsString, os::unix::fs::MetadataExt, path::Path};

use anyhow::{Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use crate::{http::Secrets, intake};

const SECRETS: [&str; 4] = ["database_url", "owner_token", "metrics_token", "model_keys"];
const PATHS: [&str; 4] = ["data", "secrets", "tls_cert", "tls_key"];
const SHORTEST_TOKEN: usize = 24;

/// No line is quoted, since it may hold a secret.
fn read<T: DeserializeOwned>(file: &Path) -> Result<T> {
    let text = intake::read_toml(file)?;
    toml::from_str(&text).map_err(|error| {
        let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
        let cause = error.message().split([':', '"']).next().unwrap_or_default();
        anyhow!("{}, line {line}: {cause}", file.display())
    })
}

pub fn options(file: &Path) -> Result<Vec<OsString>> {
    let mut options = vec![];
    for (key, value) in read::<Table>(file)? {
        let (option, key) = (format!("--{}", key.replace('_', "-")), key.replace('-', "_"));
        ensure!(
            !SECRETS.contains(&key.as_str()),
            "{}: `{key}` is a secret. Move it to the file that `secrets` names.",
            file.display()
        );
        let words = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
        match value {
            Value::Boolean(on) => options.extend(on.then(|| option.into())),
            Value::Array(all) => {
                options.extend([option, all.iter().map(words).collect::<Vec<_>>().join(",")].map(Into::into))
            }
            path if PATHS.contains(&key.as_str()) => {
                options.extend([option.into(), file.parent().unwrap_or(file).join(words(&path)).into()])
            }
            value => options.extend([option, words(&value)].map(Into::into)),
        }
    }
    Ok(options)
}

pub fn secrets(file: &Path) -> Result<Secrets> {
    let (secrets, mode): (Secrets, _) = (read(file)?, file.metadata()?.mode());
    let is_sound = |token: &String| {
        token.len() >= SHORTEST_TOKEN
            && token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    ensure!(
        secrets.owner_token.iter().chain(&secrets.metrics_token).all(is_sound),
        "{}: a token needs {SHORTEST_TOKEN} or more letters and digits. Make one with `openssl rand -hex 24`.",
        file.display()
    );
    let file = file.display();
    ensure!(
        secrets.owner_token.is_none() || secrets.owner_token != secrets.metrics_token,
        "{file}: `metrics_token` must differ from `owner_token`."
    );
    ensure!(
        secrets.model_keys.keys().all(|address| url::Url::parse(address).is_ok()),
        "{file}: each name under [model_keys] must be an endpoint's address. Put other secrets above it."
    );
    if mode & 0o007 != 0 {
        tracing::warn!("Anyone on this machine can read {file}. Give it mode 600.");
    }
    Ok(secrets)
}
