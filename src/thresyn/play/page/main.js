// The tabs and the theme.

import { themeChanged } from "./canvas.js";
import { $, ARROWS, keptOverReloads } from "./common.js";
import "./memory.js";
import { start } from "./perceptron.js";

const TABS = ["memory", "perceptron"];
const root = document.documentElement;
const dark = matchMedia("(prefers-color-scheme: dark)");
const kept = keptOverReloads("page", () => ({ theme: root.dataset.theme, tab: TABS.find((tab) => !$(tab).hidden) }));

function select(chosen) {
  for (const tab of TABS) {
    $(tab).hidden = $(`${tab}-device`).hidden = tab !== chosen;
    $(`${tab}-tab`).ariaSelected = tab === chosen;
    $(`${tab}-tab`).tabIndex = tab === chosen ? 0 : -1;
  }
  if (chosen === "perceptron") start();
}

function setTheme(theme) {
  if (theme) root.dataset.theme = theme;
  themeChanged();
}

TABS.forEach((tab, n) => {
  $(`${tab}-tab`).onclick = () => select(tab);
  $(`${tab}-tab`).onkeydown = ({ key }) => {
    if (!ARROWS[key]?.[0]) return;
    select(TABS[1 - n]);
    $(`${TABS[1 - n]}-tab`).focus();
  };
});
$("theme").onclick = () => setTheme((root.dataset.theme ?? (dark.matches ? "dark" : "light")) === "dark" ? "light" : "dark");
dark.onchange = themeChanged;
setTheme(kept.theme);
select(kept.tab ?? "memory");
