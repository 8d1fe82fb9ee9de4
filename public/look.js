// Runs before the first paint, so that a remembered theme does not flash.
try {
  document.documentElement.className = localStorage.getItem("look") ?? "";
} catch {
  // An embedded page may have no storage, and then keeps the default look.
}
