// Times are seconds in the MIDI file. Places are in the units of their sheet.
type Point = number[];
type Span = { start: number; end: number };
type Box = { left: number; top: number; right: number; bottom: number };

// The audio thread's globals, which the DOM's types lack.
declare class AudioWorkletProcessor {
  port: MessagePort;
}
declare function registerProcessor(name: string, processor: typeof AudioWorkletProcessor): void;

// What the server sends.

interface SentNote {
  x: number;
  y: number;
  size: number;
  staff: number;
  clef: string;
  pitch: number;
  name: string;
  value: string;
  dotted: boolean;
  grace: boolean;
  tied: boolean;
  onset: number;
  plays: number[][];
  midi: number[][];
}

interface SentSystem {
  staves: { lines: Point[][] }[];
  measures: { number: number | null; outline: Point[]; passes: number[][] }[];
  notes: SentNote[];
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
  photo: SentSheet;
  flat: SentSheet[];
}

type HeadFix = { page: string; x: number; y: number; along: number; down: number; removed: boolean };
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

type Loop = Span & { name: string };
type Pin = { id: string; page: string; system: number | null; bar: number; state: "used" | "unsure" | "unused" };
type Removable = { page: string } | { pin: string } | { head: HeadFix } | { loop: Loop } | { recording: string };

/** What a change is sent as: where to, and what. */
type Change =
  | ["pins", { page: string; system: number; bar: number }]
  | ["heads", Pick<HeadFix, "page" | "x" | "y"> & Partial<HeadFix>]
  | ["loops", Loop]
  | ["recordings", File]
  | ["removals", Removable]
  | ["undo", { id: string }]
  | ["title", { title: string }];

interface Piece {
  id: string;
  title: string;
  all_pins: Pin[];
  heads: HeadFix[];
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
  key: string;
  bar: Bar;
  share: number; // of the way across its bar
  fix: HeadFix;
}

interface Bar {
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
  index: number; // among its page's systems
  space: number;
  along: Point;
  down: Point;
  box: Box;
  bars: Bar[];
  removed: Head[];
}

interface Sheet {
  page: string;
  sent: SentSheet;
  crop: Box;
  inked?: Box; // of a strip: the part of its crop that is its own, and not its neighbours'
  systems: System[];
  kind: "photo" | "flat" | "strip";
}

type Pass = Span & { bar: Bar };
type Step = { time: number; heads: Head[]; graces: Head[]; pass: Pass };
type Sound = Span & { damped: number; pitch: number; velocity: number; staff: number };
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
  leave(): void;
}
