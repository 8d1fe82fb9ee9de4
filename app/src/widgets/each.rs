//! A keyed list for pages that stay open. Leptos's `For` keeps a little of every row that it has ever shown.

use std::{
    collections::{HashMap, HashSet},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
    sync::Arc,
};

use leptos::{
    prelude::*,
    tachys::{reactive_graph::OwnedView, view::keyed::keyed},
};

type Row = (u64, Box<dyn FnOnce() -> AnyView + Send>);

/// A row is drawn once, when its key first appears.
pub fn each<K: Hash + Send + 'static, V: IntoView + 'static>(
    keys: impl Fn() -> Vec<K> + Send + Sync + 'static,
    draw: impl Fn(K) -> V + Send + Sync + 'static,
) -> AnyView {
    let draw = Arc::new(draw);
    let row = move |key: K| -> Row {
        let (hash, draw) = (BuildHasherDefault::<DefaultHasher>::default().hash_one(&key), draw.clone());
        (hash, Box::new(move || draw(key).into_any()))
    };
    list(Box::new(move || keys().into_iter().map(&row).collect()))
}

/// An owner lists its children for as long as it lives, so a departed row's is used again.
#[derive(Default)]
struct Owners {
    used: HashMap<u64, Owner>,
    spare: Vec<Owner>,
}

fn list(rows: Box<dyn Fn() -> Vec<Row> + Send + Sync>) -> AnyView {
    let (parent, owners) = (Owner::new(), ArcStoredValue::new(Owners::default()));
    let view = move || {
        let rows = rows();
        let staying: HashSet<u64> = rows.iter().map(|(key, _)| *key).collect();
        owners.update_value(|Owners { used, spare }| {
            let departed = used.extract_if(|key, _| !staying.contains(key)).map(|(_, owner)| owner);
            spare.extend(departed.inspect(Owner::cleanup));
        });
        let (parent, owners) = (parent.clone(), owners.clone());
        let arrive = move |_, (key, draw): Row| {
            let owner = owners.write_value().spare.pop().unwrap_or_else(|| parent.child());
            owners.write_value().used.insert(key, owner.clone());
            (drop, OwnedView::new_with_owner(owner.with(|| untrack(draw)), owner))
        };
        keyed(rows, |(key, _)| *key, arrive)
    };
    view.into_any()
}
