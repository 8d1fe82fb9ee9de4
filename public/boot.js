import init, { hydrate } from "./app.js";

await init();
hydrate();
