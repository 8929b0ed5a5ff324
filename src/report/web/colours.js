// Okabe and Ito's colours, which colour-blind readers can tell apart, and the page's greys.

export const COLOURS = {
  blue: "#0072b2",
  sky: "#56b4e9",
  green: "#009e73",
  orange: "#e69f00",
  purple: "#cc79a7",
  grey: "#c3cad4",
  suspect: "#c8400a",
  ink: "#1b2430",
  muted: "#5b6776",
  line: "#e6eaf0",
};
