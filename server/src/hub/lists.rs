//! What one person sees across goals.

use std::time::{Duration, Instant};

use atelier_api::{GoalId, GoalList, GoalSummary, InboxItem, MemberId, Overview};
use atelier_kernel::{OWNER, View, workspace::Identity};
use tokio::sync::Mutex;

use super::{Failure, Hub};

/// The goals whose needs an overview lists. The rest follow as those are answered.
const NEEDY_GOALS: usize = 100;

/// How old the owner's counts may be in a heartbeat.
const FRESH: Duration = Duration::from_secs(1);

pub(super) type Recent = Mutex<Option<(Instant, Vec<(GoalId, u32)>)>>;

impl Hub {
    /// Passes over a goal that is deleted, or that has put the member out.
    async fn across<T>(
        &self,
        seats: Vec<(GoalId, MemberId)>,
        look: impl Fn(View) -> T,
    ) -> Result<Vec<T>, Failure> {
        let mut seen = vec![];
        for (id, member) in seats {
            let looked = async {
                let goal = self.goal(&id).await?;
                goal.door().await?.admits(member, None, (self.post.clock)())?;
                goal.read(|goal| look(goal.view(member))).await
            };
            match looked.await {
                Err(Failure::NoSuchGoal | Failure::Refused(_)) => {}
                looked => seen.push(looked?),
            }
        }
        Ok(seen)
    }

    /// Newest first.
    pub async fn list(&self, who: &Identity, skip: u32) -> Result<GoalList, Failure> {
        let mut goals: Vec<GoalSummary> = match who {
            Identity::Owner => self.store.summaries(skip, GoalList::SIZE + 1).await?,
            Identity::Guest(seats) => {
                let mut all = self.across(seats.clone().into_iter().collect(), |view| view.summary()).await?;
                all.sort_by_key(|summary| std::cmp::Reverse(summary.created));
                all.into_iter().skip(skip as usize).collect()
            }
        };
        let next = (goals.len() > GoalList::SIZE).then(|| skip + GoalList::SIZE as u32);
        goals.truncate(GoalList::SIZE);
        Ok(GoalList { goals, next })
    }

    pub async fn overview(&self, who: &Identity) -> Result<Overview, Failure> {
        Ok(Overview { goals: self.list(who, 0).await?.goals, needs: self.needs(who).await? })
    }

    async fn needs(&self, who: &Identity) -> Result<Vec<InboxItem>, Failure> {
        let seats = match who {
            Identity::Owner => self
                .store
                .needy_goals()
                .await?
                .into_iter()
                .take(NEEDY_GOALS)
                .map(|(id, _)| (id, OWNER))
                .collect(),
            Identity::Guest(seats) => seats.clone().into_iter().collect(),
        };
        let items = |view: View| {
            let GoalSummary { id, title, .. } = view.summary();
            view.needs()
                .into_iter()
                .map(|need| InboxItem { goal: id.clone(), title: title.clone(), need })
                .collect::<Vec<_>>()
        };
        Ok(self.across(seats, items).await?.concat())
    }

    /// How many things wait for someone in goals other than `here`. Thousands of streams ask, and can make do with `recent`.
    pub async fn needs_elsewhere(
        &self,
        who: &Identity,
        here: Option<&GoalId>,
        recent: bool,
    ) -> Result<u32, Failure> {
        let Identity::Guest(seats) = who else {
            let mut needy = self.needy.lock().await;
            if !recent || needy.as_ref().is_none_or(|(read, _)| read.elapsed() > FRESH) {
                *needy = Some((Instant::now(), self.store.needy_goals().await?));
            }
            let counts = needy.iter().flat_map(|(_, counts)| counts);
            return Ok(counts.filter(|(id, _)| Some(id) != here).map(|(_, count)| count).sum());
        };
        let others = seats.clone().into_iter().filter(|(id, _)| Some(id) != here).collect();
        Ok(self.across(others, |view| view.needs().len() as u32).await?.into_iter().sum())
    }
}
