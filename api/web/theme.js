// Light or dark: the system's choice, until the reader picks the other. Runs before the first paint.

const root = document.documentElement;

/** A browser that blocks storage throws, and then the choice lasts for this visit. @param {() => void} use */
export function withStorage(use) {
  try {
    use();
  } catch {}
}

withStorage(() => {
  root.style.colorScheme = localStorage.getItem("theme") ?? "";
});

document.getElementById("theme")?.addEventListener("click", () => {
  const opposite = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  root.style.colorScheme = root.style.colorScheme === opposite ? "" : opposite;
  withStorage(() => localStorage.setItem("theme", root.style.colorScheme));
});
