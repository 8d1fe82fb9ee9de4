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

impl<S: Track + ToAnySource> Track for Lasting<S> {
    fn track(&self) {
        self.0.track();
        if let Some(reader) = Observer::get().filter(|_| cfg!(feature = "hydrate")) {
            remember(self.0.to_any_source(), reader);
        }
    }
}

/// The dropped readers are cleared out whenever the set would otherwise grow.
fn remember(source: AnySource, reader: AnySubscriber) {
    READERS.with_borrow_mut(|readers| {
        if readers.len() == readers.capacity() {
            for (source, dropped) in readers.extract_if(|(_, reader)| reader.1.strong_count() == 0) {
                source.remove_subscriber(&dropped);
            }
            readers.reserve(readers.len());
        }
        readers.insert((source, reader));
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

impl<S> Deref for Lasting<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.0
    }
}
