// The tab's own storage, which outlasts a reload.

export function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch { // the browser is set to store nothing
    return null;
  }
}
