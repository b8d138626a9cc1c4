// Draws the timeline, and lets the reader zoom and pan it. Times are in cycles.

/**
 * The data is described at `Timeline` in the crate swo-analysis.
 * @typedef {{from: number, to: number}} Stretch
 * @typedef {{group: string, name: string, times: number[], sizes: (number|null)[], notes: number[],
 *   outline: ([number, number]|null)[]}} Track
 * @typedef {{whole: Stretch, detail: Stretch[], bucket: number, tracks: Track[], notes: string[]}} Timeline
 * @typedef {{track: Track, top: number, height: number}} Row
 */

const AXIS_HEIGHT = 28;
const ROW_HEIGHT = 22;
const VALUE_HEIGHT = 52;
const SHORTEST_VIEW = 20;
const ZOOM_STEP = 1.5;
const PAN_STEP = 0.2;
/** A moment is shown with at least so many cycles round it. */
const SURROUNDINGS = 20000;
/** In pixels. */
const WIDEST_BUCKET = 30;
const RUNS = ["handler", "thread", "tag"];

class View {
  /** @param {HTMLElement} section @param {HTMLCanvasElement} canvas @param {CanvasRenderingContext2D} pen */
  constructor(section, canvas, pen) {
    this.section = section;
    this.canvas = canvas;
    this.pen = pen;
    /** @type {Timeline} */
    this.data = JSON.parse(section.dataset.timeline ?? "");
    this.clock = Number(section.dataset.clock);
    this.shown = this.data.whole;
    /** @type {Stretch|undefined} */
    this.marked = undefined;
    /** For each column of pixels: its buckets of the overview, which are none where there is detail. */
    this.firstBuckets = new Int32Array();
    this.lastBuckets = new Int32Array();
    /** For each column of pixels: whether it has a gap, or lacks detail. */
    this.breaks = new Uint8Array();
    /** @type {Map<string, string>} */
    this.colours = new Map();
    this.isPrinted = false;
    this.width = 0;
    this.gutter = 0;
    this.height = AXIS_HEIGHT;
    /** @type {Row[]} */
    this.rows = this.data.tracks.map((track) => {
      const height = track.group === "value" ? VALUE_HEIGHT : ROW_HEIGHT;
      this.height += height;
      return { track, top: this.height - height, height };
    });
  }

  get isTall() {
    return this.height > innerHeight;
  }

  get length() {
    return this.shown.to - this.shown.from;
  }

  /** @param {number} time */
  x(time) {
    return this.gutter + ((time - this.shown.from) / this.length) * (this.width - this.gutter);
  }

  /** @param {number} x */
  timeAt(x) {
    return this.shown.from + ((x - this.gutter) / (this.width - this.gutter)) * this.length;
  }

  /** @param {number} cycles */
  duration(cycles) {
    if (!this.clock) return `${Math.round(cycles)} cycles`;
    const seconds = cycles / this.clock;
    const power = Math.max(0, [1, 1e-3, 1e-6, 0].findIndex((least) => seconds >= least));
    return `${(seconds * 1000 ** power).toFixed(power < 3 ? 2 : 0)} ${["s", "ms", "us", "ns"][power]}`;
  }

  /** @param {number} cycles @param {number} digits */
  moment(cycles, digits = 6) {
    return this.clock ? `${(cycles / this.clock).toFixed(digits)} s` : `${Math.round(cycles)}`;
  }

  /** @param {number} from @param {number} length */
  show(from, length) {
    const { whole } = this.data;
    const fitting = Math.min(Math.max(length, SHORTEST_VIEW), whole.to - whole.from);
    const start = Math.min(Math.max(from, whole.from), whole.to - fitting);
    this.shown = { from: start, to: start + fitting };
    this.draw();
  }

  /** @param {number} factor @param {number} centre */
  zoom(factor, centre = this.shown.from + this.length / 2) {
    const allowed = Math.max(factor, SHORTEST_VIEW / this.length);
    this.show(centre - (centre - this.shown.from) * allowed, this.length * allowed);
  }

