const prefersDark = matchMedia("(prefers-color-scheme: dark)");

export const THEME_CHANGE = "themechange";

function apply(theme: string): void {
  document.documentElement.dataset.theme = theme;
  dispatchEvent(new Event(THEME_CHANGE));
}

export function followSystemTheme(): void {
  const follow = (): void =>
    apply(localStorage.getItem("attune-theme") ?? (prefersDark.matches ? "dark" : "light"));
  prefersDark.addEventListener("change", follow);
  follow();
}

export function toggleTheme(): void {
  const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  localStorage.setItem("attune-theme", theme);
  apply(theme);
}
