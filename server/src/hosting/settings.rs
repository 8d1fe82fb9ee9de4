//! The endpoint and the saved profiles. The key is a private file of the data folder, and in no database.

use std::{collections::BTreeMap, path::Path, sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use atelier_api::{EndpointSettings, EndpointTest, GoalId, ModelSettings, ProfileRow, Role};
use atelier_kernel::limits;
use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};

use crate::{
    agent::Home,
    hub::Failure,
    model::{Endpoint, Prices, Profile, Trouble, TroubleKind},
    problem::Refused,
    store::{Store, StoreError, WORKSPACE_LOG},
};

const ROW: &str = "model-settings";
const KEY_FILE: &str = "key";
const DEFAULT_TIMEOUT_S: u64 = 120;
const MOST_PROFILES: usize = 100;
const PROFILE_CHARS: usize = 100_000;

pub struct Settings {
    store: Store,
    folder: Home,
    /// From the file of secrets, by origin. A key that is typed in outweighs them.
    given_keys: BTreeMap<String, String>,
    present: Mutex<Present>,
    /// Each is held while that goal's evidence is being explained.
    pub(super) explaining: Mutex<BTreeMap<GoalId, Arc<tokio::sync::Mutex<()>>>>,
}

struct Present {
    /// With its key.
    saved: Saved,
    revision: u64,
    /// These two are made on first use.
    endpoint: Option<Arc<Endpoint>>,
    rows: Option<Vec<ProfileRow>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Saved {
    endpoint: Option<EndpointSettings>,
    /// Each file, by its name in lower case.
    profiles: BTreeMap<String, String>,
}

impl Settings {
    pub async fn load(
        store: Store,
        data_folder: &Path,
        given_keys: BTreeMap<String, String>,
    ) -> Result<Self, Refused> {
        let present =
            Mutex::new(Present { saved: Saved::default(), revision: 0, endpoint: None, rows: None });
        let folder = Home { path: data_folder.join("models") };
        let settings = Self { store, folder, given_keys, present, explaining: Default::default() };
        settings.refresh().await.map(|()| settings)
    }

    /// Takes in what any server has saved.
    pub async fn refresh(&self) -> Result<(), Refused> {
        let stored = self.store.current::<Saved>(WORKSPACE_LOG, ROW).await?;
        let Some((mut saved, revision)) = stored.filter(|(_, revision)| *revision > self.present().revision)
        else {
            return Ok(());
        };
        if let Some(endpoint) = &mut saved.endpoint {
            let typed: BTreeMap<String, String> = self.folder.read(KEY_FILE)?;
            let given = self
                .given_keys
                .iter()
                .find(|(url, _)| origin(url) == origin(&endpoint.url))
                .map(|(_, key)| key);
            endpoint.key = typed.get(&origin(&endpoint.url)).or(given).cloned();
        }
        *self.present() = Present { saved, revision, endpoint: None, rows: None };
        Ok(())
    }

    fn present(&self) -> MutexGuard<'_, Present> {
        self.present.lock()
    }

    async fn edit(&self, change: impl FnOnce(&mut Saved) -> Result<()>) -> Result<(), Refused> {
        self.refresh().await?;
        let (mut saved, revision) = {
            let present = self.present();
            (present.saved.clone(), present.revision)
        };
        change(&mut saved).map_err(|error| {
            Refused::locally(
                format!("{}.", format!("{error:#}").trim_end_matches(['.', '\n'])),
                "Nothing was saved.",
            )
        })?;
        let key =
            saved.endpoint.as_mut().and_then(|endpoint| Some((origin(&endpoint.url), endpoint.key.take()?)));
        let typed: BTreeMap<_, _> =
            key.into_iter().filter(|(_, key)| self.given_keys.values().all(|given| given != key)).collect();
        self.folder.edit(KEY_FILE, |file| *file = typed)?;
        match self.store.set_current(WORKSPACE_LOG, ROW, revision, &saved).await {
            Err(StoreError::Stale) => Err(Failure::Busy.into()),
            stored => stored.map_err(|error| Failure::Unconfirmed(error).into()).and(self.refresh().await),
        }
    }

    pub fn has_endpoint(&self) -> bool {
        self.present().saved.endpoint.is_some()
    }

    pub fn endpoint(&self) -> Result<Arc<Endpoint>, Trouble> {
        let Present { saved, endpoint, .. } = &mut *self.present();
        if let (None, Some(settings)) = (&endpoint, &saved.endpoint) {
            *endpoint = Some(open(settings).map_err(|error| TroubleKind::Unavailable.with(error))?.into());
        }
        endpoint.clone().ok_or(TroubleKind::Unset.with("The owner can set one in Settings."))
    }

