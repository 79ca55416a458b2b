// Replaces the page's plain text with its tabs. If this fails, the text stays.
import { loadParts } from "./parts.js";
import { openRun } from "./run_page.js";
import { Shell } from "./shell.js";

loadParts().then((parts) => openRun(parts, new Shell()));
