//! Builds the browser's half with a nested cargo, and embeds it with the styles and scripts.

use std::{
    env, fs,
    hash::{DefaultHasher, Hash, Hasher},
    io::Write,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};

const TARGET: &str = "wasm32-unknown-unknown";

struct Module {
    name: &'static str,
    package: &'static str,
    feature: &'static str,
    profile: &'static str,
}

fn main() -> Result<()> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for watched in ["app", "scene", "style", "public", "Cargo.lock", "Cargo.toml"] {
        println!("cargo::rerun-if-changed={}", root.join(watched).display());
    }
    let release = env::var("PROFILE")? == "release";
    let mut assets = files_in(&root.join("public"))?;
    let styles: Vec<Vec<u8>> = files_in(&root.join("style"))?.into_iter().map(|(_, bytes)| bytes).collect();
    assets.push(("style.css".into(), styles.concat()));

    // Clippy makes no binary, so it has no use for the wasm.
    if !env::var("RUSTC_WORKSPACE_WRAPPER").is_ok_and(|wrapper| wrapper.contains("clippy")) {
        require_wasm_target()?;
        let app_profile = if release { "web" } else { "web-dev" };
        for module in [
            Module { name: "app", package: "atelier-app", feature: "hydrate", profile: app_profile },
            Module { name: "painter-webgpu", package: "atelier-scene", feature: "webgpu", profile: "web" },
            Module { name: "painter-webgl2", package: "atelier-scene", feature: "webgl", profile: "web" },
        ] {
            assets.extend(module.build(&root, &out)?);
        }
    }
    embed(&assets, &out, release)
}

fn require_wasm_target() -> Result<()> {
    let printed =
        Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?;
    if !Path::new(String::from_utf8(printed.stdout)?.trim()).exists() {
        println!(
            "cargo::error=Rust has no wasm target. Run `rustup target add {TARGET}`, or build with `./x build`."
        );
        std::process::exit(0);
    }
    Ok(())
}

impl Module {
    fn build(&self, root: &Path, out: &Path) -> Result<Vec<(String, Vec<u8>)>> {
        // A folder of its own, or it would wait for the outer cargo's lock. `./x` shares one between profiles.
        let target = env::var_os("ATELIER_WASM_DIR").map_or_else(|| out.join("wasm"), PathBuf::from);
        let status = Command::new(env::var("CARGO")?)
            .current_dir(root)
            .args(["rustc", "--locked", "--crate-type", "cdylib", "--target", TARGET])
            .args(["--package", self.package, "--features", self.feature, "--profile", self.profile])
            .envs([("CARGO_TARGET_DIR", &target), ("CARGO_BUILD_BUILD_DIR", &target)])
            .env("CARGO_ENCODED_RUSTFLAGS", shared_flags())
            .env_remove("RUSTC_WORKSPACE_WRAPPER")
            .status()?;
        ensure!(status.success(), "the {} wasm did not build", self.name);

        let wasm = target.join(TARGET).join(self.profile).join(self.package.replace('-', "_") + ".wasm");
        let bound = out.join(self.name);
        let mut output = wasm_bindgen_cli_support::Bindgen::new()
            .input_path(wasm)
            .out_name(self.name)
            .web(true)?
            .typescript(false)
            .omit_default_module_path(false)
            .remove_name_section(self.profile == "web")
            .remove_producers_section(true)
            .generate_output()?;
        if drop_async_hydration(output.wasm_mut()) == 0 && self.feature == "hydrate" {
            println!("cargo::warning=The app is larger than it need be: its async hydration was not found.");
        }
        output.emit(&bound)?;
        files_in(&bound)
    }
}

/// Erasure changes the HTML, so both halves must agree on it, and `cargo install --git` ignores .cargo/config.toml.
fn shared_flags() -> &'static str {
    if env::var_os("CARGO_CFG_ERASE_COMPONENTS").is_some() { "--cfg\x1ferase_components" } else { "" }
}

/// Leptos gives every erased view a second way to hydrate, which only `hydrate_lazy` calls.
///
/// Only the futures' bodies go. The functions around them can be merged with ones that are called.
fn drop_async_hydration(module: &mut walrus::Module) -> usize {
    let is_future = |name: &str| {
        let (head, rest) = name.split_once("::view::any_view::IntoAny>::into_any::hydrate_async::<")?;
        Some(head.starts_with("<_ as tachys") && !head.contains("::") && rest.ends_with(">::{closure#0}"))
    };
    let mut dropped = 0;
    for function in module.funcs.iter_mut() {
        if let (Some(true), walrus::FunctionKind::Local(code)) =
            (function.name.as_deref().and_then(is_future), &mut function.kind)
        {
            dropped += 1;
            let mut body = code.builder_mut().func_body();
            body.instrs_mut().clear();
            body.unreachable();
        }
    }
    walrus::passes::gc::run(module);
    dropped
}

/// By name, which is also the order in which the styles apply.
fn files_in(folder: &Path) -> Result<Vec<(String, Vec<u8>)>> {
    let mut files = vec![];
    for entry in fs::read_dir(folder).with_context(|| folder.display().to_string())? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            files.push((entry.file_name().to_string_lossy().into_owned(), fs::read(entry.path())?));
        }
    }
    files.sort();
    Ok(files)
}

/// Writes the table that `http::assets` includes. Only a release pays for Brotli.
fn embed(assets: &[(String, Vec<u8>)], out: &Path, compress: bool) -> Result<()> {
    let mut hasher = DefaultHasher::new();
    assets.hash(&mut hasher);
    let mut table = format!(
        "pub const FOLDER: &str = \"/assets/{:x}\";\nstatic ASSETS: &[Asset] = &[\n",
        hasher.finish()
    );
    for (name, bytes) in assets {
        let (plain, packed) = (out.join(name), out.join(format!("{name}.br")));
        fs::write(&plain, bytes)?;
        let brotli = if compress {
            brotli::CompressorWriter::new(fs::File::create(&packed)?, 1 << 16, 11, 22).write_all(bytes)?;
            format!("Some(include_bytes!({packed:?}))")
        } else {
            "None".into()
        };
        table +=
            &format!("Asset {{ name: {name:?}, plain: include_bytes!({plain:?}), brotli: {brotli} }},\n");
    }
    Ok(fs::write(out.join("assets.rs"), table + "];\n")?)
}
