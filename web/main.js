// Replaces the page's plain text with its tabs. If this fails, the text stays.
import { openDiff } from "./diff_page.js";
import { loadParts } from "./parts.js";
import { openRun } from "./run_page.js";
import { Shell } from "./shell.js";

loadParts().then((parts) => {
  if (parts.diff && parts.sentences) openDiff(parts.diff, parts.sentences, new Shell());
  else openRun(parts, new Shell());
});
