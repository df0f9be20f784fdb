// Outlines on a grid of 24 by 24.
const PATHS = {
  back: "M15 5l-7 7 7 7",
  play: "M8 5.5v13l10.5-6.5z",
  pause: "M7.5 6h2v12h-2zM14.5 6h2v12h-2z",
  rewind: "M6 5v14M19 6v12l-9-6z",
  loop: "M17 3l3 3-3 3M4 12v-2a4 4 0 0 1 4-4h12M7 21l-3-3 3-3M20 12v2a4 4 0 0 1-4 4H4",
  metronome: "M9.5 3h5L19 21H5zM12 16l7-10M6.5 16h11",
  sound: "M4 9.5v5h3.5L12 19V5L7.5 9.5zM15.5 9a4 4 0 0 1 0 6M18.5 6a8 8 0 0 1 0 12",
  muted: "M4 9.5v5h3.5L12 19V5L7.5 9.5zM16 9.5l5 5M21 9.5l-5 5",
  up: "M5 15l7-7 7 7",
  down: "M5 9l7 7 7-7",
  labels: "M2.5 18l5-12 5 12M4.3 14h6.4M21 11v7M21 14.5a3.2 3.5 0 1 0-6.4 0 3.2 3.5 0 1 0 6.4 0",
  more: "M5 11.3v1.4M12 11.3v1.4M19 11.3v1.4M4.3 12h1.4M11.3 12h1.4M18.3 12h1.4",
  camera: "M3 8h4l2-3h6l2 3h4v11H3zM15.5 13a3.5 3.5 0 1 0-7 0 3.5 3.5 0 1 0 7 0",
  live: "M3 7h12v10H3zM15 11l6-3.5v9L15 13",
  pages: "M8 3h12v15H8zM4 7v14h12",
  pencil: "M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  share: "M12 4v11M8 11l4 4 4-4M5 20h14",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  check: "M5 12.5l4.5 4.5L19 7.5",
  warning: "M12 4l9 16H3zM12 10v4.5M12 17.2v.1",
  keys: "M3 5h18v14H3zM9 13v6M15 13v6M8.3 5v8h1.4V5M14.3 5v8h1.4V5",
  note: "M9 17V5l11-2v12M9 17a3 2.5 0 1 0-6 1 3 2.5 0 1 0 6-1M20 15a3 2.5 0 1 0-6 1 3 2.5 0 1 0 6-1",
  flag: "M6 21V4h12l-3 4.5 3 4.5H6",
  target: "M12 3v4M12 17v4M3 12h4M17 12h4M18 12a6 6 0 1 0-12 0 6 6 0 1 0 12 0",
  screen: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  microphone: "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21",
  record: "M21 12a9 9 0 1 0-18 0 9 9 0 1 0 18 0M14 12a2 2 0 1 0-4 0 2 2 0 1 0 4 0M13 12a1 1 0 1 0-2 0 1 1 0 1 0 2 0",
  help: "M9 9a3 3 0 1 1 4.5 2.6c-1 .6-1.5 1.2-1.5 2.4M12 17.5v.1M22 12a10 10 0 1 0-20 0 10 10 0 1 0 20 0",
};
const SVG = "http://www.w3.org/2000/svg";

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", `icon ${name}-icon`);
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
