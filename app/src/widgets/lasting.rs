//! Signals that outlive their readers. Leptos's own remember every reader that has since been dropped.

use std::{cell::RefCell, collections::HashSet, ops::Deref, panic::Location};

use leptos::{
    prelude::*,
    reactive::graph::{AnySource, AnySubscriber, Observer, Source, ToAnySource},
};

thread_local! {
    static READERS: RefCell<HashSet<(AnySource, AnySubscriber)>> = RefCell::default();
}

/// For a signal or a memo that is read by rows which come and go.
#[derive(Clone, Copy, Default)]
pub struct Lasting<S>(pub S);

impl<T: Send + Sync + 'static> Track for Lasting<RwSignal<T>> {
    fn track(&self) {
        self.0.track();
        remember(|| self.0.to_any_source());
    }
}

impl<T: Send + Sync + 'static> Track for Lasting<Memo<T>> {
    fn track(&self) {
        self.0.track();
        remember(|| ArcMemo::from(self.0).to_any_source());
    }
}

/// The dropped readers are cleared out whenever the set would otherwise grow.
fn remember(source: impl FnOnce() -> AnySource) {
    let Some(reader) = Observer::get().filter(|_| cfg!(feature = "hydrate")) else { return };
    READERS.with_borrow_mut(|readers| {
        if readers.len() == readers.capacity() {
            for (source, dropped) in readers.extract_if(|(_, reader)| reader.1.strong_count() == 0) {
                source.remove_subscriber(&dropped);
            }
            readers.reserve(readers.len());
        }
        readers.insert((source(), reader));
    });
}

impl<S: ReadUntracked> ReadUntracked for Lasting<S> {
    type Value = S::Value;

    fn try_read_untracked(&self) -> Option<Self::Value> {
        self.0.try_read_untracked()
    }

    fn custom_try_read(&self) -> Option<Option<Self::Value>> {
        self.0.custom_try_read()
    }
}

impl<S: DefinedAt> DefinedAt for Lasting<S> {
    fn defined_at(&self) -> Option<&'static Location<'static>> {
        self.0.defined_at()
    }
}

/// For writing.
impl<T> Deref for Lasting<RwSignal<T>> {
    type Target = RwSignal<T>;

    fn deref(&self) -> &RwSignal<T> {
        &self.0
    }
}
