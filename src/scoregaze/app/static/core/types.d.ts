// Times are seconds in what sounds: the MIDI file, or the pages as read. Places are in the units of their sheet.
type Point = number[];
type Span = { start: number; end: number };
type Box = { left: number; top: number; right: number; bottom: number };

// The audio thread's globals, which the DOM's types lack.
declare class AudioWorkletProcessor {
  port: MessagePort;
}
declare function registerProcessor(name: string, processor: typeof AudioWorkletProcessor): void;

// What the server sends.

interface SentHead {
  beat?: number | null;
  quarters?: number | null;
  x: number;
  y: number;
  size: number;
  staff: number;
  clef: string;
  name: string;
  value: string;
  dotted: boolean;
  grace: boolean;
  tied: boolean;
}

interface SentNote extends SentHead {
  pitch: number;
  onset: number;
  plays: number[][];
  midi: number[][];
}

interface SentMeasure {
  number: number | null;
  count: number | null;
  outline: Point[];
  passes: number[][];
  quarters: number | null;
  flagged: boolean;
}

type SentPart = { staves: number[]; name: string | null };

interface SentSystem {
  staves: { lines: Point[][] }[];
  measures: SentMeasure[];
  notes: SentNote[];
  unmatched: SentHead[];
  transposition: number;
  rows?: number[] | null; // of its staves, in the fullest system
  header?: number; // the share of its width that the clef, key and meter take
  contexts?: string[][]; // for each staff: the clef and key at its start, and at each bar
  signs?: ({ key: number; meter: number[] } & Repeats)[] | null; // of each bar, if the print sounds
  start: number | null;
  first_measure: number | null;
  last_measure: number | null;
  numbering: string | null;
  confidence: number;
}

interface SentSheet {
  width: number;
  height: number;
  systems: SentSystem[];
  indices: number[];
  image: string;
}

interface SentPage {
  key: string;
  name: string;
  problem: string | null;
  cause: string | null;
  photo: SentSheet;
  flat: SentSheet[];
}

type Home = { page: string; x: number; y: number }; // a place in a page as it was given
type NoteFix = { added?: boolean; name?: string; value?: string; dotted?: boolean; triplet?: boolean; tied?: boolean };
type HeadFix = Home & NoteFix & { along: number; down: number; removed: boolean };
type BarFix = Home & { key?: number; meter?: number[]; checked?: boolean } & Partial<Repeats>;
type Repeats = { repeat_start: boolean; repeat_end: boolean };
type Playback = { notes: number[][]; beats: number[][] };

type RecordingTimes = { duration: number; stretches: Point[][] };
type Recording = { id: string; name: string; sound?: string; times?: RecordingTimes }; // an exported file has the last two
type Expected = { notes?: number[][]; bars?: number[]; start?: number; loop?: number[] | null };
type Awaiting = { due?: number[]; allowed?: number[] };
type Mark = { time: number | null; right: number[]; missed: number[]; wrong: number[] };

interface Heard {
  time: number | null;
  lost: boolean;
  level: number;
  pitch: number | null;
  cents: number | null;
  marks: Mark[];
  accepted: boolean;
}

interface KeptPerformance {
  when: number;
  way: string;
  unsure: number;
  bars: [page: string, x: number, y: number, right: number, mistakes: number][];
  mistakes: [page: string, x: number, y: number, pitch: number | null][];
}

interface Performances {
  add(performance: KeptPerformance): void;
  list(): Promise<KeptPerformance[]>; // latest first
}

type Loop = Span & { name: string; tempo?: number; volumes?: [string, number][]; faster?: boolean };
type Pin = { id: string; page: string; system: number | null; bar: number; state: "used" | "unsure" | "unused" };
type Removable =
  { page: string } | { pin: string } | { head: Home } | { bar: BarFix } | { loop: Loop } | { recording: string };

/** What a change is sent as: where to, and what. */
type Change =
  | ["pins", { page: string; system: number; bar: number }]
  | ["heads", Home & Partial<HeadFix>]
  | ["loops", Loop]
  | ["recordings", File]
  | ["removals", Removable]
  | ["undo", { id: string }]
  | ["bars", BarFix]
  | ["files", { id: string }]
  | ["settings", { title?: string; sounds?: Piece["sounds"]; order?: string[] }];

