//! The viewer's own choices about how pages look. The browser remembers them, and `look.js` applies them before the first paint.

use leptos::prelude::*;

#[derive(Clone, Copy)]
pub struct Look {
    pub light: RwSignal<bool>,
    pub list_only: RwSignal<bool>,
    motion_paused: RwSignal<bool>,
    reduced_motion: RwSignal<bool>,
}

impl Look {
    /// All are off until the page is hydrated, so that both halves render the same.
    pub fn provide() -> Self {
        let [light, list_only, motion_paused, reduced_motion] = [false; 4].map(RwSignal::new);
        let look = Self { light, list_only, motion_paused, reduced_motion };
        provide_context(look);
        Effect::new(move |_: Option<Option<()>>| {
            let root = document().document_element()?;
            look.choices()
                .into_iter()
                .for_each(|(name, _, choice)| choice.set(root.class_list().contains(name)));
            reduced_motion.set(window().match_media("(prefers-reduced-motion: reduce)").ok()??.matches());
            Some(())
        });
        look
    }

    fn choices(self) -> [(&'static str, &'static str, RwSignal<bool>); 3] {
        [
            ("light", "Light theme", self.light),
            ("still", "Pause motion", self.motion_paused),
            ("list-only", "List only", self.list_only),
        ]
    }

    /// Events stay, and travel goes.
    pub fn is_still(self) -> bool {
        self.motion_paused.get() || self.reduced_motion.get()
    }

    pub fn menu(self) -> AnyView {
        let switch = |(name, label, choice): (&'static str, &'static str, RwSignal<bool>)| {
            let change = move |event| {
                let (on, root) = (event_target_checked(&event), document().document_element());
                if let Some(root) = root.filter(|root| root.class_list().toggle_with_force(name, on).is_ok())
                {
                    let _ = window()
                        .local_storage()
                        .ok()
                        .flatten()
                        .map(|storage| storage.set_item("look", &root.class_name()));
                }
                choice.set(on);
            };
            view! {
                <label>
                    <input type="checkbox" prop:checked=choice on:change=change />
                    {label}
                </label>
            }
        };
        view! {
            <button type="button" class="opens-menu" popovertarget="look">"View"</button>
            <div id="look" class="menu" popover="auto">{self.choices().map(switch)}</div>
        }
        .into_any()
    }
}
