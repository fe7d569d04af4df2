// Light or dark: the system's choice, until the user makes one.

const STORAGE_KEY = "millrace.theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;

function apply() {
  root.dataset.theme =
    localStorage.getItem(STORAGE_KEY) ?? (systemIsDark.matches ? "dark" : "light");
  dispatchEvent(new Event("themechange"));
}

export function toggleTheme() {
  localStorage.setItem(STORAGE_KEY, root.dataset.theme === "dark" ? "light" : "dark");
  apply();
}

systemIsDark.addEventListener("change", apply);
apply();