  /** Returns whether the key means anything. @param {string} key */
  press(key) {
    if (key === "+" || key === "=") this.zoom(1 / ZOOM_STEP);
    else if (key === "-") this.zoom(ZOOM_STEP);
    else if (key === "ArrowLeft") this.show(this.shown.from - PAN_STEP * this.length, this.length);
    else if (key === "ArrowRight") this.show(this.shown.from + PAN_STEP * this.length, this.length);
    else if (key === "0" || key === "Home") this.show(0, Infinity);
    else return false;
    return true;
  }

  /** @param {Stretch} moment */
  visit(moment) {
    const margin = Math.max(1.5 * (moment.to - moment.from), SURROUNDINGS / 2);
    this.marked = moment;
    this.show(moment.from - margin, moment.to - moment.from + 2 * margin);
  }

  /** @param {string} name */
  use(name) {
    const colour = this.colours.get(name) ?? getComputedStyle(this.canvas).getPropertyValue(`--${name}`);
    this.colours.set(name, colour);
    this.pen.fillStyle = colour;
  }

  /** Writes as much of the text as fits. @param {string} text @param {number} left @param {number} right @param {number} y */
  label(text, left, right, y) {
    const room = Math.floor((Math.min(right, this.width) - left - 6) / 7.3);
    if (room >= Math.min(text.length, 4)) {
      this.pen.fillText(text.length > room ? `${text.slice(0, room - 1)}…` : text, left + 4, y);
    }
  }

  draw() {
    const { canvas, pen } = this;
    this.width = canvas.clientWidth;
    this.gutter = Math.min(210, Math.round(this.width * 0.3));
    canvas.style.height = `${this.height + 2}px`;
    const [width, height] = [this.width, this.height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.width, this.height);
    pen.font = "12px ui-monospace, monospace";
    pen.textBaseline = "middle";
    this.colours.clear();
    this.surveyColumns();
    this.drawAxis();
    // Many rows take too long to draw, so only those near the window are.
    const offset = canvas.getBoundingClientRect().top;
    const isNear = (/** @type {Row} */ { top }) => offset + top > -200 && offset + top < innerHeight + 200;
    const rows = this.isTall && !this.isPrinted ? this.rows.filter(isNear) : this.rows;
    for (const row of rows) {
      if (row.track.group === "value") this.drawValues(row);
      else this.drawMarks(row);
    }
    this.veilCoarseParts();
    this.use("panel");
    pen.fillRect(0, 0, this.gutter, this.height);
    for (const { track, top, height } of rows) {
      this.use(track.group);
      pen.fillRect(0, top + 3, 3, height - 5);
      this.use("ink");
      this.label(track.name, 3, this.gutter, top + height / 2);
      this.use("line");
      pen.fillRect(0, top, this.width, 1);
    }
    const status = this.section.querySelector("output");
    if (status) status.value = `${this.duration(this.length)} from ${this.moment(this.shown.from)}`;
  }

  /** Seen from close by, the overview would pass for long runs. */
  veilCoarseParts() {
    if (this.x(this.data.bucket) - this.x(0) < WIDEST_BUCKET) return;
    const { detail, whole } = this.data;
    const starts = [whole.from, ...detail.map((stretch) => stretch.to)];
    starts.forEach((from, place) => {
      const left = Math.max(this.gutter, this.x(from));
      const right = Math.min(this.width, this.x(detail[place]?.from ?? whole.to));
      if (left >= right) return;
      this.use("panel");
      this.pen.fillRect(left, AXIS_HEIGHT, right - left, this.height);
      this.use("quiet");
      this.label("No detail is kept here. Zoom out for the overview.", left, right, AXIS_HEIGHT + ROW_HEIGHT / 2);
    });
  }

