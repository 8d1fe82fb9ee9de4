// What wasm-bindgen makes of the app, which lies beside `public/` in the binary.
export default function init(): Promise<unknown>;
export function hydrate(): void;