    pub async fn set_endpoint(&self, wanted: Option<EndpointSettings>) -> Result<(), Refused> {
        self.edit(|saved| {
            let before = saved.endpoint.take();
            let Some(wanted) = wanted else { return Ok(()) };
            // A key must never follow a change of address to another host.
            let kept = before
                .filter(|before| origin(&before.url) == origin(&wanted.url))
                .and_then(|before| before.key);
            let key = wanted.key.map(|key| key.trim().to_owned()).or(kept).filter(|key| !key.is_empty());
            let wanted = EndpointSettings {
                url: wanted.url.trim().into(),
                model: wanted.model.trim().into(),
                key,
                ..wanted
            };
            open(saved.endpoint.insert(wanted)).map(drop)
        })
        .await
    }

    pub async fn test(&self) -> EndpointTest {
        match async { self.endpoint()?.test().await }.await {
            Ok(report) => EndpointTest { answered: true, report },
            Err(trouble) => EndpointTest { answered: false, report: trouble.to_string() },
        }
    }

    pub fn shown(&self) -> ModelSettings {
        let Present { saved, rows, .. } = &mut *self.present();
        let row = |(key, text): (String, String)| {
            let Profile { name, version, role, .. } = Profile::parse(&text).ok()?;
            let built_in = Profile::built_in().any(|(own, _)| own == key);
            Some(ProfileRow { name, version, role, built_in, saved: saved.profiles.contains_key(&key), text })
        };
        ModelSettings {
            has_key: saved.endpoint.as_ref().is_some_and(|endpoint| endpoint.key.is_some()),
            endpoint: saved.endpoint.clone().map(|endpoint| EndpointSettings { key: None, ..endpoint }),
            profiles: rows.get_or_insert_with(|| saved.files().into_iter().filter_map(row).collect()).clone(),
        }
    }

    /// The names of the profiles with which a model can join a team now.
    pub fn for_seats(&self) -> Vec<String> {
        let profiles = if self.has_endpoint() { self.shown().profiles } else { vec![] };
        profiles
            .into_iter()
            .filter(|profile| profile.role != Role::Assistant)
            .map(|profile| profile.name)
            .collect()
    }

    pub fn profile(&self, name: &str) -> Result<Profile> {
        self.present().saved.profile(name)
    }

    /// It is saved under the name that it gives itself. A copy made `from` one profile may not land on another.
    pub async fn save_profile(&self, text: &str, from: Option<&str>) -> Result<(), Refused> {
        let text =
            limits::prose("text", text, PROFILE_CHARS)?.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        self.edit(|saved| {
            let profile = Profile::parse(&text)?;
            let name = &profile.name;
            ensure!(
                limits::line("name", name, limits::NAME_CHARS / 2)? == *name,
                "Its `name` has stray spaces"
            );
            ensure!(saved.profiles.len() < MOST_PROFILES, "There are {MOST_PROFILES} saved profiles already");
            if let Ok(before) = saved.profile(name) {
                ensure!(
                    from.is_none_or(|from| from.to_lowercase() == name.to_lowercase()),
                    "Another profile is called {}. Choose a new name for the copy",
                    before.name
                );
                // Runs are recorded under the name and the version.
                ensure!(
                    profile == before || profile.version > before.version,
                    "{name} v{} is already something else. Raise `version`, or change `name` to make a copy",
                    before.version
                );
            }
            saved.profiles.insert(name.to_lowercase(), text);
            Ok(())
        })
        .await
    }

    pub async fn delete_profile(&self, name: &str) -> Result<(), Refused> {
        self.edit(|saved| {
            saved
                .profiles
                .remove(&name.to_lowercase())
                .map(drop)
                .context("No profile is saved under that name")
        })
        .await
    }
}

fn origin(url: &str) -> String {
    url::Url::parse(url).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
}

impl Saved {
    /// The built-in ones first, each as it was last saved.
    fn files(&self) -> indexmap::IndexMap<String, String> {
        Profile::built_in().map(|(name, text)| (name.to_owned(), text)).chain(self.profiles.clone()).collect()
    }

    fn profile(&self, name: &str) -> Result<Profile> {
        Profile::parse(
            self.files()
                .get(&name.to_lowercase())
                .with_context(|| format!("There is no profile called {name}."))?,
        )
    }
}

fn open(
    EndpointSettings { url, model, key, timeout_seconds, prices }: &EndpointSettings,
) -> Result<Endpoint> {
    let timeout = timeout_seconds.unwrap_or(DEFAULT_TIMEOUT_S);
    ensure!((1..=3_600).contains(&timeout), "The timeout must be from 1 to 3,600 seconds");
    ensure!(
        prices.iter().flatten().all(|price| price.is_finite() && *price >= 0.0),
        "A price must be a number, and not negative"
    );
    ensure!(
        [url, model].into_iter().chain(key).all(|text| text.len() <= 8_192),
        "The address, the model or the key is too long"
    );
    let mut endpoint =
        Endpoint::new(url, model.clone(), key.as_deref().unwrap_or_default(), Duration::from_secs(timeout))?;
    endpoint.prices = prices.map(|[input, output]| Prices { input, output });
    Ok(endpoint)
}