interface Piece {
  id: string;
  title: string;
  all_pins: Pin[];
  heads: HeadFix[];
  bars: BarFix[];
  parts: SentPart[];
  sounds: "file" | "print" | null;
  difference: string | null;
  begins: number; // later than 0 if the pages open with the end of another piece
  loops: Loop[];
  removals: { id: string; name: string }[]; // latest first
  midi: { id: string; name: string } | null;
  pictures: { id: string; name: string }[];
  pages: SentPage[];
  recordings: Recording[];
  performance: Playback | null;
  library?: boolean;
  added?: string;
}

// What the page makes of it. A key names the same head or bar in every picture of it.

interface Head extends SentNote {
  pitch: number; // as printed
  sounds: number; // the file's pitch
  alias: number; // the file's, unless that is in another key
  parts: string[];
  hue: number;
  isExtra: boolean; // nothing sounds for it
  key: string;
  bar: Bar;
  share: number; // of the way across its bar
  fix: HeadFix;
}

interface Bar {
  sent: SentMeasure;
  home: Home;
  key: number;
  number: number | null;
  outline: Point[];
  passes: Span[];
  heads: Head[];
  system: System;
}

interface System {
  sheet: Sheet;
  sent: SentSystem;
  original: SentSystem; // as photographed
  isPinned: boolean;
  index: number; // among its page's systems
  space: number;
  along: Point;
  down: Point;
  box: Box;
  bars: Bar[];
  removed: Head[];
  spare: Head[]; // seen, and not taken for notes
}

interface Sheet {
  page: string;
  sent: SentSheet;
  crop: Box;
  systems: System[];
  kind: "photo" | "flat" | "strip" | "wrapped";
  blank?: Box; // where the tiles' print is left out
  tiles?: (Box & { across: number; down: number })[]; // of a row: parts of the picture, and how each is moved
  labels?: Label[];
  share?: number; // of the full width
}

interface Label {
  text: string;
  place: Point;
  size: number;
  width: number;
  system: System;
  staff: number;
  colour: "name" | "value" | "rhythm" | "number";
}

type Pass = Span & { bar: Bar };
type Step = { time: number; heads: Head[]; optional: Head[]; pass: Pass };
type Sound = Span & {
  due: number;
  damped: number;
  pitch: number;
  velocity: number;
  hue: number | null;
  parts: string[];
};
type Beat = { time: number; number: number; parts: number };
type Hit = { x: number; y: number; system: System | null; bar: Bar | null; head: Head | null };

/** What is drawn over the music. */
interface Scene {
  cursor: number | null;
  sounding: boolean; // whether heads light up as the cursor passes
  lit: Map<string, "due" | "right" | "missed" | "asked">;
  wrong: { key: string; pitch: number }[];
  weak: Set<number>;
  looped: Set<number>;
  labelled: boolean;
  fixing: boolean;
}

/** Where the music is shown: the kept pages, or the camera. */
interface Stage {
  element: HTMLElement;
  draw(): void;
  shows?(head: Head): boolean;
  relabel(): void;
  reveal(system: System, next?: System): void;
  close(): void;
}

interface Gestures {
  tap(hit: Hit): void;
  grabs?(hit: Hit): boolean;
  drag(from: Hit, to: Hit, done: boolean): void;
}

/** Follow me, or Wait for me. */
interface Way {
  report: import("../modes/report.js").Report;
  due: Head[];
  struck: Set<number>; // of those
  showsDue: boolean;
  awaited: Awaiting;
  isAtEnd: boolean;
  introduce?(from: number): void;
  note(pitch: number, seconds: number): void;
  hear(heard: Heard): boolean; // whether anything has changed
}

/** Listen, Play, Quiz or Correct. */
interface Mode extends Partial<Gestures> {
  dock: HTMLElement;
  wantsKeyboard?: boolean;
  note?(pitch: number, seconds: number): void;
  key?(event: KeyboardEvent): boolean;
  refresh?(): void; // the music or the loop has changed
  moved?(): void; // the user has chosen another place
  pause?(): void;
  leave(): void;
}