  drawAxis() {
    const { pen, data } = this;
    const unit = this.clock || 1;
    const roughStep = ((this.length / unit) * 120) / Math.max(1, this.width - this.gutter);
    const power = 10 ** Math.floor(Math.log10(roughStep));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= roughStep) ?? 10);
    const digits = Math.min(12, Math.max(0, -Math.floor(Math.log10(step))));
    for (let tick = Math.ceil(this.shown.from / unit / step); tick * step * unit <= this.shown.to; tick++) {
      const x = Math.round(this.x(tick * step * unit));
      this.use("line");
      pen.fillRect(x, 6, 1, this.height);
      this.use("quiet");
      pen.fillText(this.moment(tick * step * unit, digits), x + 4, 12);
    }
    if (data.tracks[0].outline.length > 0) {
      this.use("link");
      for (const stretch of data.detail) this.fillStretch(stretch, AXIS_HEIGHT - 5, 4);
    }
    this.use("mark");
    if (this.marked) this.fillStretch(this.marked, 0, this.height);
  }

  /** @param {Stretch} stretch @param {number} top @param {number} height */
  fillStretch({ from, to }, top, height) {
    const left = Math.max(-10, this.x(from) - 2);
    this.pen.fillRect(left, top, Math.max(0, Math.min(this.width, this.x(to) + 2) - left), height);
  }

  /** Works out what all rows need to know of each column of pixels. */
  surveyColumns() {
    const { detail, whole, bucket, tracks } = this.data;
    this.firstBuckets = new Int32Array(this.width);
    this.lastBuckets = new Int32Array(this.width).fill(-1);
    this.breaks = new Uint8Array(this.width);
    for (let x = this.gutter, next = 0; x < this.width; x++) {
      const from = this.timeAt(x);
      const to = this.timeAt(x + 1);
      while (next < detail.length && detail[next].to < from) next++;
      const beginsInDetail = next < detail.length && detail[next].from <= from;
      if (!beginsInDetail) this.breaks[x] = 1;
      if (beginsInDetail && to <= detail[next].to) continue;
      this.firstBuckets[x] = Math.floor((from - whole.from) / bucket);
      this.lastBuckets[x] = Math.floor((to - whole.from) / bucket);
    }
    if (tracks[0].group !== "gaps") return;
    for (const place of this.visible(tracks[0])) this.breaks[Math.floor(this.x(tracks[0].times[place]))] = 1;
  }

  /** Whether the overview has anything at a column of pixels. @param {Track} track @param {number} x */
  hasOutlineAt(track, x) {
    const column = Math.floor(x);
    return track.outline.slice(this.firstBuckets[column], this.lastBuckets[column] + 1).some((bucket) => bucket !== null);
  }

  /** Fills a row's pixels, each as strongly as its level says. @param {Row} row @param {Float32Array} levels */
  shade({ track, top, height }, levels) {
    const isTicks = track.group === "samples";
    const faintest = isTicks || track.group === "gaps" ? 1 : 0.35;
    const strengths = levels.map((level) => level > 0 ? faintest + ((1 - faintest) * Math.round(4 * Math.min(1, level))) / 4 : 0);
    this.use(track.group);
    // Pixels of one strength in a row are filled at once.
    for (let left = this.gutter, x = left + 1; x <= this.width; x++) {
      if (x < this.width && strengths[x] === strengths[left]) continue;
      if (levels[left] > 0) {
        this.pen.globalAlpha = strengths[left];
        this.pen.fillRect(left, top + (isTicks ? height - 5 : 3), x - left, isTicks ? 5 : height - 5);
      }
      left = x;
    }
    this.pen.globalAlpha = 1;
  }

  /** @param {Track} track */
  visible({ times, sizes, group }) {
    const { from, to } = this.shown;
    const hasRuns = RUNS.includes(group);
    const places = [];
    for (let place = 0; place < times.length; place++) {
      const end = hasRuns ? times[place] + (sizes[place] ?? 0) : times[place];
      if (times[place] <= to && end >= from) places.push(place);
    }
    return places;
  }

  /** Runs and points. Where many share a pixel, its strength is how full it is. @param {Row} row */
  drawMarks(row) {
    const { track, top, height } = row;
    const hasRuns = RUNS.includes(track.group);
    const isTicks = track.group === "samples";
    const fullness = new Float32Array(this.width + 1);
    /** @type {[string, number, number][]} */
    const labels = [];
    const places = this.visible(track);
    let labelled = 0;
    places.forEach((place, index) => {
      const size = hasRuns ? (track.sizes[place] ?? 0) : 0;
      const left = Math.max(this.gutter, this.x(track.times[place]));
      const right = Math.min(this.width, this.x(track.times[place] + size));
      for (let x = Math.floor(left); x <= right; x++) {
        fullness[x] += hasRuns ? Math.max(1e-6, Math.min(right, x + 1) - Math.max(left, x)) : 0.25;
      }
      const next = places[index + 1];
      if (hasRuns && right - left > 50) {
        labels.push([(track.notes[place] ? "≥" : "") + this.duration(size), left, right]);
      } else if (!hasRuns && (!isTicks || track.notes[next] !== track.notes[place])) {
        // Samples of one function in a row share a label.
        const start = this.x(track.times[places[labelled]]);
        const end = next === undefined ? this.width : this.x(track.times[next]);
        if (end - start > 34) labels.push([this.data.notes[track.notes[place]], start, end]);
        labelled = index + 1;
      }
    });
    for (let x = this.gutter; x < this.width; x++) {
      for (let bucket = this.firstBuckets[x]; bucket <= this.lastBuckets[x]; bucket++) {
        fullness[x] = Math.max(fullness[x], track.outline[bucket]?.[0] ?? 0);
      }
    }
    this.shade(row, fullness);
    this.use(hasRuns ? "page" : "ink");
    for (const [text, left, right] of labels) this.label(text, left, right, top + height / 2 - (isTicks ? 1 : -1));
  }

  /**
   * For each column of pixels: the least and the greatest value, and whether a write has left the value unknown.
   * @param {Track} track @param {number[]} places
   */
  valueColumns(track, places) {
    const lows = new Float64Array(this.width + 1).fill(Infinity);
    const highs = new Float64Array(this.width + 1).fill(-Infinity);
    const lastWrites = new Int32Array(this.width + 1).fill(-1);
    const unknown = new Uint8Array(this.width + 1);
    const include = (/** @type {number} */ x, /** @type {number|null|undefined} */ value) => {
      lows[x] = Math.min(lows[x], value ?? Infinity);
      highs[x] = Math.max(highs[x], value ?? -Infinity);
    };
    for (const place of places) {
      const x = Math.min(this.width, Math.floor(this.x(track.times[place])));
      lastWrites[x] = place;
      if (track.sizes[place] === null) unknown[x] = 1;
      include(x, track.sizes[place]);
    }
    // A value holds until the next write, but not across a gap or into a stretch that has no detail.
    const stretch = this.data.detail.find(({ from, to }) => from <= this.shown.from && this.shown.from <= to);
    let held = track.sizes[track.times.findLastIndex((time) => time < this.shown.from && time >= (stretch?.from ?? Infinity))];
    for (let x = this.gutter; x < this.width; x++) {
      if (this.breaks[x]) held = null;
      include(x, held);
      for (let bucket = this.firstBuckets[x]; bucket <= this.lastBuckets[x]; bucket++) {
        include(x, track.outline[bucket]?.[0]);
        include(x, track.outline[bucket]?.[1]);
      }
      if (lastWrites[x] >= 0) held = track.sizes[lastWrites[x]];
    }
    return { lows, highs, unknown };
  }

  /** A line of steps. A write that leaves the value unknown is a red bar. @param {Row} row */
  drawValues({ track, top, height }) {
    const places = this.visible(track);
    const { lows, highs, unknown } = this.valueColumns(track, places);
    const low = Math.min(...lows);
    const range = Math.max(...highs) - low || 1;
    const y = (/** @type {number} */ value) => top + height - 6 - ((value - low) / range) * (height - 26);
    this.use("value");
    // Columns that are alike are filled at once.
    for (let left = this.gutter, x = left + 1; left <= this.width; x++) {
      if (lows[x] === lows[left] && highs[x] === highs[left]) continue;
      if (lows[left] <= highs[left]) this.pen.fillRect(left, y(highs[left]), x - left, y(lows[left]) - y(highs[left]) + 1.5);
      left = x;
    }
    this.use("failure");
    unknown.forEach((isUnknown, x) => isUnknown && this.pen.fillRect(x - 1, top + 3, 3, height - 5));
    this.use("ink");
    places.forEach((place, index) => {
      const left = this.x(track.times[place]);
      const right = index + 1 < places.length ? this.x(track.times[places[index + 1]]) : this.width;
      if (right - left > 34) this.label(this.describe(track, place), left, right, top + 11);
    });
  }

  /** @param {Track} track @param {number} place */
  describe(track, place) {
    const [size, note] = [track.sizes[place], this.data.notes[track.notes[place]]];
    if (track.group === "value") {
      const value = size === null ? "unknown" : Number.isInteger(size) ? size : Number(size.toPrecision(7));
      return `${value}${note && ` by ${note}`}`;
    }
    return size === null ? note : `${this.duration(size)}${note && `; ${note}`}`;
  }

  /** The mark under the pointer, in words. @param {number} x @param {number} y */
  tell(x, y) {
    const track = this.rows.find(({ top, height }) => top <= y && y < top + height)?.track;
    if (!track || x < this.gutter) return track?.name;
    const distance = (/** @type {number} */ place) => {
      const size = RUNS.includes(track.group) ? (track.sizes[place] ?? 0) : 0;
      return Math.max(this.x(track.times[place]) - x, x - this.x(track.times[place] + size), 0);
    };
    const near = this.visible(track).filter((place) => distance(place) < 6);
    const nearest = near.sort((a, b) => distance(a) - distance(b))[0];
    if (nearest === undefined) return this.hasOutlineAt(track, x) ? "Only the overview is kept here." : undefined;
    return `${track.name} at ${this.moment(track.times[nearest])}: ${this.describe(track, nearest)}`;
  }
}

