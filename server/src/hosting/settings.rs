//! The endpoint and the saved profiles. They are a private file of the data folder, so the key is in no database.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use atelier_api::{EndpointSettings, EndpointTest, GoalId, ModelSettings, ProfileRow, Role};
use atelier_kernel::limits;
use serde::{Deserialize, Serialize};

use crate::{
    agent::Home,
    model::{Endpoint, Prices, Profile, Trouble, TroubleKind},
    problem::Refused,
};

const FILE: &str = "settings";
const DEFAULT_TIMEOUT_S: u64 = 120;
const MOST_PROFILES: usize = 100;
const PROFILE_CHARS: usize = 100_000;

pub struct Settings {
    folder: Home,
    present: Mutex<Present>,
    /// Each is held while that goal's evidence is being explained.
    pub(super) explaining: Mutex<BTreeMap<GoalId, Arc<tokio::sync::Mutex<()>>>>,
}

struct Present {
    saved: Saved,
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
    pub fn load(data_folder: &Path) -> Result<Self, Refused> {
        let folder = Home { path: data_folder.join("models") };
        let present = Mutex::new(Present { saved: folder.read(FILE)?, endpoint: None, rows: None });
        Ok(Self { folder, present, explaining: Default::default() })
    }

    fn present(&self) -> MutexGuard<'_, Present> {
        self.present.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn edit(&self, change: impl FnOnce(&mut Saved) -> Result<()>) -> Result<(), Refused> {
        let mut present = self.present();
        let mut saved = present.saved.clone();
        change(&mut saved).map_err(|error| {
            Refused::locally(
                format!("{}.", format!("{error:#}").trim_end_matches(['.', '\n'])),
                "Nothing was saved.",
            )
        })?;
        self.folder.edit(FILE, |file: &mut Saved| *file = saved.clone())?;
        *present = Present { saved, endpoint: None, rows: None };
        Ok(())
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

    pub fn set_endpoint(&self, wanted: Option<EndpointSettings>) -> Result<(), Refused> {
        self.edit(|saved| {
            let before = saved.endpoint.take();
            let Some(wanted) = wanted else { return Ok(()) };
            let origin = |url: &str| url::Url::parse(url).ok().map(|url| url.origin());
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
    pub fn save_profile(&self, text: &str, from: Option<&str>) -> Result<(), Refused> {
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
    }

    pub fn delete_profile(&self, name: &str) -> Result<(), Refused> {
        self.edit(|saved| {
            saved
                .profiles
                .remove(&name.to_lowercase())
                .map(drop)
                .context("No profile is saved under that name")
        })
    }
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
