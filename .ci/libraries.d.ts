// The libraries that index.html loads as plain scripts, for the type checker.

import "codemirror";
import "codemirror/addon/comment/comment";
import "codemirror/addon/display/placeholder";
import "codemirror/addon/edit/matchbrackets";
import "codemirror/addon/hint/show-hint";
import "codemirror/addon/runmode/runmode";
import "dagre";

declare global {
  const Chart: typeof import("chart.js").Chart;
}