/** @param {View} view @param {HTMLElement} tip */
function followPointer(view, tip) {
  const { canvas } = view;
  /** @type {number|undefined} */
  let grabbed;
  canvas.addEventListener("pointerdown", (event) => {
    grabbed = view.timeAt(event.offsetX);
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("lostpointercapture", () => (grabbed = undefined));
  canvas.addEventListener("pointerleave", () => (tip.hidden = true));
  canvas.addEventListener("pointermove", ({ offsetX, offsetY }) => {
    if (grabbed !== undefined) view.show(view.shown.from + grabbed - view.timeAt(offsetX), view.length);
    tip.textContent = (grabbed === undefined && view.tell(offsetX, offsetY)) || "";
    tip.hidden = !tip.textContent;
    const isOnLeft = offsetX < view.width / 2;
    tip.style.inset = `${offsetY + 16}px ${isOnLeft ? "auto" : `${view.width - offsetX}px`} auto ${isOnLeft ? `${offsetX}px` : "auto"}`;
  });
  canvas.addEventListener("wheel", (event) => {
    const { from, to } = view.shown;
    if (event.offsetX < view.gutter) return;
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) view.show(view.timeAt(view.gutter + event.deltaX), view.length);
    else view.zoom(ZOOM_STEP ** Math.max(-1, Math.min(1, event.deltaY / 100)), view.timeAt(event.offsetX));
    // Once all is shown, the wheel scrolls the page again.
    if (view.shown.from !== from || view.shown.to !== to || event.deltaY < 0) event.preventDefault();
  });
}

/** @param {View} view */
function start(view) {
  const { section, canvas } = view;
  const tip = /** @type {HTMLElement} */ (section.querySelector(".tip"));
  for (const part of section.querySelectorAll(".controls, .drawing, .hint")) part.removeAttribute("hidden");
  followPointer(view, tip);
  canvas.addEventListener("keydown", (event) => {
    if (!event.ctrlKey && !event.metaKey && !event.altKey && view.press(event.key)) event.preventDefault();
  });
  for (const button of section.querySelectorAll("button")) {
    button.addEventListener("click", () => view.press(button.dataset.key ?? ""));
  }
  document.addEventListener("click", (event) => {
    if (event.target instanceof HTMLAnchorElement && event.target.dataset.from) {
      const { from, to } = event.target.dataset;
      event.preventDefault();
      view.visit({ from: Number(from), to: Number(to ?? from) });
      location.hash = "timeline";
      section.scrollIntoView();
      canvas.focus({ preventScroll: true });
    }
  });
  addEventListener("resize", () => view.draw());
  addEventListener("scroll", () => view.isTall && view.draw());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => view.draw());
  matchMedia("print").addEventListener("change", ({ matches }) => {
    view.isPrinted = matches;
    view.draw();
  });
  view.draw();
}

const canvas = document.querySelector("canvas");
const section = canvas?.closest("section");
const pen = canvas?.getContext("2d");
if (canvas && section && pen) start(new View(section, canvas, pen));
